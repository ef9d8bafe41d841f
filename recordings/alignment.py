"""Puts a reference on the pulse's clock, or says why it cannot."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from augpitn.core.arrays import Floats
from augpitn.core.beats import Beats
from augpitn.core.errors import InputError
from augpitn.recordings.clock import DAY_S, seconds_between
from augpitn.recordings.lag import Series, best_lags, nearest
from augpitn.recordings.pressure import Pressures
from augpitn.recordings.reference import Readings

SLIVER = 0.05
"""A reference that covers less of a recording than this may be timed in another unit."""

# A clock that counts from the start of a recording shows no more than this at its first beat.
_LATEST_START_S = 600.0
_FEWEST_TO_JUDGE, _FEWEST_TO_SET_A_CLOCK = 20, 80
_LEAST_MATCHED = 0.8
# Bedside monitors delay their optical pulse by as much as a second. Two clocks differ by more.
_LONGEST_LAG_S, _LONGEST_OFFSET_S = 2.0, 60.0
# Two lags whose labels differ by less than this are as good as each other.
_HARMLESS_MMHG = 1.0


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
    is_elapsed = origin is None and pulses.time_s[0] < _LATEST_START_S
    if readings.origin is not None:
        if origin is not None:
            return [time + seconds_between(origin, readings.origin)]
        of_day_s = time + _since_midnight_s(readings.origin)
        is_one_day = np.ptp(of_day_s // DAY_S) == 0 and not is_elapsed
        since_1970_s = time + seconds_between(pd.Timestamp(0, tz="UTC"), readings.origin)
        return [since_1970_s, *[of_day_s % DAY_S] * int(is_one_day)]
    if readings.colons == "doubtful" and is_elapsed:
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
    starts_s = {"hours": [_since_midnight_s(origin), 0.0], "doubtful": [_since_midnight_s(origin)]}
    return [
        time * unit_s - s for s in starts_s.get(readings.colons or "", [0.0, origin.timestamp()])
    ]


def _since_midnight_s(moment: pd.Timestamp) -> float:
    return (moment - moment.normalize()).total_seconds()


def sliver_error(readings: Readings, pulses: Pulses) -> InputError:
    return InputError(
        f"{readings.path} covers only {np.ptp(readings.time):.3g} s of the recording's "
        f"{np.ptp(pulses.time_s):.0f}: name the unit of its times, as in 'time (min)' or 'time (s)'"
    )


def find_lag_s(pulses: Pulses, readings: Readings, period_s: float, reach_s: float) -> float:
    """How long after its pressure each beat arrives. It is never a guess between unlike labels."""
    usable, reading_s = pulses.beats.usable, readings.time
    pulse = Series(pulses.time_s, np.where(usable, pulses.beats.features[:, 0], np.nan))
    reference = Series(reading_s, _pulse_size(readings.pressure_mmhg))
    is_trusted = readings.shares_clock and usable.sum() < 2 * _FEWEST_TO_SET_A_CLOCK
    longest_s = _LONGEST_LAG_S if is_trusted else _LONGEST_OFFSET_S
    lag_s, *rivals_s = best_lags(pulse, reference, longest_s) or [0.0]
    clean_s, sound_s = pulses.time_s[usable], reading_s[np.isfinite(reference.size)]
    if not len(sound_s):
        return lag_s
    distance_s = np.abs(clean_s - lag_s - sound_s[nearest(sound_s, clean_s - lag_s)])
    covered = distance_s < period_s / 2
    is_offset = abs(lag_s) > _LONGEST_LAG_S
    advice = "check that both are from one session, and time them by the same clock"
    if is_offset and covered.sum() < _FEWEST_TO_SET_A_CLOCK:
        raise InputError(
            f"{readings.path}: its beats line up with the pulse's best {lag_s:.1f} s away, "
            f"and are too few to be sure: {advice}"
        )
    if covered.sum() < _FEWEST_TO_JUDGE:
        return lag_s
    if (share := np.mean(distance_s[covered] <= reach_s)) < _LEAST_MATCHED:
        raise InputError(
            f"{readings.path}: only {share:.0%} of its pressure beats line up with the pulse's: "
            f"{advice}"
        )
    if readings.shares_clock and not is_offset:
        return lag_s
    values = next(iter(readings.pressure_mmhg.values()))
    chosen, *others = (values[nearest(reading_s, clean_s[covered] - s)] for s in (lag_s, *rivals_s))
    for rival_s, other in zip(rivals_s, others, strict=True):
        if np.mean(np.abs(other - chosen) > _HARMLESS_MMHG) > 0.25:
            raise InputError(
                f"{readings.path}: its beats line up with the pulse's as well at a lag of "
                f"{rival_s:.2f} s as at {lag_s:.2f} s: {advice}"
            )
    return lag_s


def _pulse_size(pressures: Pressures) -> Floats:
    """The pulse pressure, or what is known of it."""
    nothing = np.zeros_like(next(iter(pressures.values())))
    return pressures.get("sbp", nothing) - pressures.get("dbp", nothing)
