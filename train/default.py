"""The default recipe: a closed-form PI-DeepONet, frozen, supervises a small AugPITN (B)."""

from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor

from augpitn.core.arrays import Floats
from augpitn.core.beats import Beats
from augpitn.core.context_config import INPUT_ONE, TERMS, TIMESCALES
from augpitn.core.model import Output
from augpitn.core.prior import Prior
from augpitn.core.recipe import BASE_WEIGHT, Recipe
from augpitn.core.student import CHANNELS, OUTPUTS, WIDTHS
from augpitn.frontend.context import term_context
from augpitn.frontend.estimator_fit import USUAL_SPREAD, fit_tuning, term_reach
from augpitn.train import losses
from augpitn.train.evidence import Evidence
from augpitn.train.examples import Examples, in_batches
from augpitn.train.loop import Schedule, Tick, descend
from augpitn.train.networks import Pitn
from augpitn.train.teacher import Teacher, fit_teacher
from augpitn.train.teacher_settings import ALONE, WITH_PRIOR, TeacherSettings

# An output of 1.0 is this share of the wearer's mean pressure.
OUTPUT_SHARE = 0.1
# The student is taught no pressure further than this ratio beyond the labels.
FURTHEST_RATIO = 1.6

SCHEDULE = Schedule(
    steps=900, rate=0.02, pairs=24, labelled=8, others=96, weight_decay=0.1, muon_rate=0.06
)


@dataclass(frozen=True)
class Settings:
    """The additions to the paper, which the ablation benchmark varies."""

    teacher: TeacherSettings = field(default_factory=lambda: TeacherSettings.read(ALONE))
    teacher_with_prior: TeacherSettings = field(
        default_factory=lambda: TeacherSettings.read(WITH_PRIOR)
    )
    augmented_beats: int = 16384
    own_stray: float = 1.0
    """How far an augmented beat may stray along the difference of two of the wearer's own."""
    drift: float = 1.0
    """And how far as other people's beats do, in the SDs of a prior."""
    blind_drift: float = 0.25
    """And how far in any direction, in each term's usual spread."""
    noise_steps: float = 1.0
    """The SD of the noise on inputs and activations while training, in steps of int8."""
    schedule: Schedule = SCHEDULE


SETTINGS = Settings()


def prepare(beats: Beats, prior: Prior | None) -> Examples:
    """The beats as inputs whose range has room for a later day."""
    context = term_context(beats)
    spread = np.sqrt(np.diag(prior.covariance)) if prior else USUAL_SPREAD
    tuning = fit_tuning(beats, context, np.maximum(spread, USUAL_SPREAD / 2))
    means = {
        name: float(np.nanmean(column))
        for name, column in beats[beats.usable].pressure_mmhg.items()
    }
    targets = tuple(
        Output(name=name, offset_mmhg=mean, scale_mmhg=OUTPUT_SHARE * mean)
        for name, mean in means.items()
    )
    return Examples.of(beats, context, tuning, targets)


def default_teacher(
    beats: Beats, examples: Examples, recipe: Recipe, settings: Settings, prior: Prior | None
) -> Teacher:
    chosen = settings.teacher_with_prior if prior else settings.teacher
    if recipe.teacher != "pi-deeponet":
        chosen = replace(chosen, physics=0 * chosen.physics)
    evidence = {name: Evidence.of(beats, name) for name in beats.pressure_mmhg}
    with torch.no_grad():
        return fit_teacher(examples, evidence, chosen, prior)


def fit_default(
    teacher: Teacher,
    examples: Examples,
    recipe: Recipe,
    settings: Settings,
    effort: float,
    tick: Tick,
) -> Pitn:
    """`examples` include the augmented beats."""
    taught = _standardised(in_batches(teacher, examples.features, examples.waveform), examples)
    targets = len(examples.targets)
    student = Pitn(examples.context, targets, CHANNELS, WIDTHS, settings.noise_steps, OUTPUTS)

    def objective(batch: Examples) -> Tensor:
        inputs = batch.features, batch.waveform
        predicted = student(*(x + student.rounding.share * torch.randn_like(x) for x in inputs))
        base = losses.physics_informed_loss(predicted, batch.labels, batch.features, batch.pairs)
        supervision = losses.supervision_b(predicted, taught[batch.rows])
        return losses.augpitn_loss(BASE_WEIGHT * base, supervision, recipe.beta)

    descend(student, objective, examples, settings.schedule.scaled(effort), tick)
    return student


def augmented(examples: Examples, settings: Settings, prior: Prior | None) -> Examples:
    """Add beats around the real ones, so that the student follows its teacher on a new day too."""
    count = settings.augmented_beats
    real = torch.cat([examples.features, examples.waveform.flatten(1)], 1).unflatten(1, (TERMS, -1))
    origin, ahead, behind = torch.randint(len(examples), (3, count))
    along, far = torch.rand(2, count, 1, 1)

    # A lasting change moves a term and its averages alike.
    covariance: Floats = np.diag(settings.blind_drift * USUAL_SPREAD) ** 2
    if prior:
        covariance = covariance / 4 + settings.drift**2 * np.array(prior.covariance)
    variances, directions = np.linalg.eigh(covariance)
    root = directions * np.sqrt(variances.clip(0)) / term_reach(examples.tuning)[:, None]
    drift = (torch.randn(count, TERMS) @ torch.tensor(root.T, dtype=torch.float32))[..., None]
    slow = real[:, :, TIMESCALES - 2, None]
    moved = (
        real[origin] + settings.own_stray * along * (slow[ahead] - slow[behind]) + 2 * far * drift
    )
    moved = (moved * INPUT_ONE).round().clamp(-INPUT_ONE, INPUT_ONE - 1) / INPUT_ONE
    features, waveform = moved.flatten(1).tensor_split([examples.features.shape[1]], 1)
    return examples.extended(features, waveform.reshape(count, *examples.waveform.shape[1:]))


def _standardised(mmhg: Tensor, examples: Examples) -> Tensor:
    offset, scale = torch.tensor([(t.offset_mmhg, t.scale_mmhg) for t in examples.targets]).T
    labels = examples.labels * scale + offset
    lowest = labels.nan_to_num(torch.inf).amin(0) / FURTHEST_RATIO
    highest = labels.nan_to_num(0).amax(0) * FURTHEST_RATIO
    return mmhg.float().clamp(lowest, highest).sub(offset).div(scale)
