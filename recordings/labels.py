"""Gives each beat the reference pressure that belongs to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from augpitn.core.arrays import Floats, Ints
from augpitn.core.beats import Beats
from augpitn.core.cuff import CuffReadings
from augpitn.core.errors import InputError
from augpitn.core.targets import TARGETS
from augpitn.recordings.clock import seconds_between
from augpitn.recordings.lag import BEAT_REACH_S, Series, best_lags, nearest
from augpitn.recordings.pressure import Pressures, equal_runs, has_reading, held_readings
from augpitn.recordings.reference import Readings, read_reference

# Readings further apart than the slowest beat come from a cuff, which takes a while to measure.
_SLOWEST_BEAT_S = 2.5
_CUFF_REACH_S = 10.0
_CALIBRATION_REACH_S = 600.0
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
    time_s: Floats
    """On the clock that is to be matched."""
    origin: pd.Timestamp | None = None
    """The date at which `time_s` is zero, if the recording has dates."""
    name: str = "the recording"

    @property
    def is_on_one_clock(self) -> bool:
        return bool((np.diff(self.time_s) > 0).all() and np.isfinite(self.time_s).all())


@dataclass(frozen=True)
class Labels:
    """What one reference says of each beat."""

    pressure_mmhg: Pressures
    reading: Ints
    """As `Beats.reading`."""
    distance_s: Floats
    """From the beat to its cuff reading. It is zero for a pressure measured on the beat itself."""
    source: str
    """What was taken as the reference, in words."""


def labels_from(path: Path, pulses: Pulses, notes: list[str], shares_clock: bool = False) -> Labels:
    readings = replace(read_reference(path, notes), shares_clock=shares_clock)
    return label(pulses, _on_clock(readings, pulses, _CUFF_REACH_S), notes)


def label(pulses: Pulses, readings: Readings, notes: list[str]) -> Labels:
    """The beats' pressures, from readings that are timed in seconds on the same clock."""
    beat_s, reading_s, pressures = pulses.time_s, readings.time, readings.pressure_mmhg
    source, count = readings.source, len(beat_s)
    if count < 2 or not len(reading_s):
        blank = {target: np.full(count, np.nan) for target in pressures}
        return Labels(blank, np.full(count, -1), np.zeros(count), source)

    period_s = float(np.median(np.diff(beat_s)))
    if is_cuff := _is_sparse(reading_s):
        lag_s, reach_s = 0.0, _CUFF_REACH_S
    elif not readings.is_waveform and _is_on_a_timer(np.diff(reading_s), np.diff(beat_s)):
        # A monitor's numbers, logged on a timer: those on show in mid-beat are the beat's.
        lag_s, reach_s = -period_s / 2, max(np.quantile(np.diff(reading_s), 0.75), BEAT_REACH_S)
    else:
        reach_s = min(BEAT_REACH_S, period_s / 3)
        lag_s = _lag_s(pulses, readings, period_s, reach_s)
        notes.append(f"{readings.path.name}: the pulse lags the reference by {lag_s:.2f} s")

    partner = nearest(reading_s, beat_s - lag_s)
    distance_s = np.abs(beat_s - lag_s - reading_s[partner])
    labels = {t: np.where(distance_s <= reach_s, p[partner], np.nan) for t, p in pressures.items()}
    if not is_cuff:
        reading = held_readings(labels)
        return Labels(labels, reading, np.where(reading < 0, 0, _CUFF_REACH_S), source)
    reading = np.where(has_reading(labels), _observations(pressures)[partner], -1)
    notes.append(
        f"{readings.path.name}: each of {len(np.unique(reading[reading >= 0]))} readings labels "
        f"the beats within {reach_s:g} s of it"
    )
    return Labels(labels, reading, distance_s + BEAT_REACH_S, source)


def labelled(beats: Beats, references: Sequence[Labels]) -> Beats:
    """A beat takes a pressure that was measured on it, or else the nearest cuff reading."""
    if not references:
        return beats
    distances_s = [np.where(has_reading(r.pressure_mmhg), r.distance_s, np.inf) for r in references]
    least_s = np.min(distances_s, axis=0)
    pressures: Pressures = {}
    reading, first = np.full(len(beats), -1), 0
    for reference, distance_s in zip(references, distances_s, strict=True):
        is_nearest = distance_s == least_s
        for target, values in reference.pressure_mmhg.items():
            column = pressures.setdefault(target, np.full(len(beats), np.nan))
            np.copyto(column, values, where=is_nearest & np.isnan(column))
        is_new = is_nearest & (reading < 0) & (reference.reading >= 0)
        reading[is_new] = first + reference.reading[is_new]
        first += reference.reading.max(initial=-1) + 1
    ordered = {target: pressures[target] for target in TARGETS if target in pressures}
    return replace(beats, pressure_mmhg=ordered, reading=numbered(reading))


