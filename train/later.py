"""The accuracy that a wearer meets: a model fitted to earlier data, and scored on later."""

from dataclasses import replace

import numpy as np

from augpitn.core.beats import Beats
from augpitn.core.prior import Prior
from augpitn.core.recipe import Recipe
from augpitn.core.trained import HeldOut
from augpitn.frontend.estimator import estimate
from augpitn.scoring.accuracy import HOLD, MODEL
from augpitn.scoring.comparison import compare
from augpitn.scoring.observations import observation_numbers
from augpitn.train.baselines import mean_baseline, ridge_baseline
from augpitn.train.fitting import fit
from augpitn.train.label_selection import keep_labels, select_labels
from augpitn.train.loop import Tick

# The default student's error on later data settles before it has finished copying its teacher.
DEFAULT_EFFORT = 0.4
FEWEST_EARLIER_BEATS = 8


def score_later(beats: Beats, recipe: Recipe, prior: Prior | None, tick: Tick) -> HeldOut:
    """Train afresh on the beats before the later half of the labels, and estimate the rest."""
    numbers = observation_numbers(beats)
    count, names = numbers.max() + 1, list(beats.pressure_mmhg)
    is_later = numbers >= (count + 1) // 2
    earlier = beats[: np.argmax(is_later)]
    taught = {name: y for name, y in earlier.pressure_mmhg.items() if np.isfinite(y).any()}
    if earlier.usable.sum() < FEWEST_EARLIER_BEATS or not taught:
        nothing = np.empty((0, len(names)))
        method = "No reading was left to score the model on: give `augpitn evaluate` later ones."
        return HeldOut(method, nothing, {MODEL: nothing})

    seen = select_labels(replace(earlier, pressure_mmhg=taught), recipe)
    effort = DEFAULT_EFFORT if recipe.model == "default" else 1.0
    # The averages run through the whole recording, as on a device. They read no label.
    estimates = estimate(beats, fit(seen, recipe, prior, effort=effort, tick=tick).model)
    tables = np.full((5, len(beats), len(names)), np.nan)
    tables[..., [names.index(name) for name in taught]] = (
        *map(estimates.mmhg, ("pressure", "low", "high")),
        *(baseline(seen, beats) for baseline in (mean_baseline, ridge_baseline)),
    )
    model, low, high, hold, ridge = tables
    kind = "labels" if beats.reading is None else "readings"
    method = (
        f"The last {count // 2:,} of {count:,} {kind} were scored by a second, float model, fitted "
        "only to the beats before them"
    )
    method += "." if effort == 1 else f", its student for {effort:.0%} of the usual steps."
    predicted = {MODEL: model, HOLD: hold, "ridge": ridge}
    return compare(method, keep_labels(beats, is_later), predicted, (low, high))
