"""Puts a reference on the pulse's clock, or says why it cannot."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from augpitn.core.arrays import Floats
from augpitn.core.beats import Beats
from augpitn.core.errors import InputError
from augpitn.recordings.clock import seconds_between
from augpitn.recordings.reference import Readings

SLIVER = 0.05
"""A reference that covers less of a recording than this may be timed in another unit."""

# A clock that counts from the start of a recording shows no more than this at its first beat.
_LATEST_START_S = 600.0


@dataclass(frozen=True)
class Pulses:
    """The beats that want labels."""

    beats: Beats
    """Timed on the clock that is to be matched."""
    origin: pd.Timestamp | None = None
    """The date at which `time_s` is zero, if the recording has dates."""
    name: str = "the recording"

    @property
    def time_s(self) -> Floats:
        return np.full(len(self.beats), np.nan) if self.beats.time_s is None else self.beats.time_s

    @property
    def is_on_one_clock(self) -> bool:
        return bool((np.diff(self.time_s) > 0).all() and np.isfinite(self.time_s).all())


def on_clock(readings: Readings, pulses: Pulses, reach_s: float) -> Readings:
    """The readings in order, in seconds on the beats' clock. Some must be within reach of them."""
    if not pulses.is_on_one_clock:
        raise InputError(
            f"{pulses.name} has no time that rises from start to end, so {readings.path} cannot "
            "be aligned with it: put it on one clock, or put the pressures in the same file"
        )
    if not len(pulses.time_s) or not len(readings.time):
        return readings
    first, last = pulses.time_s[0], pulses.time_s[-1]
    options = _interpretations(readings, pulses)
    for time_s in options:
        if ((first - reach_s <= time_s) & (time_s <= last + reach_s)).any():
            # Minutes that are taken for seconds all fall at the start.
            is_sliver = 0 < np.ptp(time_s) < (last - first) * SLIVER
            if is_sliver and 60 * time_s.max() < 2 * last and readings.seconds_per_unit is None:
                raise sliver_error(readings, pulses)
            # A row that is there twice, as where two exports are pasted together, counts once.
            rows = pd.DataFrame({"time": time_s, **readings.pressure_mmhg}).drop_duplicates()
            order = rows.sort_values("time", kind="stable").index.to_numpy()
            pressures = {target: p[order] for target, p in readings.pressure_mmhg.items()}
            return replace(readings, time=time_s[order], pressure_mmhg=pressures)
    covered = f"{options[0].min():.0f} to {options[0].max():.0f} s"
    if readings.origin is not None:
        days = readings.origin + pd.to_timedelta([readings.time.min(), readings.time.max()], "s")
        covered = f"{days[0]:%Y-%m-%d %H:%M} to {days[1]:%Y-%m-%d %H:%M}"
    start = "" if pulses.origin is None else f" from {pulses.origin:%Y-%m-%d %H:%M}"
    raise InputError(
        f"{readings.path} covers {covered}, and the recording {first:.0f} to {last:.0f} s{start}: "
        "time both by the same clock, and name the unit in the heading, as in 'time (s)'"
    )


def _interpretations(readings: Readings, pulses: Pulses) -> list[Floats]:
    """What the readings' times may mean, the likeliest first."""
    origin, time = pulses.origin, readings.time
    if readings.origin is not None:
        # A recording that has no dates may count the seconds since 1970.
        return [time + seconds_between(origin or pd.Timestamp(0, tz="UTC"), readings.origin)]
    if readings.colons == "doubtful" and origin is None and pulses.time_s[0] < _LATEST_START_S:
        raise InputError(
            f"{readings.path}: its times may be hours and minutes, or minutes and seconds: "
            "head them 'time (hh:mm)' or 'time (mm:ss)'"
        )
    unit_s = readings.seconds_per_unit
    if unit_s is None:
        # Of seconds and milliseconds, only one ends within a factor of 30 of the recording.
        ends_s = pulses.time_s[-1], pulses.time_s[-1] + (origin.timestamp() if origin else 0)
        is_milliseconds = any(30 < readings.time.max() / end_s < 3000 for end_s in ends_s)
        is_spread = np.ptp(readings.time) >= len(readings.time) - 1
        unit_s = 1e-3 if is_milliseconds and is_spread else 1.0
    if origin is None:
        return [time * unit_s]
    since_midnight_s = (origin - origin.normalize()).total_seconds()
    if readings.colons == "doubtful":
        return [time - since_midnight_s]
    if readings.colons == "hours":
        return [time - since_midnight_s, time]
    return [time * unit_s, time * unit_s - origin.timestamp()]


def sliver_error(readings: Readings, pulses: Pulses) -> InputError:
    return InputError(
        f"{readings.path} covers only {np.ptp(readings.time):.3g} s of the recording's "
        f"{np.ptp(pulses.time_s):.0f}: name the unit of its times, as in 'time (min)' or 'time (s)'"
    )
