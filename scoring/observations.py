"""What counts as one observation: a cuff reading, however many beats it labels, or else a beat."""

import numpy as np
import pandas as pd

from augpitn.core.arrays import Floats, Ints, Mask
from augpitn.core.beats import Beats

CUFF_S = 20.0
"""About how long a cuff takes. Beat labels within this time count as one independent reading."""
# For beats that have no time of their own.
_BEAT_S, _GAP_S = 0.8, 60.0


def clock_s(beats: Beats) -> Floats:
    """Each beat's time if the recording's only ever rises, and otherwise a likely one."""
    if beats.time_s is not None and (np.diff(beats.time_s) >= 0).all():
        return beats.time_s
    return np.asarray(
        np.arange(len(beats)) * _BEAT_S + (np.cumsum(beats.starts_trial) - 1) * _GAP_S
    )


def by_cuff(beats: Beats) -> Mask:
    return np.zeros(len(beats), bool) if beats.reading is None else beats.reading >= 0


def observation_numbers(beats: Beats) -> Ints:
    """The observation that each clean, labelled beat is part of, in time order. Others have -1."""
    known = beats.usable & np.isfinite(list(beats.pressure_mmhg.values())).any(axis=0)
    own = -1 - np.arange(len(beats))
    keys = own if beats.reading is None else np.where(beats.reading >= 0, beats.reading, own)
    numbers = np.full(len(beats), -1)
    numbers[known] = pd.factorize(keys[known])[0]
    return numbers


def per_observation(numbers: Ints, values: np.ndarray) -> Floats:
    """The mean over each observation's beats, of a value or a row of values per beat."""
    rows = numbers >= 0
    means = pd.DataFrame(values[rows].astype(float)).groupby(numbers[rows]).mean().to_numpy()
    return means.reshape(len(means), *values.shape[1:])


def independent_numbers(time_s: Floats, is_cuff: Mask) -> Ints:
    """The independent reading that each observation is part of."""
    window = (time_s - time_s[:1]) // CUFF_S
    return pd.factorize(np.where(is_cuff, -1 - np.arange(len(time_s)), window))[0]


def independent_readings(beats: Beats, target: str) -> tuple[Floats, Floats]:
    """The times and pressures of one target's independent readings."""
    numbers = np.where(np.isfinite(beats.pressure_mmhg[target]), observation_numbers(beats), -1)
    columns = np.c_[clock_s(beats), by_cuff(beats), beats.pressure_mmhg[target]]
    time_s, is_cuff, mmhg = per_observation(numbers, columns).T
    time_s, mmhg = per_observation(independent_numbers(time_s, is_cuff > 0), np.c_[time_s, mmhg]).T
    return time_s, mmhg
