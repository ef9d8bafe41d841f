"""Reference pressures: their column names, their units, and the values that a person can have."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from augpitn.core.arrays import Floats, Ints, Mask
from augpitn.core.errors import InputError
from augpitn.recordings.table import Column, Table

Pressures = dict[str, Floats]
"""Readings in mmHg by target name, with NaN where there is none."""

# Finapres monitors put `re` before the pressures that they reconstruct for the upper arm, and `fi`
# before those of the finger. The first spelling that a file has is the one used.
_PREFIXES = ("(re|cuff|ref|reference|nibp|nbp|abp|art|bp)?", "fi")
_TARGET_KEYS = {
    "sbp": "(sbp|sys|systole|systolic)(bp|(blood)?pressure)?",
    "dbp": "(dbp|dia|dias|diastole|diastolic)(bp|(blood)?pressure)?",
    "map": "(map|mbp|mean(bp|arterial|(arterial)?pressure)|(?<=[pt])mean)",
}
WAVEFORM_KEY = (
    r"(abp|art|ibp|bp|(re|fi)b?ap|finapres(bp)?"
    r"|(arterial|finger|ref|reference)?(bp|(blood)?pressure))\d?"
)

_PLAUSIBLE_MMHG = {"sbp": (40, 300), "dbp": (15, 200), "map": (25, 250)}
_MMHG_PER_UNIT = {"": 1.0, "mmhg": 1.0, "torr": 1.0, "kpa": 7.50062}
# Pressures in kPa stay below these, and nobody lives for long below them in mmHg.
_LOWEST_MEDIAN_MMHG = {"sbp": 40, "dbp": 22, "map": 30}
# No heart gives the same pressures for this many beats on end, or as a rule for that many.
_HELD_BEATS, _USUALLY_HELD_BEATS = 16, 6
_LONGEST_DROPOUT_ROWS = 8
# A monitor that fails now and then does not put this share of its readings out of order.
_MOST_OUT_OF_ORDER = 0.1


def target_columns(table: Table) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    for target, key in _TARGET_KEYS.items():
        for prefix in _PREFIXES:
            if column := table.find(prefix + key, target):
                columns[target] = column
                break
    if columns.keys() == {"sbp", "dbp"} and (mean := table.find("mean", "map")):
        columns["map"] = mean
    return {t: column for t, column in columns.items() if not column.is_blank} or columns


def in_mmhg(table: Table, column: Column) -> Floats:
    if column.unit not in _MMHG_PER_UNIT:
        raise InputError(f"{table.path}: {column.name} is not in mmHg or kPa: convert it")
    factor = _MMHG_PER_UNIT[column.unit]
    return table.numbers(column) if factor == 1 else table.numbers(column) * factor


def check_units(table: Table, column: Column, target: str, readings_mmhg: Floats) -> None:
    """Refuse readings that as a whole cannot be in mmHg."""
    positive = readings_mmhg[readings_mmhg > 0]
    median = np.median(positive) if len(positive) else None
    if median and not _LOWEST_MEDIAN_MMHG[target] <= median <= _PLAUSIBLE_MMHG[target][1]:
        raise InputError(
            f"{table.path}: {column.name} gives a typical {target} of {median:.4g} mmHg, which "
            f"cannot be: convert it, or if it is in kPa head it '{column.key} (kPa)'"
        )


def without_impossible(pressures: Pressures) -> Pressures:
    """Blank the readings that monitors write when they fail: 0, 999, systolic under diastolic."""
    possible = {
        target: np.where(np.clip(values, *_PLAUSIBLE_MMHG[target]) == values, values, np.nan)
        for target, values in pressures.items()
    }
    is_disordered = sum(is_above for _, _, is_above in _out_of_order(pressures))
    return {target: np.where(is_disordered, np.nan, p) for target, p in possible.items()}


def _out_of_order(pressures: Pressures) -> Iterator[tuple[str, str, Mask]]:
    """Each pair of targets, with the readings in which the lower is not below the higher."""
    for lower, higher in combinations([t for t in ("dbp", "map", "sbp") if t in pressures], 2):
        low, high = pressures[lower], pressures[higher]
        yield lower, higher, (low >= high) & (high > 0) & (low <= _PLAUSIBLE_MMHG["sbp"][1])


def read_pressures(table: Table, notes: list[str]) -> Pressures:
    """The table's columns of systolic, diastolic and mean pressure."""
    stated, columns = {}, target_columns(table)
    for target, column in columns.items():
        stated[target] = in_mmhg(table, column)
        check_units(table, column, target, stated[target])
    for lower, higher, is_above in _out_of_order(stated):
        both = (stated[lower] > 0) & (stated[higher] > 0)
        if is_above.sum() > max(_MOST_OUT_OF_ORDER * both.sum(), both.sum() > 1):
            raise table.error(
                int(is_above.argmax()),
                f"{columns[lower].name} is not below {columns[higher].name}, as in "
                f"{is_above.sum()} of {both.sum()} readings: check whether the two are swapped",
            )
    possible = without_impossible(stated)
    dropped = sum(int((np.isnan(possible[t]) & ~np.isnan(stated[t])).sum()) for t in stated)
    if dropped:
        notes.append(f"{table.path.name}: ignored {dropped} impossible pressures, such as 0")
    return possible


def has_reading(pressures: Pressures) -> Mask:
    return np.asarray(np.isfinite(list(pressures.values())).any(axis=0))


def equal_runs(pressures: Pressures) -> Ints:
    """Numbers each run of rows with the same pressures. A row with none is -1."""
    values = np.column_stack(list(pressures.values()))
    run, rows = np.full(len(values), -1), np.flatnonzero(has_reading(pressures))
    changed = np.diff(np.nan_to_num(values[rows]), axis=0, prepend=0).any(axis=1)
    run[rows] = np.cumsum(changed | (np.diff(rows, prepend=0) > _LONGEST_DROPOUT_ROWS)) - 1
    return run


def held_readings(labels: Pressures) -> Ints:
    """Numbers each reading that is repeated down the beats, as `Beats.reading` does."""
    run = equal_runs(labels)
    lengths = np.where(run < 0, 0, np.bincount(run + 1)[run + 1])
    if lengths.any() and np.median(lengths[run >= 0]) >= _USUALLY_HELD_BEATS:
        return run
    return np.where(lengths >= _HELD_BEATS, run, -1)
