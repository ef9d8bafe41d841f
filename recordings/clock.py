"""When each row was recorded, and from that the sample rate."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from augpitn.core.arrays import Floats, Ints
from augpitn.core.errors import InputError
from augpitn.recordings.table import Column, Table, names

LOWEST_RATE_HZ, HIGHEST_RATE_HZ = 32, 2000
# Rates that differ by less than this are one rate, measured by two clocks.
RATE_TOLERANCE = 0.002

TIME_KEY = (
    r"t|ts|s|secs?|seconds|ms|millis(econds)?|micros|min(ute)?s?|zeit|temps|tiempo|elapsed|date"
    r"|epoch|(date|elapsed|rel|relative|unix|epoch|sample|beat|up)?time(r|stamps?)?"
    r"(s|sec|ms|millis|us|mins?)?"
)
_DATE_KEY = r".*date|date.*|(measurement)?day|datum|fecha|jour"
_SECONDS_PER_UNIT = {
    r"s|secs?|seconds?": 1.0,
    r"ms|msecs?|milli(s|secs?|seconds?)": 1e-3,
    r"us|usecs?|micro(s|secs?|seconds?)": 1e-6,
    r"ns|nsecs?|nanoseconds?": 1e-9,
    r"mins?|minutes?": 60.0,
    r"h|hrs?|hours?": 3600.0,
}
_LIKELY_UNITS_S = (1.0, 1e-3, 1e-6, 1e-9)
_LONGEST_JITTER_S = 0.1
# No count of samples gets this high, and the milliseconds since 1970 do.
_EPOCH_MS = 1e11
DAY_S = 86_400


@dataclass(frozen=True)
class Clock:
    rate_hz: float
    time_s: Floats | None = None
    """Of each row. Absent if the rows are simply `1 / rate_hz` apart."""
    origin: pd.Timestamp | None = None
    """The date at which `time_s` is zero, if the file has dates."""
    jitter_s: float = 0.0
    """The longest step in `time_s` that does not mean that rows are missing."""

    def at(self, rows: Floats | Ints) -> Floats:
        """The times of rows, which need not be whole."""
        if self.time_s is None:
            return np.asarray(rows / self.rate_hz)
        whole = np.minimum(rows.astype(int), len(self.time_s) - 1)
        return np.asarray(self.time_s[whole] + (rows - whole) / self.rate_hz)


def seconds_between(start: pd.Timestamp | None, end: pd.Timestamp | None) -> float:
    """Zero unless both dates are known. If only one has a time zone, it is that of both."""
    if start is None or end is None:
        return 0.0
    if (start.tz is None) != (end.tz is None):
        start, end = start.tz_localize(None), end.tz_localize(None)
    return (end - start).total_seconds()


def time_column(table: Table) -> Column | None:
    """The column headed as a time or holding dates, or in a file with no headings, a ramp.

    A date beside a time of day joins it.
    """
    named = table.matching(TIME_KEY)
    found = [c for c in table.columns if c in named or c.origin is not None or c.colons]
    found = [column for column in found if not np.isnan(column.numbers).all()]
    if not found:
        if unread := [column for column in named if not column.is_blank]:
            raise _not_understood(table, unread[0])
        first, *others = table.columns
        return first if others and not first.is_named and first.is_ramp else None
    days = [c for c in found if c.origin is not None and not np.nansum(c.numbers % DAY_S)]
    hours = next((column for column in found if column.colons in ("hours", "doubtful")), None)
    if hours and days and days[0].origin is not None:
        numbers = table.numbers(days[0]) + hours.numbers
        start_s = np.nanmin(numbers)
        origin = days[0].origin.normalize() + pd.Timedelta(seconds=start_s)
        return replace(hours, numbers=numbers - start_s, origin=origin, colons=None)
    return max(found, key=lambda column: (column.is_ramp, column not in days))


def require_dates_used(table: Table, time: Column) -> None:
    """A diary's date that is left aside would let other days' readings label this day's beats."""
    if time.origin is not None or (not time.colons and seconds_per_unit(table, time)):
        return
    for column in table.columns:
        if column.origin is not None:
            raise _not_understood(table, time)
        looks_dated = column.text.str.match(r"\d+[-/. ]\w+[-/. ]\d\d").mean() > 0.5
        is_date = looks_dated or re.fullmatch(_DATE_KEY, column.key)
        if is_date and column is not time and not column.is_blank:
            raise _not_understood(table, column)


def _not_understood(table: Table, column: Column) -> InputError:
    return InputError(
        f"{table.path}: {column.name} is not understood, or its day cannot be told from its month: "
        "use seconds under 'time (s)', or ISO 8601 dates such as 2024-05-01 10:00"
    )


def seconds_in(unit: str) -> float | None:
    return next((s for name, s in _SECONDS_PER_UNIT.items() if re.fullmatch(name, unit)), None)


