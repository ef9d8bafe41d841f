"""Named columns of numbers: what a file of any format becomes before it is interpreted."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from augpitn.core.arrays import Floats, Ints, Mask
from augpitn.core.errors import InputError

MAX_ROWS, MAX_COLUMNS = 50_000_000, 1000
TRIAL_KEY = "trial(id)?"

Colons = Literal["hours", "elapsed", "doubtful"]
"""What times such as 1:05 begin with: hours, minutes since the start, or either."""

_BRACKETED_UNIT = re.compile(r"(.+?)\s*[(\[]([^()\[\]]*)[)\]]")
_TRAILING_UNIT = re.compile(
    r"(.+?)[\s_/]+(?:in\s)?([mnuμ]?s|m?secs?|(?:milli|micro)?seconds|mins?|minutes|hrs|hours"
    r"|mm[:_]ss|mm ?hg|kpa|[mk]?ohms?|[mk]?ω)"
)


def split_name(name: str) -> tuple[str, str]:
    """A heading as a key and a unit, without the case and punctuation that people vary."""
    text = unicodedata.normalize("NFKC", name).strip().lower()
    stem, unit = text, ""
    for pattern in (_BRACKETED_UNIT, _TRAILING_UNIT):
        if match := pattern.fullmatch(stem):
            stem, unit = match[1], unit or match[2]
    return re.sub(r"[\W_]", "", stem), unit.replace(" ", "").replace("ω", "ohm").replace("μ", "u")


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    """The heading as written, or the column's number where the file has no headings."""
    numbers: Floats
    """NaN where a cell is blank or holds text."""
    text: "pd.Series[str]" = field(default_factory=lambda: pd.Series(dtype=str))
    """The cells that are not numbers, by row."""
    rate_hz: float | None = None
    """Where the file states one."""
    origin: pd.Timestamp | None = None
    """For a column of dates, the moment from which `numbers` counts seconds."""
    colons: Colons | None = None
    """For a column of times with colons, whose `numbers` are seconds."""
    alias: str = ""
    """Another name that the file gives it."""

    @cached_property
    def key(self) -> str:
        return split_name(self.name)[0]

    @cached_property
    def unit(self) -> str:
        return split_name(self.name)[1]

    @property
    def is_blank(self) -> bool:
        return bool(self.text.empty and np.isnan(self.numbers).all())

    @property
    def is_named(self) -> bool:
        return not self.name.isdigit()

    @property
    def title(self) -> str:
        return self.name if self.is_named else f"column {self.name}"

    @property
    def is_ramp(self) -> bool:
        """Whether it climbs at nearly every row, as a clock or a counter does."""
        steps = np.diff(self.numbers[:10_000])
        return bool(len(steps) and (steps >= 0).mean() > 0.93 and (steps > 0).mean() > 0.3)

    def groups(self) -> Ints:
        """Numbers each run of equal cells, so a value that recurs later starts a new group."""
        codes = np.zeros(len(self.numbers), int)
        codes[self.text.index] = pd.factorize(self.text.str.casefold())[0] + 1
        changed = (np.diff(np.nan_to_num(self.numbers)) != 0) | (np.diff(codes) != 0)
        return np.concatenate([[0], np.cumsum(changed)])


@dataclass(frozen=True)
class Table:
    path: Path
    columns: tuple[Column, ...]
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    """Where a person finds a row in the file."""
    blanks_before: Ints = field(default_factory=lambda: np.empty(0, int))
    """For each row of a long run of blank ones, which are left out, the row that follows it."""
    notes: tuple[str, ...] = ()

    def matching(self, pattern: str) -> list[Column]:
        return [column for column in self.columns if re.fullmatch(pattern, column.key)]

    def find(self, pattern: str, meaning: str) -> Column | None:
        """The one column whose key matches, if there is any."""
        found = self.matching(pattern)
        if len(found) > 1:
            raise InputError(
                f"{self.path} has more than one column for {meaning} ({names(found)}): "
                "remove or rename all but one"
            )
        return found[0] if found else None

    def numbers(self, column: Column) -> Floats:
        """A column that may have blanks, but no text."""
        if not column.text.empty:
            raise self.error(
                int(column.text.index[0]),
                f"{column.name} is {column.text.iloc[0][:40]!r}, which is not a number: "
                "correct the cell",
            )
        return column.numbers

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, {self.place(row)}: {problem}")


def names(columns: list[Column] | tuple[Column, ...], most: int = 12) -> str:
    listed = ", ".join(column.name for column in columns[:most])
    return listed + (", ..." if len(columns) > most else "")


def are_alike(one: Column, other: Column) -> bool:
    """Whether their lengths are so close that they must have one rate."""
    return abs(len(one.numbers) - len(other.numbers)) <= 1 + len(one.numbers) / 50


def check_size(path: Path, rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{path} has more than {MAX_ROWS:,} samples: split it into shorter parts")


def runs(mask: Mask) -> Ints:
    """The start and the stop of each run of true values, a row for each."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
