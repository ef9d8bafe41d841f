"""Timed reference pressures, from a pressure waveform, a beat export or cuff readings."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from augpitn.core.arrays import Floats, Ints
from augpitn.core.errors import InputError
from augpitn.core.flags import Flag
from augpitn.core.targets import TARGETS
from augpitn.frontend.detector import COUNTS_PER_BPM, detect
from augpitn.frontend.detector_design import design
from augpitn.recordings import clock
from augpitn.recordings.counts import to_counts
from augpitn.recordings.formats import read_table
from augpitn.recordings.pressure import (
    WAVEFORM_KEY,
    Pressures,
    check_units,
    has_reading,
    in_mmhg,
    read_pressures,
    target_columns,
    without_impossible,
)
from augpitn.recordings.table import Colons, Column, Table, are_alike, names
from augpitn.recordings.waveform import read_waveform

# Monitors log these in mmHg too: gases, and pressures in the veins, lungs, skull, cuff and air.
_OTHER_PRESSURE_KEY = r".*o2|cvp|pap|[lr]ap|icp|(hcu|cuff).*|.*(baro|bmp\d).*"
_MMHG_PER_COUNT = 0.001
_LEAST_PULSE_PRESSURE_MMHG = 8
# The lowest pressure comes a little before the point that the detector calls the foot.
_TROUGH_LEAD_S = 0.08
# No heart takes a pressure this far from that of the beats around it, and back.
_OUTLIER_MMHG = 30
_NEIGHBOURS = 15


@dataclass(frozen=True)
class Readings:
    path: Path
    columns: list[Column]
    """Those that the pressures come from."""
    time: Floats
    pressure_mmhg: Pressures
    seconds_per_unit: float | None = 1.0
    """Of `time`. Absent if the file does not say."""
    origin: pd.Timestamp | None = None
    colons: Colons | None = None
    is_waveform: bool = False
    shares_clock: bool = False
    """Whether one instrument recorded both the pulse and the pressure."""


def readings_beside(
    table: Table, signal: Column, rate_hz: float, notes: list[str]
) -> Readings | None:
    """The pressures in the signal's own file. They are timed by row, as the clock may restart."""
    targets = list(target_columns(table).values())
    columns = targets or _waveform_columns(table, table.matching(WAVEFORM_KEY), signal)
    if not columns:
        return None
    if not columns[0].rate_hz and not are_alike(columns[0], signal):
        raise InputError(
            f"{table.path}: {columns[0].name} differs in length from {signal.name}, and has no "
            f"rate of its own: state one as fs_{columns[0].key}, or give it with --reference"
        )
    own_hz = columns[0].rate_hz or rate_hz
    rows: Floats | Ints
    if targets:
        rows, pressures = _stated_readings(table, notes)
    else:
        rows, _, pressures = _pressure_beats(table, columns[0], own_hz, notes)
    return Readings(
        table.path, columns, rows / own_hz, pressures, is_waveform=not targets, shares_clock=True
    )


def read_reference(path: Path, notes: list[str]) -> Readings:
    table = _with_fractions_split(read_table(path, notes))
    path, time = table.path, clock.time_column(table)
    targets = list(target_columns(table).values())
    others = [column for column in table.columns if column is not time and not column.is_blank]
    named = table.matching(WAVEFORM_KEY) or (others if len(others) == 1 else [])
    columns = targets or _waveform_columns(table, named)
    if not targets and (not columns or len(columns[0].numbers) < clock.LOWEST_RATE_HZ):
        raise InputError(
            f"{path} has no pressure column to use (it has {names(table.columns)}): "
            "head the readings sbp, dbp or map, or the waveform abp"
        )
    rate_hz = columns[0].rate_hz or 0
    if time is None and not rate_hz:
        raise InputError(
            f"{path} has no time column (it has {names(table.columns)}): add one headed 'time (s)'"
        )
    if not targets:
        feet, own, pressures = _pressure_beats(table, columns[0], None, notes)
        colons = time.colons if time else None
        return Readings(path, columns, own.at(feet), pressures, 1.0, own.origin, colons, True)

    rows, pressures = _stated_readings(table, notes)
    if time is None:
        return Readings(path, columns, rows / rate_hz, pressures)
    clock.require_dates_used(table, time)
    times = clock.read_times(table, time)[rows]
    if (blank := np.isnan(times)).any():
        raise table.error(rows[blank.argmax()], f"{time.name} is blank: time the reading")
    unit_s = clock.seconds_per_unit(table, time)
    return Readings(path, columns, times, pressures, unit_s, time.origin, time.colons)


