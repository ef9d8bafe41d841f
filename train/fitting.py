"""One model from one set of beats. Whatever it knows of pressure comes from their labels."""

from dataclasses import dataclass

import numpy as np

from augpitn.core.arrays import Floats
from augpitn.core.beats import Beats
from augpitn.core.model import Model, Output
from augpitn.core.recipe import Recipe
from augpitn.frontend import context as context_stage
from augpitn.frontend.estimator_fit import fit_tuning
from augpitn.train.default import SETTINGS, Settings, fit_context, fit_default
from augpitn.train.examples import Examples, in_batches, input_rows, input_tensors
from augpitn.train.loop import Tick, repeatable, untimed
from augpitn.train.networks import Architecture
from augpitn.train.published import fit_published

# Labels that barely vary are not magnified beyond this.
SMALLEST_SCALE_MMHG = 0.1


@dataclass(frozen=True)
class Fitted:
    model: Model
    network: Architecture
    """The torch module that the model's graph was folded from."""

    def outputs(self, rows: Floats) -> Floats:
        return in_batches(self.network, *input_tensors(rows, self.model.context)).numpy()

    def pressure_mmhg(self, beats: Beats) -> Floats:
        return self.model.to_mmhg(self.outputs(input_rows(beats, self.model.context)))


def fit(
    beats: Beats,
    recipe: Recipe,
    settings: Settings = SETTINGS,
    effort: float = 1.0,
    tick: Tick = untimed,
) -> Fitted:
    """Fit every label of every pressure in `beats`, in `effort` times the usual steps."""
    targets = standardised(beats)
    default = recipe.model == "default"
    context = fit_context(beats, settings) if default else context_stage.fit(beats)
    examples = Examples.of(beats, context, targets)
    network: Architecture
    with repeatable(recipe.seed):
        if default:
            network = fit_default(examples, recipe, settings, effort, tick)
        else:
            network = fit_published(examples, recipe, effort, tick)
    return Fitted(
        Model(targets, context, network.graph(), tuning=fit_tuning(beats, context)), network
    )


def standardised(beats: Beats) -> tuple[Output, ...]:
    return tuple(
        Output(
            name=name,
            offset_mmhg=float(np.nanmean(column)),
            scale_mmhg=max(float(np.nanstd(column)), SMALLEST_SCALE_MMHG),
        )
        for name, column in beats[beats.usable].pressure_mmhg.items()
    )
