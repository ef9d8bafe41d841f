"""The cells of one column as numbers, however they were typed."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from augpitn.core.arrays import Floats
from augpitn.recordings.table import Colons, Column, split_name

UNIT = r"(?i:mm ?hg|kpa|bpm|[mµμu]?s|secs?|seconds|mins?|[mk]?(?:ohms?|Ω)|[mµμu]?v)"
DATE = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d\b)"
    r"|\d\d?[ -][A-Za-z]{3,9}[ -](?:\d{4}|\d\d\b)|[A-Za-z]{3,9} \d\d?,? \d{4})"
)
_SHORT_YEAR = r"^(\d\d?\W\w+\W)(\d\d)\b"
_TIME_OF_DAY = r"^(\d+):(\d\d)(?::(\d\d))?([.,]\d+)?\s?(?i:([ap])m)?$"
# Beyond this is infinity, or the largest float, which some loggers write for "no value".
_LARGEST = 1e30
_MISSING = ("", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-", "--", "–", "—")


def grouped_digits(decimal: str) -> str:
    """The pattern of a number with a mark between its thousands."""
    marks = "'\u2019 \u00a0\u202f" + ("," if decimal == "." else ".")
    return rf"[+-]?[1-9]\d{{0,2}}(?:[{marks}]\d{{3}})+(?:[{decimal}]\d*)?"


@dataclass
class ColumnBuilder:
    """Converts a column piece by piece, so that a long file is never in memory as text."""

    name: str
    decimal: str = "."
    _date_format: str | None = None
    _origin: pd.Timestamp | None = None
    _colons: Colons | None = None
    _rows: int = 0
    _numbers: list[Floats] = field(default_factory=list)
    _text: list["pd.Series[str]"] = field(default_factory=list)

    def add(self, cells: "pd.Series[Any]") -> "ColumnBuilder":
        cells = cells.set_axis(pd.RangeIndex(self._rows, self._rows + len(cells)))
        if pd.api.types.is_numeric_dtype(cells):
            numbers = cells.to_numpy(float, copy=True, na_value=np.nan)
        else:
            typed = cells.dropna().astype(str).str.strip()
            typed = typed[~typed.str.lower().isin(_MISSING)]
            parsed = self._parse(typed)
            self._text.append(typed[parsed.isna()])
            numbers = parsed.reindex(cells.index).to_numpy(float, copy=True, na_value=np.nan)
        numbers[np.abs(numbers) > _LARGEST] = np.nan
        self._numbers.append(numbers)
        self._rows += len(cells)
        return self

    def build(self, rate_hz: float | None = None, alias: str = "") -> Column:
        numbers, self._numbers = np.concatenate(self._numbers), []
        text = pd.concat(self._text) if self._text else pd.Series(dtype=str)
        return Column(self.name, numbers, text, rate_hz, self._origin, self._colons, alias)

    def _parse(self, typed: "pd.Series[str]") -> "pd.Series[float]":
        first = typed.iloc[0] if len(typed) else ""
        if self._date_format or re.match(DATE, first):
            return self._dates(typed)
        if re.match(_TIME_OF_DAY, first):
            return self._times_of_day(typed)
        numbers = self._plain(typed)
        return numbers.fillna(self._plain(self._without_unit(typed[numbers.isna()], first)))

    def _plain(self, typed: "pd.Series[str]") -> "pd.Series[float]":
        typed = typed.str.replace("−", "-")
        grouped = typed.str.fullmatch(grouped_digits(self.decimal))
        typed[grouped] = typed[grouped].str.replace(rf"[^\d{self.decimal}-]", "", regex=True)
        return pd.to_numeric(typed.str.replace(self.decimal, "."), errors="coerce").astype(float)

    def _without_unit(self, typed: "pd.Series[str]", first: str) -> "pd.Series[str]":
        """The column's unit is in its heading or first cell. A cell in another one stays text."""
        pattern = rf"^(.*\d) ?({UNIT})$"
        if not split_name(self.name)[1] and (match := re.match(pattern, first)):
            self.name += f" ({match[2]})"
        unit = split_name(self.name)[1] or "mmhg"
        parts = typed.str.extract(pattern).dropna()
        return parts.loc[[split_name(f"x ({own})")[1] == unit for own in parts[1]], 0]

    def _times_of_day(self, typed: "pd.Series[str]") -> "pd.Series[float]":
        parts = typed.str.replace(",", ".").str.extract(_TIME_OF_DAY)
        first, second, third, fraction = (parts[number].astype(float) for number in range(4))
        hours = first.where(parts[4].isna(), first % 12 + 12 * (parts[4].str.lower() == "p"))
        unit = split_name(self.name)[1]
        in_minutes = bool(re.fullmatch(r"m+(in)?[:_]s.*", unit))
        is_plain = unit.startswith("h") or parts[[2, 3, 4]].notna().any(axis=None)
        self._colons = "elapsed" if in_minutes else "hours" if is_plain else "doubtful"
        seconds = (60 * first + second).where(
            third.isna() & (fraction.notna() | in_minutes),
            3600 * hours + 60 * second + third.fillna(0),
        )
        return seconds + fraction.fillna(0)

    def _dates(self, typed: "pd.Series[str]") -> "pd.Series[float]":
        # Each rewriting is slow, so the first cells decide whether it is needed.
        sample = " ".join(typed.iloc[:2])
        if re.search("[,a-z]| - ", sample):
            typed = typed.str.replace(", | - ", " ", regex=True).str.replace(",", ".").str.upper()
        if re.match(_SHORT_YEAR, sample):
            typed = typed.str.replace(_SHORT_YEAR, r"\g<1>20\2", regex=True)
        self._date_format = self._date_format or _date_format(typed)
        if self._date_format is None:
            return pd.Series(np.nan, typed.index)
        moments = pd.to_datetime(typed, format=self._date_format, errors="coerce", utc=True)
        if self._origin is None and moments.notna().any():
            self._origin = pd.to_datetime(typed[moments.notna()].iloc[0], format=self._date_format)
        origin = self._origin or pd.Timestamp(0)
        return (moments - (origin if origin.tz else origin.tz_localize("UTC"))).dt.total_seconds()


def _date_format(typed: "pd.Series[str]") -> str | None:
    """Nothing tells the day from the month in 01/02/2024, unless another date has a day over 12."""
    first, has_half_days = re.subn(" [AP]M$", "", typed.iloc[0])
    if re.match(r"\d{4}-\d\d-\d\d", first) and not has_half_days:
        return "ISO8601"
    is_day_first = bool(re.match(r"\d\d?\D", first))
    if re.match(r"\d\d?[-/]\d", first):
        is_over_12 = (typed.str.extract(r"^(\d+)\D(\d+)").astype(float) > 12).any()
        if is_over_12.sum() != 1:
            return None
        is_day_first = bool(is_over_12[0])
    form = guess_datetime_format(first.title(), dayfirst=is_day_first)
    return f"{form.replace('%H', '%I')} %p" if form and has_half_days else form