def seconds_per_unit(table: Table, column: Column) -> float | None:
    """What the heading or the format says, if anything."""
    if column.origin is not None or column.colons:
        return 1.0
    unit = re.sub(r"unix|epoch|utc|\.$", "", column.unit)
    seconds = seconds_in(unit or re.sub(r".*time(r|stamps?|s$)?", "", column.key))
    if unit and not seconds:
        raise InputError(
            f"{table.path}: the unit of {column.name} is not understood: use s, ms, us, min or h"
        )
    return seconds


def read_times(table: Table, column: Column) -> Floats:
    """In the column's own unit, with a time of day carried on past midnight."""
    times = table.numbers(column)
    if column.colons in ("hours", "doubtful"):
        return times + DAY_S * np.cumsum(np.diff(times, prepend=times[0]) < -DAY_S / 2)
    return times


def read_clock(table: Table, signal: Column, rate_hz: float | None) -> Clock:
    """The clock of a waveform. `rate_hz` is what the user says, which the file must not deny."""
    column = time_column(table)
    if column is not None and len(column.numbers) == len(signal.numbers):
        clock = _measure(table, column, rate_hz or signal.rate_hz)
    elif stated_hz := signal.rate_hz or rate_hz:
        clock = _count(table, len(signal.numbers), stated_hz)
    else:
        raise InputError(
            f"{table.path} has no time column and no rate for {signal.name} "
            f"(it has {names(table.columns)}): pass --rate HZ"
        )
    claims = (signal.rate_hz, "correct its rate or its times"), (rate_hz, "leave out --rate")
    for stated_hz, advice in claims:
        if stated_hz and not np.isclose(stated_hz, clock.rate_hz, rtol=10 * RATE_TOLERANCE):
            raise InputError(
                f"{table.path} is sampled at {clock.rate_hz:g} Hz by its own account, "
                f"not {stated_hz:g}: {advice}"
            )
    if not _is_supported(clock.rate_hz):
        raise InputError(
            f"{table.path} is sampled at {clock.rate_hz:g} Hz: "
            f"the rate must be {LOWEST_RATE_HZ} to {HIGHEST_RATE_HZ} Hz"
        )
    return clock


def _is_supported(rate_hz: float) -> bool:
    return 0.97 * LOWEST_RATE_HZ <= rate_hz <= 1.03 * HIGHEST_RATE_HZ


def _count(table: Table, rows: int, rate_hz: float) -> Clock:
    """The clock of a file with no times, in which a run of blank rows takes time too."""
    if not len(table.blanks_before):
        return Clock(rate_hz)
    ticks = np.arange(rows) + np.searchsorted(table.blanks_before, np.arange(rows), "right")
    return Clock(rate_hz, ticks / rate_hz, jitter_s=1.5 / rate_hz)


def _measure(table: Table, column: Column, stated_hz: float | None) -> Clock:
    times = read_times(table, column)
    if (blank := np.isnan(times)).any():
        raise table.error(int(blank.argmax()), f"{column.name} is blank: fill in or delete the row")
    steps = np.diff(times)
    if (steps < 0).sum() > len(steps) / 4:
        raise InputError(f"{table.path}: {column.name} runs backwards: sort the rows by time")
    if not (steps > 0).any():
        if stated_hz:
            return Clock(stated_hz)
        raise InputError(f"{table.path}: {column.name} never advances: pass --rate HZ")

    # Times may be rounded, or stamped a packet at a time, so only their mean step is the rate.
    if steps[0] == 0 and np.count_nonzero(steps) > 1:
        steps = np.trim_zeros(np.trim_zeros(steps)[1:], "b")
    typical, long = np.quantile(steps[steps > 0][:1_000_000], [0.5, 0.99])
    step = steps.mean(where=np.abs(steps) <= 4 * typical)
    unit_s = seconds_per_unit(table, column)
    if unit_s is None and typical == 1 and (steps != 0).all() and times[0] < _EPOCH_MS:
        if not stated_hz:
            raise InputError(
                f"{table.path}: {column.name} counts in ones, which may be samples or "
                "milliseconds: pass --rate HZ"
            )
        unit_s = 1 / stated_hz
    unit_s = unit_s or next((u for u in _LIKELY_UNITS_S if _is_supported(1 / (step * u))), 1.0)

    is_even = np.mean(np.abs(steps - typical) < typical / 4) > 0.9
    jitter = (
        1.5 * typical if is_even else max(2.5 * typical, min(2 * long, _LONGEST_JITTER_S / unit_s))
    )
    measured_hz = 1 / (steps.mean(where=np.abs(steps) <= jitter) * unit_s)
    rate_hz = _tidy(float(measured_hz), stated_hz)
    return Clock(rate_hz, times if unit_s == 1 else times * unit_s, column.origin, jitter * unit_s)


def _tidy(measured_hz: float, stated_hz: float | None) -> float:
    """The nominal rate behind a measured one, so that rounded times give the same filter."""
    for nominal_hz in (stated_hz, *(round(measured_hz, digits) for digits in (-1, 0, 2))):
        if nominal_hz and abs(nominal_hz / measured_hz - 1) < RATE_TOLERANCE / 2:
            return float(nominal_hz)
    return measured_hz