def numbered(reading: Ints) -> Ints | None:
    """The same readings counted from zero with no gaps, or nothing if there are none."""
    known = np.unique(reading[reading >= 0])
    return np.where(reading < 0, -1, np.searchsorted(known, reading)) if len(known) else None


def read_cuff(path: Path, pulses: Pulses, notes: list[str]) -> CuffReadings:
    """Readings to calibrate with. One that a monitor holds counts when it first appears."""
    readings = _on_clock(read_reference(path, notes), pulses, _CALIBRATION_REACH_S)
    pressures = readings.pressure_mmhg
    if not len(rows := np.flatnonzero(has_reading(pressures))):
        raise InputError(f"{path} has no reading to calibrate with: add one")
    rows = rows[np.unique(_observations(pressures)[rows], return_index=True)[1]]
    if not _is_sparse(readings.time[rows]):
        raise InputError(
            f"{path} has a new pressure every beat or so: calibrate with cuff readings, "
            f"{_SLOWEST_BEAT_S:g} s or more apart"
        )
    blank = np.full(len(readings.time), np.nan)
    table = np.column_stack([pressures.get(target, blank) for target in TARGETS])
    return CuffReadings(readings.time[rows], table[rows])


def _observations(pressures: Pressures) -> Ints:
    """Numbers the rows of a log. If most repeat the row before, a monitor is holding its value."""
    run = equal_runs(pressures)
    return run if len(run) > 4 and 2 * (run.max() + 1) <= len(run) else np.arange(len(run))


def _is_sparse(reading_s: Floats) -> bool:
    """Cuff readings often come in twos and threes, so it takes most of them to be beats."""
    spacings_s = np.diff(reading_s) if len(reading_s) > 1 else np.array([np.inf])
    return bool(np.quantile(spacings_s, 0.75, method="lower") >= _SLOWEST_BEAT_S)


def _is_on_a_timer(spacings_s: Floats, lengths_s: Floats) -> bool:
    """Whether readings are far faster than the beats, or keep a pace that the beats do not."""
    pace_s = np.median(spacings_s)
    own, heart = (np.quantile(np.abs(each - pace_s), 0.9) for each in (spacings_s, lengths_s))
    return bool(pace_s < np.median(lengths_s) / 4 or heart > 0.04 + 5 * own)


def _lag_s(pulses: Pulses, readings: Readings, period_s: float, reach_s: float) -> float:
    """How long after its pressure each beat arrives. It is never a guess between unlike labels."""
    usable, reading_s = pulses.beats.usable, readings.time
    pulse = Series(pulses.time_s, np.where(usable, pulses.beats.features[:, 0], np.nan))
    reference = Series(reading_s, _pulse_size(readings.pressure_mmhg))
    lag_s, *rivals_s = best_lags(pulse, reference, _LONGEST_OFFSET_S) or [0.0]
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


def _on_clock(readings: Readings, pulses: Pulses, reach_s: float) -> Readings:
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
            order = np.argsort(time_s, kind="stable")
            pressures = {target: p[order] for target, p in readings.pressure_mmhg.items()}
            return replace(readings, time=time_s[order], pressure_mmhg=pressures)
    covered = f"{options[0].min():.0f} to {options[0].max():.0f} s"
    if readings.origin is not None and pulses.origin is None:
        covered = f"dates from {readings.origin}"
    raise InputError(
        f"{readings.path} covers {covered}, and the recording {first:.0f} to {last:.0f} s: "
        "time both by the same clock, and name the unit in the heading, as in 'time (s)'"
    )


def _interpretations(readings: Readings, pulses: Pulses) -> list[Floats]:
    """What the readings' times may mean, the likeliest first."""
    origin = pulses.origin
    if readings.origin is not None:
        start = pd.Timestamp(0, tz="UTC") if origin is None else origin
        return [readings.time + seconds_between(start, readings.origin)]
    unit_s = readings.seconds_per_unit
    if unit_s is None:
        # Of seconds and milliseconds, only one ends within a factor of 30 of the recording.
        ends_s = pulses.time_s[-1], pulses.time_s[-1] + (origin.timestamp() if origin else 0)
        is_milliseconds = any(30 < readings.time.max() / end_s < 3000 for end_s in ends_s)
        is_spread = np.ptp(readings.time) >= len(readings.time) - 1
        unit_s = 1e-3 if is_milliseconds and is_spread else 1.0
    starts_s = [0.0]
    if origin is not None:
        midnight_s = (origin - origin.normalize()).total_seconds()
        starts_s = [midnight_s, 0.0] if readings.is_time_of_day else [0.0, origin.timestamp()]
    return [readings.time * unit_s - start_s for start_s in starts_s]
