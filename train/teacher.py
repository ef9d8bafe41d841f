"""The default teacher: a PI-DeepONet whose branch and trunk are fixed, solved in closed form.

Only the weights of Equation 5's sum are learned. The operator is linear in them, and so is its
Taylor residual, which makes Equation 8 a least-squares problem with one exact answer. It gives log
pressure: the prior's change, if there is a prior, plus what the wearer's own labels add.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor

from augpitn.core.prior import USUAL_RESIDUAL_SD, Prior, TargetPrior
from augpitn.train.basis import Basis
from augpitn.train.evidence import Evidence
from augpitn.train.examples import Examples, spread
from augpitn.train.losses import taylor_residual
from augpitn.train.teacher_settings import TeacherSettings

# Enough to estimate the mean of Equation 11, and how common each pressure is.
MOST_PAIRS, MOST_BEATS = 1024, 512
TYPICAL_LABELS = 40
# A beat-to-beat reference's own error, in log pressure. If pressure varies no more, the mean wins.
LABEL_SCATTER = 0.012
REWEIGHTINGS, BANDWIDTH_SD = 2, 0.5
# A wearer who is further than this many SDs from the study's level is pulled no harder towards it.
FURTHEST_LEVEL = 1.5
# The variance of a level that is left to the labels alone.
FREE_LEVEL = 100.0


@dataclass(frozen=True)
class Readout:
    """One pressure's weights."""

    weights: Tensor
    prior_weights: Tensor
    """Terms × timescales."""
    level: Tensor


@dataclass(frozen=True)
class Teacher:
    basis: Basis
    readouts: tuple[Readout, ...]

    def __call__(self, features: Tensor, waveform: Tensor) -> Tensor:
        """Beats × targets, in mmHg."""
        products = self.basis(features, waveform).double()
        terms = self.basis.terms(features, waveform).double().flatten(1)
        logs = [products @ r.weights + terms @ r.prior_weights + r.level for r in self.readouts]
        return torch.stack(logs, dim=1).exp()


def fit_teacher(
    examples: Examples,
    evidence: Mapping[str, Evidence],
    settings: TeacherSettings,
    prior: Prior | None = None,
) -> Teacher:
    basis = Basis(examples, settings)
    penalty = physics_penalty(basis, examples, settings)
    readouts = (
        _solve(basis, penalty, examples, seen, settings, prior.targets[name] if prior else None)
        for name, seen in evidence.items()
    )
    return Teacher(basis, tuple(readouts))


def physics_penalty(basis: Basis, examples: Examples, settings: TeacherSettings) -> Tensor:
    """The matrix P for which wᵀPw is the weighted physics loss of the weights w."""
    batch = examples.select(examples.pairs[spread(len(examples.pairs), MOST_PAIRS)])
    features = batch.features.requires_grad_()
    with torch.enable_grad():
        products = basis(features, batch.waveform)
        residual = taylor_residual(products, features, batch.pairs).double()
    change = products.diff(dim=0)[batch.pairs].double()
    total = settings.physics * residual.T @ residual + settings.steadiness * change.T @ change
    return total / max(len(batch.pairs), 1)


def _solve(
    basis: Basis,
    penalty: Tensor,
    examples: Examples,
    seen: Evidence,
    settings: TeacherSettings,
    prior: TargetPrior | None,
) -> Readout:
    """The posterior mean, worked out among the observations, of which there are few."""
    inputs = examples.features[seen.rows], examples.waveform[seen.rows]
    products, terms = (_means(seen, read(*inputs).flatten(1)) for read in (basis, basis.terms))
    labels = torch.tensor(seen.log_mmhg)
    least = settings.least_spread * (prior.residual_sd if prior else USUAL_RESIDUAL_SD)
    scale = (settings.label_spread**2 * labels.var(correction=0) + least**2).sqrt()

    prior_weights, prior_gain = torch.zeros(terms.shape[1], dtype=torch.float64), torch.zeros(())
    if prior:
        assert settings.prior_weight is not None and settings.prior_gain is not None
        prior_weights = settings.prior_weight * labels.new_tensor(prior.weights).T.flatten()
        prior_gain = settings.prior_gain
    change = terms @ prior_weights
    level, level_variance = _level(labels - change, scale, settings, prior)
    wanted = (labels - change - level) / scale

    # Besides the products, the labels are explained by a level, a gain on the prior, and drift.
    gain_terms = prior_gain * change / scale
    time_s = torch.tensor(seen.time_s)
    others = level_variance + torch.outer(gain_terms, gain_terms) + _drift(time_s, time_s, settings)
    noise = _noise_variance(seen, scale, settings)

    def spread_of(precisions: list[Tensor]) -> Tensor:
        """The covariance of each weight with each observation."""
        factor = torch.linalg.cholesky(penalty + torch.block_diag(*precisions))
        return torch.cholesky_solve(products.T, factor)

    covariance = spread_of(basis.precisions)
    total = products @ covariance + others + noise.diag()
    covariance = spread_of(_adapted(basis.precisions, covariance, total, wanted, settings))
    signal = products @ covariance + others
    shares = torch.linalg.solve(signal + noise.diag(), wanted)

    if seen.labelled_share < 0.5 and not seen.is_cuff.any():
        rows = spread(len(examples), MOST_BEATS)
        everywhere = examples.features[rows], examples.waveform[rows]
        anywhere = basis(*everywhere).double() @ covariance + level_variance
        expected = basis.terms(*everywhere).double().flatten(1) @ prior_weights
        for _ in range(REWEIGHTINGS):
            population = anywhere @ shares * scale + expected + level
            importance = label_importance(labels, population, settings.reweighting)
            shares = torch.linalg.solve(signal + (noise / importance).diag(), wanted)

    # The drift that the last labels show is the best guess at what comes after them.
    lasting = level_variance + _drift(time_s.new_tensor([seen.end_s]), time_s, settings)[0]
    return Readout(
        covariance @ shares * scale,
        prior_weights * (1 + prior_gain * gain_terms @ shares),
        level + lasting @ shares * scale,
    )


