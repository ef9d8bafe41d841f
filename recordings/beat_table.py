"""The table with one row per heartbeat, in and out."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from augpitn.core.arrays import Floats, Ints
from augpitn.core.beats import FEATURE_COUNT, MAX_WINDOW, Beats
from augpitn.core.errors import InputError
from augpitn.core.flags import Flag, flag_names
from augpitn.core.targets import TARGETS
from augpitn.recordings.clock import read_times, seconds_per_unit
from augpitn.recordings.labels import numbered
from augpitn.recordings.pressure import Pressures, has_reading, held_readings, read_pressures
from augpitn.recordings.table import TRIAL_KEY, Column, Table, split_name

_FEATURES = [f"phys_feat_{number + 1}" for number in range(FEATURE_COUNT)]
_SAMPLE_KEY = r"x\d+"


def is_beat_table(table: Table) -> bool:
    """Whether it is meant as one. No sensor has as many nameless channels as a beat has samples."""
    return bool(table.matching(r"physfeat\d")) or len(table.matching(r"x?\d+")) >= 20


def read_beat_tables(tables: list[Table], notes: list[str]) -> list[Beats]:
    """The beats of each, with its trials numbered on from those before."""
    parts = [_read(table, notes) for table in tables]
    trials = _counted_on([part.trial for part in parts])
    return [replace(part, trial=trial) for part, trial in zip(parts, trials, strict=True)]


def _read(table: Table, notes: list[str]) -> Beats:
    window = max((int(column.key[1:]) + 1 for column in table.matching(_SAMPLE_KEY)), default=1)
    if window > MAX_WINDOW:
        raise InputError(
            f"{table.path} has {window} samples a beat: resample the beats to {MAX_WINDOW} or fewer"
        )
    values = np.column_stack([_filled(table, name) for name in _value_names(window)])
    time = table.find("time", "the time")
    pressures = read_pressures(table, notes)
    return Beats(
        trial=_trials(table),
        values=values,
        pressure_mmhg=pressures,
        flags=_flags(table),
        time_s=read_times(table, time) * (seconds_per_unit(table, time) or 1) if time else None,
        reading=numbered(_readings(table, pressures)) if pressures else None,
    )


def write_beats(beats: Beats, path: Path) -> None:
    """Write a beat table, with enough digits to give the detector's integers back."""
    values = dict(zip(_value_names(beats.waveform.shape[1]), beats.values.T, strict=True))
    columns: dict[str, object] = {"trial_id": beats.trial + 1}
    if beats.time_s is not None:
        columns["time_s"] = [f"{time:.4f}" for time in beats.time_s]
    if beats.time_s is not None or beats.flags.any():
        columns["flags"] = [flag_names(flags) for flags in beats.flags]
    columns |= {name: values.pop(name) for name in _FEATURES}
    columns |= {name: beats.pressure_mmhg[name] for name in TARGETS if name in beats.pressure_mmhg}
    if beats.reading is not None:
        columns["cuff_reading"] = [number + 1 or "" for number in beats.reading]
    frame = pd.DataFrame(columns | values)
    frame.to_csv(path, index=False, float_format="%.12g", lineterminator="\n")


def join(parts: list[Beats]) -> Beats:
    """The beats of several files, padded to the longest window. Their readings stay apart."""
    width = max(part.values.shape[1] for part in parts)
    times = [part.time_s for part in parts if part.time_s is not None]
    readings = [np.full(len(p), -1) if p.reading is None else p.reading for p in parts]
    pressures = pd.concat(pd.DataFrame(p.pressure_mmhg, index=range(len(p))) for p in parts)
    return Beats(
        trial=np.concatenate([part.trial for part in parts]),
        values=np.vstack(
            [np.pad(p.values, [(0, 0), (0, width - p.values.shape[1])]) for p in parts]
        ),
        pressure_mmhg={t: np.array(pressures[t], float) for t in TARGETS if t in pressures},
        flags=np.concatenate([part.flags for part in parts]),
        time_s=np.concatenate(times) if len(times) == len(parts) else None,
        resolution=parts[0].resolution,
        reading=numbered(np.concatenate(_counted_on(readings))),
    )


def _counted_on(parts: list[Ints]) -> list[Ints]:
    """With each part's numbers following those of the part before. -1 stays."""
    firsts = np.cumsum([0, *(part.max(initial=-1) + 1 for part in parts)])
    return [np.where(part < 0, -1, part + firsts[n]) for n, part in enumerate(parts)]


def _readings(table: Table, pressures: Pressures) -> Ints:
    if (column := table.find("cuffreading", "the cuff reading")) is None:
        return held_readings(pressures)
    return np.where(has_reading(pressures), pd.factorize(table.numbers(column))[0], -1)


def _value_names(window: int) -> list[str]:
    return _FEATURES + [f"x{number}" for number in range(window)]


def _required(table: Table, name: str, key: str) -> Column:
    column = table.find(key, name)
    if column is None:
        raise InputError(
            f"{table.path} has no column {name}: a beat table needs trial_id, "
            "phys_feat_1 to phys_feat_3, and x0 to xN"
        )
    return column


def _filled(table: Table, name: str) -> Floats:
    numbers = table.numbers(_required(table, name, split_name(name)[0]))
    if (blank := np.isnan(numbers)).any():
        raise table.error(
            int(blank.argmax()), f"{name} is blank or not finite: fill it in or delete the row"
        )
    return numbers


def _trials(table: Table) -> Ints:
    column = _required(table, "trial_id", TRIAL_KEY)
    blank = np.isnan(column.numbers)
    blank[column.text.index] = False
    if blank.any():
        raise table.error(int(blank.argmax()), "trial_id is blank: fill it in or delete the row")
    return column.groups()


def _flags(table: Table) -> Ints:
    flags = np.zeros(len(table.columns[0].numbers), np.int64)
    if column := table.find("flags", "the flags"):
        known = ", ".join(flag_names(flag) for flag in Flag)
        if (numeric := np.nan_to_num(column.numbers) != 0).any():
            raise table.error(int(numeric.argmax()), f"flags is a number: use the names {known}")
        for row, cell in zip(column.text.index, column.text, strict=True):
            for name in re.findall(r"\w+", cell):
                if name.upper() not in Flag.__members__:
                    raise table.error(row, f"there is no flag called {name!r}: use {known}")
                flags[row] |= Flag[name.upper()]
    return flags
