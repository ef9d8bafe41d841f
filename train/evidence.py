"""One pressure's labels as the observations that a closed-form fit is given."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from augpitn.core.arrays import Floats, Ints, Mask
from augpitn.core.beats import Beats
from augpitn.scoring.observations import by_cuff, clock_s, observation_numbers, per_observation

# Beyond this many, neighbouring labels are averaged, and so few of each one's beats stand for it.
MOST_OBSERVATIONS, MOST_BEATS_IN_ONE = 400, 8


@dataclass(frozen=True)
class Evidence:
    """A cuff reading is one observation, and so is a beat's label or a run of them."""

    rows: Ints
    """The beats that stand for the observations, counted among the clean ones."""
    group: Ints
    """The observation that each of them stands for."""
    log_mmhg: Floats
    time_s: Floats
    is_cuff: Mask
    labels: Floats
    """How many labels each observation averages. A reading is one."""
    end_s: float
    """The time of the last clean beat."""
    labelled_share: float

    @classmethod
    def of(cls, beats: Beats, target: str) -> Self:
        clean, column = beats.usable, beats.pressure_mmhg[target]
        numbers = np.where(np.isfinite(column), observation_numbers(beats), -1)[clean]
        known = np.flatnonzero(numbers >= 0)
        own = np.unique(numbers[known], return_inverse=True)[1]
        count = own.max() + 1
        group = own * min(count, MOST_OBSERVATIONS) // count
        labels = np.bincount(group, 1 / np.bincount(own)[own]).astype(float)

        order = np.argsort(group, kind="stable")
        sizes = np.bincount(group)
        place = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        kept = order[place * MOST_BEATS_IN_ONE % sizes[group[order]] < MOST_BEATS_IN_ONE]
        rows, time_s = known[kept], clock_s(beats)[clean]
        columns = np.c_[np.log(column[clean]), time_s, by_cuff(beats)[clean]][rows]
        log_mmhg, at_s, is_cuff = per_observation(group[kept], columns).T
        share = len(known) / clean.sum()
        return cls(rows, group[kept], log_mmhg, at_s, is_cuff > 0.5, labels, time_s[-1], share)
