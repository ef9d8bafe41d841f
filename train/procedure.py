"""From beats to a trained model and its cross-validated pressures."""

from functools import partial

import numpy as np

from augpitn.core.arrays import Floats
from augpitn.core.beats import Beats
from augpitn.core.progress import Progress, quiet
from augpitn.core.recipe import Recipe
from augpitn.core.trained import Trained
from augpitn.train.cross_validation import cross_validate
from augpitn.train.examples import input_rows, spread
from augpitn.train.fitting import fit
from augpitn.train.label_selection import select_labels, trainable

# With the extremes of every input, this stays near 4,096.
GOLDEN_ROWS = 3584


def train(beats: Beats, recipe: Recipe, progress: Progress = quiet) -> Trained:
    """Fit the recipe to the beats, and cross-validate it. The same seed gives the same bits."""
    beats = trainable(beats, recipe.targets)
    fitted = fit(select_labels(beats, recipe), recipe, tick=partial(progress, "Training"))
    held_out = cross_validate(beats, recipe, partial(progress, "Cross-validating"))

    rows = input_rows(beats, fitted.model.context)[beats.usable]
    outputs = fitted.outputs(rows)
    golden = np.union1d(spread(len(rows), GOLDEN_ROWS), _extremes(outputs, rows))
    return Trained(fitted.model, recipe, rows[golden], outputs[golden], held_out)


def _extremes(*tables: Floats) -> list[int]:
    """The rows in which some column is at its lowest or highest."""
    return [row for table in tables for row in (*table.argmin(axis=0), *table.argmax(axis=0))]
