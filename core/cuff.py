"""Cuff readings that are handed to a running model."""

from dataclasses import dataclass

from augpitn.core.arrays import Floats


@dataclass(frozen=True)
class CuffReadings:
    """In time order."""

    time_s: Floats
    """On the clock of `Beats.time_s`."""
    pressure_mmhg: Floats
    """Readings × `Target`, with NaN for a pressure that a reading does not give."""
