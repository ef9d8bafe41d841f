"""Setting a model's estimates beside a recording's own pressures."""

from collections.abc import Mapping

import numpy as np

from augpitn.core.arrays import Floats
from augpitn.core.beats import Beats
from augpitn.core.trained import HeldOut
from augpitn.scoring.observations import by_cuff, clock_s, observation_numbers, per_observation


def compare(
    method: str,
    beats: Beats,
    predicted_mmhg: Mapping[str, Floats],
    interval_mmhg: tuple[Floats, Floats],
    objection: str = "",
) -> HeldOut:
    """From tables of beats × the beats' targets, to tables with a row for each observation."""
    numbers = observation_numbers(beats)
    time_s, is_cuff = per_observation(numbers, np.c_[clock_s(beats), by_cuff(beats)]).T
    return HeldOut(
        method,
        per_observation(numbers, np.column_stack(list(beats.pressure_mmhg.values()))),
        {name: per_observation(numbers, table) for name, table in predicted_mmhg.items()},
        np.stack([per_observation(numbers, ends) for ends in interval_mmhg]),
        time_s,
        is_cuff > 0,
        objection,
    )
