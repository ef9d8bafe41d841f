"""The default recipe: a closed-form PI-DeepONet, frozen, supervises a small AugPITN (B)."""

import itertools
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from scipy.linalg import block_diag
from torch import Tensor

from augpitn.core.arrays import Floats
from augpitn.core.beats import Beats
from augpitn.core.context_config import INPUT_ONE, POINTS, SCALARS, TERMS, TIMESCALES
from augpitn.core.model import Output
from augpitn.core.prior import Prior
from augpitn.core.recipe import BASE_WEIGHT, Recipe
from augpitn.core.student import CHANNELS, OUTPUTS, WIDTHS
from augpitn.frontend.context import term_context
from augpitn.frontend.estimator_fit import USUAL_SPREAD, fit_tuning, term_reach
from augpitn.frontend.estimator_layout import Term
from augpitn.train import losses
from augpitn.train.evidence import Evidence
from augpitn.train.examples import Examples, in_batches
from augpitn.train.loop import Schedule, Tick, descend
from augpitn.train.networks import Pitn
from augpitn.train.study import LEVELS
from augpitn.train.teacher import Teacher, fit_teacher
from augpitn.train.teacher_settings import ALONE, WITH_PRIOR, TeacherSettings

# An output of 1.0 is this share of the wearer's mean pressure.
OUTPUT_SHARE = 0.1
# The student is taught no pressure further than this ratio beyond the labels.
FURTHEST_RATIO = 1.6
# An augmented beat also strays in any direction, by this share of each term's usual spread.
BLIND_DRIFT = 0.12
# With no prior, a beat's shape is taken to drift by this share of its height, over so many points.
SHAPE_DRIFT, SHAPE_POINTS = 0.04, 3.0
# The physics loss doubles a step's time, so it is taken in one step of these, at that many times.
PHYSICS_EVERY = 4

SCHEDULE = Schedule(
    steps=1000, rate=0.02, pairs=24, labelled=8, others=176, weight_decay=0.03, muon_rate=0.06
)


@dataclass(frozen=True)
class Settings:
    """The additions to the paper, which the ablation benchmark varies."""

    teacher: TeacherSettings = field(default_factory=lambda: TeacherSettings.read(ALONE))
    teacher_with_prior: TeacherSettings = field(
        default_factory=lambda: TeacherSettings.read(WITH_PRIOR)
    )
    augmented_beats: int = 12288
    own_stray: float = 0.8
    """How far an augmented beat may stray along the difference of two real ones' inputs."""
    drift: float = 1.0
    """And how far as other people's beats do, in their SDs."""
    noise_steps: float = 1.0
    input_noise_steps: float = 0.4
    """The SD of the noise on activations and on inputs while training, in steps of int8."""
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

    steps = itertools.count()

    def objective(batch: Examples) -> Tensor:
        inputs = batch.features, batch.waveform
        predicted = student(
            *(x + settings.input_noise_steps / 128 * torch.randn_like(x) for x in inputs)
        )
        base = losses.mse(predicted, batch.labels)
        if next(steps) % PHYSICS_EVERY == 0:
            physics = losses.physics_loss(predicted, batch.features, batch.pairs)
            base = base + PHYSICS_EVERY * physics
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
    covariance = np.diag(BLIND_DRIFT * USUAL_SPREAD) ** 2
    covariance += settings.drift**2 * (np.array(prior.covariance) if prior else _usual_covariance())
    variances, directions = np.linalg.eigh(covariance)
    root = directions * np.sqrt(variances.clip(0)) / term_reach(examples.tuning)[:, None]
    drift = (torch.randn(count, TERMS) @ torch.tensor(root.T, dtype=torch.float32))[..., None]
    apart = real[ahead] - real[behind]
    stray = settings.own_stray * along * (apart + apart[:, :, TIMESCALES - 2, None])
    moved = real[origin] + stray + 2 * far * drift
    moved = (moved * INPUT_ONE).round().clamp(-INPUT_ONE, INPUT_ONE - 1) / INPUT_ONE
    features, waveform = moved.flatten(1).tensor_split([examples.features.shape[1]], 1)
    return examples.extended(features, waveform.reshape(count, *examples.waveform.shape[1:]))


def _usual_covariance() -> Floats:
    """Of the terms, for a pulse whose size and rate drift, and whose shape changes smoothly."""
    points = np.arange(POINTS) / SHAPE_POINTS
    levels = SHAPE_DRIFT**2 * np.exp(-((points - points[:, None]) ** 2) / 2)
    to_slopes = np.linalg.inv(LEVELS)
    features = np.diag(USUAL_SPREAD[:SCALARS] ** 2)
    features[Term.AMPLITUDE, Term.HEIGHT] = features[Term.HEIGHT, Term.AMPLITUDE] = features[0, 0]
    return np.asarray(block_diag(features, to_slopes @ np.kron(np.eye(2), levels) @ to_slopes.T))


def _standardised(mmhg: Tensor, examples: Examples) -> Tensor:
    offset, scale = torch.tensor([(t.offset_mmhg, t.scale_mmhg) for t in examples.targets]).T
    labels = examples.labels * scale + offset
    lowest = labels.nan_to_num(torch.inf).amin(0) / FURTHEST_RATIO
    highest = labels.nan_to_num(0).amax(0) * FURTHEST_RATIO
    return mmhg.float().clamp(lowest, highest).sub(offset).div(scale)