def _stated_readings(table: Table, notes: list[str]) -> tuple[Ints, Pressures]:
    """The rows that have a reading, and their pressures."""
    pressures = read_pressures(table, notes)
    rows = np.flatnonzero(has_reading(pressures))
    return rows, {target: values[rows] for target, values in pressures.items()}


def _with_fractions_split(table: Table) -> Table:
    """Readings written as 120/80 become a systolic and a diastolic column."""
    for column in table.columns:
        parts = column.text.str.extract(r"^(\d+)\s*/\s*(\d+)(?i: ?mm ?hg)?$").astype(float)
        if len(parts) and parts.notna().all(axis=None) and not target_columns(table):
            sbp, dbp = parts.reindex(range(len(column.numbers))).to_numpy().T
            return replace(table, columns=(*table.columns, Column("sbp", sbp), Column("dbp", dbp)))
    return table


def _waveform_columns(
    table: Table, named: list[Column], signal: Column | None = None
) -> list[Column]:
    """The one pressure waveform, or none."""
    others = table.matching(_OTHER_PRESSURE_KEY)
    found = named or [c for c in table.columns if c.unit in ("mmhg", "kpa") and c not in others]
    found = [column for column in found if column is not signal and not column.is_blank]
    if len(found) > 1:
        raise InputError(
            f"{table.path} has several pressure waveforms ({names(found)}): "
            "give the one to use as a file of its own, with --reference"
        )
    return found


def _pressure_beats(
    table: Table, column: Column, rate_hz: float | None, notes: list[str]
) -> tuple[Floats, clock.Clock, Pressures]:
    """The row of each beat's foot, and its pressures, which are NaN for an artefact."""
    waveform = read_waveform(table, replace(column, numbers=in_mmhg(table, column)), rate_hz)
    rate_hz = waveform.clock.rate_hz
    trials = waveform.samples
    counts = [to_counts(samples, _MMHG_PER_COUNT) for samples in trials]
    beats = detect(counts, design(counts, rate_hz, polarity=1))

    lengths = np.rint(rate_hz * 60 * COUNTS_PER_BPM / beats.values[:, 2]).astype(int)
    lead = round(_TROUGH_LEAD_S * rate_hz)
    measured = np.empty((len(lengths), 3))
    for row, (trial, foot, length) in enumerate(zip(beats.trial, beats.foot, lengths, strict=True)):
        beat = trials[trial][foot : foot + length]
        trough = trials[trial][max(foot - lead, 0) : foot + lead]
        measured[row] = beat.max(), trough.min(), beat.mean()

    measured = measured.round(2)
    sbp, dbp, _ = measured.T
    regular = beats.flags & ~int(Flag.SETTLING) == 0
    check_units(table, column, "sbp", sbp[regular])
    usual = pd.DataFrame(measured).rolling(_NEIGHBOURS, center=True, min_periods=1).median()
    is_outlier = (np.abs(measured - usual.to_numpy()) > _OUTLIER_MMHG).any(axis=1)
    pressures = without_impossible(dict(zip(TARGETS, measured.T, strict=True)))
    sound = regular & ~is_outlier & (sbp - dbp >= _LEAST_PULSE_PRESSURE_MMHG)
    sound &= np.isfinite(list(pressures.values())).all(axis=0)
    if not sound.any():
        notes.append(f"{table.path.name}: {column.name} has no clean pressure pulse")
    elif not sound.all():
        notes.append(
            f"{table.path.name}: dropped {(~sound).sum()} of the {len(sound)} beats in "
            f"{column.name} as artefacts"
        )
    pressures = {target: np.where(sound, values, np.nan) for target, values in pressures.items()}
    return waveform.rows(beats.trial, beats.foot), waveform.clock, pressures
