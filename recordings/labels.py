"""Gives each beat the reference pressure that belongs to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from augpitn.core.arrays import Floats, Ints
from augpitn.core.beats import Beats
from augpitn.core.cuff import CuffReadings
from augpitn.core.errors import InputError
from augpitn.core.targets import TARGETS
from augpitn.recordings.alignment import SLIVER, Pulses, on_clock, sliver_error
from augpitn.recordings.lag import BEAT_REACH_S, find_lag_s, nearest
from augpitn.recordings.pressure import Pressures, equal_runs, has_reading, held_readings
from augpitn.recordings.reference import Readings, read_reference
from augpitn.recordings.table import names

# Readings further apart than the slowest beat come from a cuff, which takes a while to measure.
_SLOWEST_BEAT_S = 2.5
_CUFF_REACH_S = 10.0
_CALIBRATION_REACH_S = 600.0
_SAME_MMHG = 0.5
# Of a monitor's log: the least that it covers, and the longest time between its rows.
_SHORTEST_LOG_S, _SLOWEST_LOG_S = 60.0, 90.0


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
    return label(pulses, on_clock(readings, pulses, _CUFF_REACH_S), notes)


def label(pulses: Pulses, readings: Readings, notes: list[str]) -> Labels:
    """The beats' pressures, from readings that are timed in seconds on the same clock."""
    beat_s, reading_s, pressures = pulses.time_s, readings.time, readings.pressure_mmhg
    source, count = f"{names(readings.columns)} in {readings.path.name}", len(beat_s)
    if count < 2 or not len(reading_s):
        blank = {target: np.full(count, np.nan) for target in pressures}
        return Labels(blank, np.full(count, -1), np.zeros(count), source)

    period_s = float(np.median(np.diff(beat_s)))
    span_s = float(np.ptp(reading_s))
    if is_sliver := 0 < span_s < np.ptp(beat_s) * SLIVER:
        notes.append(f"{readings.path.name}: it covers only {span_s:.0f} s of the recording")
    if is_cuff := _is_sparse(reading_s):
        lag_s, reach_s = 0.0, _CUFF_REACH_S
    elif not readings.is_waveform and _is_on_a_timer(np.diff(reading_s), np.diff(beat_s)):
        if is_sliver and span_s < _SHORTEST_LOG_S:
            raise sliver_error(readings, pulses)
        # A monitor's numbers, logged on a timer: those on show in mid-beat are the beat's.
        lag_s = -period_s / 2
        reach_s = max(float(np.quantile(np.diff(reading_s), 0.75)), BEAT_REACH_S)
    else:
        reach_s = min(BEAT_REACH_S, period_s / 3)
        lag_s = find_lag_s(pulses, readings, period_s, reach_s)
        notes.append(f"{readings.path.name}: the pulse lags the reference by {lag_s:.2f} s")

    partner = nearest(reading_s, beat_s - lag_s)
    distance_s = np.abs(beat_s - lag_s - reading_s[partner])
    labels = {t: np.where(distance_s <= reach_s, p[partner], np.nan) for t, p in pressures.items()}
    if not is_cuff:
        reading = held_readings(labels)
        return Labels(labels, reading, np.where(reading < 0, 0, _CUFF_REACH_S), source)
    observations = _observations(readings, notes)
    reading = np.where(has_reading(labels), observations[partner], -1)
    used, given = len(np.unique(reading[reading >= 0])), observations.max() + 1
    notes.append(
        f"{readings.path.name}: a reading labels the beats within {reach_s:g} s of it, "
        f"and {used} of its {given} have such beats"
    )
    return Labels(labels, reading, distance_s + BEAT_REACH_S, source)


def labelled(beats: Beats, references: Sequence[Labels]) -> Beats:
    """A beat takes a pressure that was measured on it, or else the nearest cuff reading."""
    if not references:
        return beats
    targets = [t for t in TARGETS if any(t in each.pressure_mmhg for each in references)]
    blank = np.full(len(beats), np.nan)
    pressures = np.tile(blank, (len(targets), 1))
    reading, least_s = np.full(len(beats), -1), np.full(len(beats), np.inf)
    for reference in references:
        own = np.array([reference.pressure_mmhg.get(target, blank) for target in targets])
        distance_s = np.where(has_reading(reference.pressure_mmhg), reference.distance_s, np.inf)
        # Its readings get new numbers, but for one that repeats what a beat has already.
        has_number = reference.reading >= 0
        numbers = reading.max(initial=-1) + 1 + np.arange(reference.reading.max(initial=0) + 1)
        is_repeat = has_number & (reading >= 0) & ~(abs(own - pressures) > _SAME_MMHG).any(axis=0)
        numbers[reference.reading[is_repeat]] = reading[is_repeat]

        is_nearer = distance_s < least_s
        reading[is_nearer] = np.where(has_number, numbers[reference.reading], -1)[is_nearer]
        np.copyto(pressures, own, where=is_nearer | (distance_s == least_s) & np.isnan(pressures))
        least_s = np.minimum(least_s, distance_s)
    by_target = dict(zip(targets, pressures, strict=True))
    return replace(beats, pressure_mmhg=by_target, reading=numbered(reading))


def numbered(reading: Ints) -> Ints | None:
    """The same readings counted from zero with no gaps, or nothing if there are none."""
    known = np.unique(reading[reading >= 0])
    return np.where(reading < 0, -1, np.searchsorted(known, reading)) if len(known) else None


def read_cuff(path: Path, pulses: Pulses, notes: list[str]) -> CuffReadings:
    """Readings to calibrate with. One that a monitor holds counts when it first appears."""
    readings = on_clock(read_reference(path, notes), pulses, _CALIBRATION_REACH_S)
    pressures = readings.pressure_mmhg
    if not len(rows := np.flatnonzero(has_reading(pressures))):
        raise InputError(f"{path} has no reading to calibrate with: add one")
    rows = rows[np.unique(_observations(readings, notes)[rows], return_index=True)[1]]
    if not _is_sparse(readings.time[rows]):
        raise InputError(
            f"{path} has a new pressure every beat or so: calibrate with cuff readings, "
            f"{_SLOWEST_BEAT_S:g} s or more apart"
        )
    blank = np.full(len(readings.time), np.nan)
    table = np.column_stack([pressures.get(target, blank) for target in TARGETS])
    return CuffReadings(readings.time[rows], table[rows])


def _observations(readings: Readings, notes: list[str]) -> Ints:
    """Numbers the rows of a log. If most repeat the row before, a monitor is holding its value."""
    run = equal_runs(readings.pressure_mmhg)
    rows, count = len(run), run.max() + 1
    if rows < 5 or rows < 2 * count or np.median(np.diff(readings.time)) > _SLOWEST_LOG_S:
        return np.arange(rows)
    notes.append(f"{readings.path.name}: its {rows} rows repeat {count} readings")
    return run


def _is_sparse(reading_s: Floats) -> bool:
    """Cuff readings often come in twos and threes, so it takes most of them to be beats."""
    spacings_s = np.diff(reading_s) if len(reading_s) > 1 else np.array([np.inf])
    return bool(np.quantile(spacings_s, 0.75, method="lower") >= _SLOWEST_BEAT_S)


def _is_on_a_timer(spacings_s: Floats, lengths_s: Floats) -> bool:
    """Whether readings are far faster than the beats, or keep a pace that the beats do not."""
    pace_s = np.median(spacings_s)
    own, heart = (np.quantile(np.abs(each - pace_s), 0.9) for each in (spacings_s, lengths_s))
    return bool(pace_s < np.median(lengths_s) / 4 or heart > 0.04 + 5 * own)