def _adapted(
    precisions: list[Tensor],
    covariance: Tensor,
    total: Tensor,
    wanted: Tensor,
    settings: TeacherSettings,
) -> list[Tensor]:
    """MacKay's step towards the sizes under which the wearer's labels are likeliest.

    A kind of term is allowed more if its weights come out larger than chance would make them.
    """
    factor = torch.linalg.cholesky(total)
    whitened = torch.linalg.solve_triangular(factor, covariance.T, upper=False)
    weights = covariance @ torch.cholesky_solve(wanted[:, None], factor)[:, 0]
    sizes = [len(precision) for precision in precisions]
    return [
        precision
        * (((chance @ precision) * chance).sum() + settings.conviction)
        / (found @ precision @ found + settings.conviction)
        for precision, chance, found in zip(
            precisions, whitened.split(sizes, dim=1), weights.split(sizes), strict=True
        )
    ]


def _level(
    own: Tensor, scale: Tensor, settings: TeacherSettings, prior: TargetPrior | None
) -> tuple[Tensor, Tensor]:
    """The log pressure expected of a pulse unlike any that was labelled, and its variance."""
    if prior is None or settings.prior_level is None:
        return own.mean(), own.new_tensor(FREE_LEVEL)
    furthest = FURTHEST_LEVEL * prior.level_sd
    level = own.mean() + (prior.level - own.mean()).clamp(-furthest, furthest)
    # The people's levels differ in part by drift that their recordings were too short to average.
    lasting = max(prior.level_sd**2 - prior.residual_sd**2 / 2, prior.level_sd**2 / 4)
    return level, (settings.prior_level / scale) ** 2 * lasting


def _noise_variance(seen: Evidence, scale: Tensor, settings: TeacherSettings) -> Tensor:
    """How little each observation is trusted. A cuff's error does not average out over beats."""
    crowd = max(seen.labels[~seen.is_cuff].sum(), 1) / TYPICAL_LABELS
    beat = (settings.unexplained**2 + (LABEL_SCATTER / scale) ** 2) * crowd**settings.crowding
    cuff = (settings.cuff_error / scale) ** 2
    return torch.where(torch.tensor(seen.is_cuff), cuff, beat) / torch.tensor(seen.labels)


def _drift(first_s: Tensor, second_s: Tensor, settings: TeacherSettings) -> Tensor:
    return settings.drift**2 * (-(first_s[:, None] - second_s).abs() / settings.drift_s).exp()


def label_importance(labels: Tensor, population: Tensor, power: Tensor) -> Tensor:
    """Weights, of mean 1, that make the labels stand for the pressures of all the beats.

    One label per mmHg makes a rare pressure look as common as any other.
    """
    bandwidth = BANDWIDTH_SD * len(labels) ** -0.2 * labels.std(correction=0) + 1e-6
    common, labelled = (
        (-0.5 * ((labels[:, None] - sample) / bandwidth) ** 2).exp().mean(1) + 1e-4
        for sample in (population, labels)
    )
    importance: Tensor = (common / labelled) ** power
    return importance / importance.mean()


def _means(seen: Evidence, values: Tensor) -> Tensor:
    """Over the beats of each observation."""
    group = torch.tensor(seen.group)
    sums = torch.zeros(len(seen.time_s), values.shape[1], dtype=torch.float64)
    return sums.index_add(0, group, values.double()) / group.bincount()[:, None]
