"""Which labels a model may learn from."""

import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from augpitn.core.arrays import Floats, Ints, Mask
from augpitn.core.beats import Beats
from augpitn.core.errors import InputError
from augpitn.core.prior import Prior
from augpitn.core.recipe import Recipe

FEWEST_BEATS = 20
FEWEST_LABELS = 5
# The authors' notebooks skip this many beats at the start of a trial, and draw with this seed.
SKIPPED_BEATS = 3
PUBLISHED_SEED = 4


def trainable(beats: Beats, targets: Sequence[str], prior: Prior | None = None) -> Beats:
    """The beats with only these pressures, or all that can be fitted, and no poor beat's label."""
    present = [name for name, column in beats.pressure_mmhg.items() if np.isfinite(column).any()]
    if not present:
        raise InputError(
            "the recording has no labels: add an sbp, dbp or map column, or pass --reference FILE"
        )
    if missing := [name for name in targets if name not in present]:
        raise InputError(
            f"the recording has no {missing[0]} labels: choose --target from {', '.join(present)}"
        )
    if prior:
        lacking = [name for name in targets or present if name not in prior.targets]
        if lacking and (targets or lacking == present):
            raise InputError(
                f"the prior has no {lacking[0]}, only {', '.join(prior.targets)}: "
                "choose another --target, or drop --prior"
            )
        present = [name for name in present if name in prior.targets]
    if (usable := int(beats.usable.sum())) < FEWEST_BEATS:
        raise InputError(
            f"only {usable} of {len(beats)} beats are clean, and training needs {FEWEST_BEATS}: "
            "record for longer, or check the signal"
        )
    wanted = {name: beats.pressure_mmhg[name] for name in targets or present}
    beats = keep_labels(replace(beats, pressure_mmhg=wanted), beats.usable)
    for name, column in beats.pressure_mmhg.items():
        labels = column[np.isfinite(column)]
        if prior and len(labels):
            continue
        if len(labels) < FEWEST_LABELS:
            raise InputError(
                f"only {len(labels)} clean beats have {name} labels, and training needs "
                f"{FEWEST_LABELS}: label more beats, or leave {name} out with --target"
            )
        if not np.ptp(labels):
            raise InputError(
                f"every {name} label is {labels[0]:g}, which shows no change to learn from: add "
                "readings at other pressures, or pass --prior, with which one reading is enough"
            )
    return beats


def label_matrix(beats: Beats) -> Floats:
    """Beats × targets, in mmHg."""
    return np.stack(list(beats.pressure_mmhg.values()), axis=1, dtype=np.float64)


def select_labels(beats: Beats, recipe: Recipe) -> Beats:
    return one_per_mmhg(beats, recipe.seed) if recipe.labels == "one-per-mmhg" else beats


def keep_labels(beats: Beats, rows: Ints | Mask) -> Beats:
    """The same beats, with every pressure blank outside `rows`."""
    kept = {name: _only(column, rows) for name, column in beats.pressure_mmhg.items()}
    return replace(beats, pressure_mmhg=kept)


def one_per_mmhg(beats: Beats, seed: int) -> Beats:
    """The same beats, with one random label left in each 1 mmHg bin of each pressure."""
    generator = np.random.default_rng(seed % 2**64)
    kept = {
        name: _only(column, np.array([generator.choice(rows) for rows in _bins(column)], int))
        for name, column in beats.pressure_mmhg.items()
    }
    return replace(beats, pressure_mmhg=kept)


def scored_rows(beats: Beats) -> Mask:
    """The beats that the published experiments use: all but the first few of each trial."""
    rows = np.arange(len(beats))
    start = np.maximum.accumulate(np.where(beats.starts_trial, rows, 0))
    return np.asarray(rows - start >= SKIPPED_BEATS)


def published_rows(beats: Beats, target: str) -> Ints:
    """The beats that the authors train on. Their rule seeds a generator afresh in every bin."""
    bins = _bins(_only(beats.pressure_mmhg[target], scored_rows(beats)))
    return np.sort([random.Random(PUBLISHED_SEED).choice(rows.tolist()) for rows in bins])


def _bins(pressure_mmhg: Floats) -> list[Ints]:
    """The rows in each occupied 1 mmHg bin from the lowest pressure up, sorted by pressure."""
    rows = np.argsort(pressure_mmhg, kind="stable")[: np.isfinite(pressure_mmhg).sum()]
    bins = np.floor(pressure_mmhg[rows] - pressure_mmhg[rows[:1]])
    return np.split(rows, np.flatnonzero(np.diff(bins)) + 1) if len(rows) else []


def _only(column: Floats, rows: Ints | Mask) -> Floats:
    kept = np.full(len(column), np.nan)
    kept[rows] = column[rows]
    return kept
