"""From beats to a trained model, and its accuracy on later data."""

from functools import partial

from augpitn.core.beats import Beats
from augpitn.core.prior import Prior
from augpitn.core.progress import Progress, quiet
from augpitn.core.recipe import Recipe
from augpitn.core.trained import Trained
from augpitn.train.fitting import fit
from augpitn.train.label_selection import select_labels, trainable
from augpitn.train.later import score_later


def train(
    beats: Beats, recipe: Recipe, progress: Progress = quiet, prior: Prior | None = None
) -> Trained:
    """Fit the recipe to the beats, and score it. The same seed gives the same bits."""
    beats = trainable(beats, recipe.targets, prior)
    fitted = fit(select_labels(beats, recipe), recipe, prior, tick=partial(progress, "Training"))
    held_out = score_later(beats, recipe, prior, partial(progress, "Scoring"))
    golden = fitted.golden_inputs
    return Trained(
        fitted.model, recipe, golden, fitted.outputs(golden), held_out, fitted.augmented_inputs
    )
