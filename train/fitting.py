"""One model from one set of beats. Whatever it knows of the wearer comes from their labels."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from augpitn.core.arrays import Floats
from augpitn.core.beats import Beats
from augpitn.core.model import Model, Output
from augpitn.core.prior import Prior
from augpitn.core.recipe import Recipe
from augpitn.frontend import context as context_stage
from augpitn.frontend.estimator_fit import fit_tuning
from augpitn.train.default import (
    SETTINGS,
    Settings,
    augmented,
    default_teacher,
    fit_default,
    prepare,
)
from augpitn.train.examples import Examples, in_batches, input_rows, input_tensors, spread
from augpitn.train.interval import with_interval
from augpitn.train.loop import Tick, repeatable, untimed
from augpitn.train.networks import Architecture
from augpitn.train.published import fit_published

# Labels that barely vary are not magnified beyond this.
SMALLEST_SCALE_MMHG = 0.1
GOLDEN_BEATS, GOLDEN_AUGMENTED = 2048, 512


@dataclass(frozen=True)
class Fitted:
    model: Model
    network: Architecture
    """The torch module that the model's graph was folded from."""
    golden_inputs: Floats
    """A sample of the training beats' inputs, with the extremes of every input and output."""
    augmented_inputs: Floats

    def outputs(self, rows: Floats) -> Floats:
        return in_batches(self.network, *input_tensors(rows, self.model.context)).numpy()

    def pressure_mmhg(self, beats: Beats) -> Floats:
        """The network's own, for every beat."""
        rows = input_rows(beats, self.model.context, self.model.tuning)
        return self.model.to_mmhg(self.outputs(rows))


def fit(
    beats: Beats,
    recipe: Recipe,
    prior: Prior | None = None,
    settings: Settings = SETTINGS,
    effort: float = 1.0,
    tick: Tick = untimed,
) -> Fitted:
    """Fit every label of every pressure in `beats`, in `effort` times the usual steps."""
    network: Architecture
    with repeatable(recipe.seed):
        if recipe.model == "default":
            real = prepare(beats, prior)
            teacher = default_teacher(beats, real, recipe, settings, prior)
            examples = augmented(real, settings, prior)
            network = fit_default(teacher, examples, recipe, settings, effort, tick)
        else:
            context = context_stage.fit(beats)
            real = examples = Examples.of(
                beats, context, fit_tuning(beats, context), standardised(beats)
            )
            network = fit_published(examples, recipe, effort, tick)
    model = Model(real.targets, real.context, network.graph(), tuning=real.tuning)
    rows = torch.cat([examples.features, examples.waveform.flatten(1)], dim=1)
    golden = _golden(rows[: len(real)], in_batches(network, real.features, real.waveform))
    augmented_rows = rows[len(real) :][:GOLDEN_AUGMENTED].numpy()
    return Fitted(with_interval(model, beats, prior), network, golden, augmented_rows)


def standardised(beats: Beats) -> tuple[Output, ...]:
    return tuple(
        Output(
            name=name,
            offset_mmhg=float(np.nanmean(column)),
            scale_mmhg=max(float(np.nanstd(column)), SMALLEST_SCALE_MMHG),
        )
        for name, column in beats[beats.usable].pressure_mmhg.items()
    )


def _golden(inputs: Tensor, outputs: Tensor) -> Floats:
    table = torch.cat([inputs, outputs], dim=1)
    rows = spread(len(inputs), GOLDEN_BEATS), table.argmin(dim=0), table.argmax(dim=0)
    return np.asarray(inputs[torch.cat(rows).unique()].numpy())
