"""Accuracy on beats that a model has never seen, neither their labels nor their signal."""

from dataclasses import replace

import numpy as np

from augpitn.core.arrays import Floats, Ints, Mask
from augpitn.core.beats import Beats
from augpitn.core.recipe import Recipe
from augpitn.core.trained import HeldOut
from augpitn.train.baselines import mean_baseline, ridge_baseline
from augpitn.train.fitting import fit
from augpitn.train.label_selection import label_matrix, select_labels
from augpitn.train.loop import Tick, part

FOLDS = 5
# The default student's held-out error settles long before it has finished copying its teacher.
DEFAULT_EFFORT = 0.25
# Trials serve as folds only if none of the folds has more than this share of a target's labels.
LARGEST_FOLD = 0.8


def cross_validate(beats: Beats, recipe: Recipe, tick: Tick) -> HeldOut:
    """Train afresh without each fold, and predict it."""
    reference = label_matrix(beats)
    fold, how = assign_folds(beats)
    folds = np.unique(fold)
    effort = DEFAULT_EFFORT if recipe.model == "default" else 1.0
    predicted = {name: np.full_like(reference, np.nan) for name in ("model", "mean", "ridge")}
    for index, number in enumerate(folds):
        held = fold == number
        seen = select_labels(without(beats, held), recipe)
        fitted = fit(seen, recipe, effort=effort, tick=part(tick, index, len(folds)))
        # The context runs through the whole recording, as on a device. It reads no label.
        predicted["model"][held] = fitted.pressure_mmhg(beats)[held]
        predicted["mean"][held] = mean_baseline(seen, beats[held])
        predicted["ridge"][held] = ridge_baseline(seen, beats[held])
    method = (
        f"{how} Each fold's labelled beats were scored by a float model trained without that "
        "fold's labels or signal"
    )
    method += "." if effort == 1 else f", its student for {effort:.0%} of the usual steps."
    return HeldOut(method, reference, predicted)


def assign_folds(beats: Beats) -> tuple[Ints, str]:
    """Each beat's fold, and a sentence that says what the folds are."""
    known = np.isfinite(label_matrix(beats))
    share = known / known.sum(axis=0)
    trial = np.cumsum(beats.starts_trial) - 1
    labelled = np.unique(trial[known.any(axis=1)])
    # A trial with no label goes with the next that has one.
    by_trial = np.searchsorted(labelled, trial).clip(max=len(labelled) - 1) % FOLDS
    if _largest_share(by_trial, share) <= LARGEST_FOLD:
        return by_trial, (
            f"Whole trials were held out: {len(labelled)} labelled trials, "
            f"dealt in turn to {by_trial.max() + 1} folds."
        )
    before = np.cumsum(share.mean(axis=1)) - share.mean(axis=1) / 2
    by_time = np.minimum(before * FOLDS, FOLDS - 1).astype(int)
    return by_time, (
        f"{len(np.unique(by_time))} unbroken blocks of time were held out in turn, "
        "since the labels lie mostly in one trial."
    )


def without(beats: Beats, held: Mask) -> Beats:
    """The other beats. A gap ends a trial, so that no average or Taylor pair reaches across."""
    return replace(beats, trial=np.cumsum(beats.starts_trial | held))[~held]


def _largest_share(fold: Ints, share: Floats) -> float:
    return max(float(share[fold == number].sum(axis=0).max()) for number in np.unique(fold))
