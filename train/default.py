"""The default recipe: a closed-form PI-DeepONet, frozen, supervises a small AugPITN (B)."""

from dataclasses import dataclass, field, replace
from math import prod

import torch
from torch import Tensor

from augpitn.core.beats import Beats
from augpitn.core.context_config import ContextConfig
from augpitn.core.recipe import Recipe
from augpitn.frontend import context as context_stage
from augpitn.train import losses
from augpitn.train.examples import Examples, in_batches
from augpitn.train.loop import Schedule, Tick, descend
from augpitn.train.networks import Pitn
from augpitn.train.teacher import TeacherSettings, fit_teacher

# Nine beats in ten are seen whole. The rest of the window is mostly padding.
WHOLE_BEATS = 0.9
# A long beat gets a narrower temporal block, to cost about as much on the device as a short one.
CHANNELS, NARROW_CHANNELS, MOST_POSITIONS = 4, 2, 38
# The head narrows for long beats to stay within this many weights. The kernels like fours.
PROJECTION_WEIGHTS = 3600
PROJECTION_WIDTHS = range(8, 25, 4)
EMBEDDING_WIDTH = 32

# How far an imagined beat strays: along the difference of two real ones, and in any direction.
STRAY_ALONG = 0.7
STRAY_SD = 0.3

SCHEDULE = Schedule(
    steps=700, rate=0.02, pairs=40, labelled=8, others=40, weight_decay=0.1, muon_rate=0.06
)


@dataclass(frozen=True)
class Settings:
    """The additions to the paper, which the ablation benchmark varies."""

    shifts: tuple[int, int, int] = (1, 3, 5)
    """The running averages give a new beat the weights 1/2, 1/8 and 1/32."""
    slopes: bool = True
    teacher: TeacherSettings = field(default_factory=TeacherSettings)
    imagined_beats: int = 8192
    noise_steps: float = 2.2
    """The SD of the noise on inputs and activations while training, in steps of int8."""
    base_weight: float = 0.02
    """The weight of PITN-Base's loss. It is small, since the teacher has used the labels."""
    schedule: Schedule = SCHEDULE


SETTINGS = Settings()


def fit_context(beats: Beats, settings: Settings) -> ContextConfig:
    return context_stage.fit(beats, settings.shifts, settings.slopes, WHOLE_BEATS)


def fit_default(
    examples: Examples, recipe: Recipe, settings: Settings, effort: float, tick: Tick
) -> Pitn:
    physics = settings.teacher.physics if recipe.teacher == "pi-deeponet" else 0.0
    teacher = fit_teacher(examples, replace(settings.teacher, physics=physics))
    examples = with_imagined_beats(examples, settings.imagined_beats)
    taught = in_batches(teacher, examples.features, examples.waveform)

    context = examples.context
    affordable = [w for w in PROJECTION_WIDTHS if w * context.input_size <= PROJECTION_WEIGHTS]
    widths = max(affordable, default=PROJECTION_WIDTHS[0]), EMBEDDING_WIDTH
    channels = CHANNELS if prod(context.fold) <= MOST_POSITIONS else NARROW_CHANNELS
    student = Pitn(context, len(examples.targets), channels, widths, settings.noise_steps)

    def objective(batch: Examples) -> Tensor:
        inputs = batch.features, batch.waveform
        predicted = student(*(x + student.rounding.share * torch.randn_like(x) for x in inputs))
        base = losses.physics_informed_loss(predicted, batch.labels, batch.features, batch.pairs)
        supervision = losses.supervision_b(predicted, taught[batch.rows])
        return losses.augpitn_loss(settings.base_weight * base, supervision, recipe.beta)

    descend(student, objective, examples, settings.schedule.scaled(effort), tick)
    return student


def with_imagined_beats(examples: Examples, count: int) -> Examples:
    """Add beats around the real ones, so that the student follows its teacher on a new day too."""
    origin, ahead, behind = torch.randint(len(examples), (3, count))
    along, anywhere = torch.rand(2, count, 1, 1)

    def imagine(inputs: Tensor) -> Tensor:
        real = inputs.reshape(len(inputs), -1, examples.context.timescales)
        # A lasting change moves a value and its averages alike.
        drift = torch.randn(count, real.shape[1], 1) * STRAY_SD / context_stage.REACH_SD
        step = STRAY_ALONG * (real[ahead] - real[behind])
        moved: Tensor = real[origin] + along * step + anywhere * drift
        return moved.clamp(-1, 1).reshape(count, *inputs.shape[1:])

    return examples.extended(imagine(examples.features), imagine(examples.waveform))
