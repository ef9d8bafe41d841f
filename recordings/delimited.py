"""CSV, TSV and their relatives."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from augpitn.core.arrays import Ints, Mask
from augpitn.core.errors import InputError
from augpitn.recordings.cells import DATE, ColumnBuilder
from augpitn.recordings.instruments import declared_layout
from augpitn.recordings.layout import COMMENT, Layout, decimal_mark, find_layout
from augpitn.recordings.table import MAX_COLUMNS, Table, check_size, runs

_LONGEST_LINE = 20_000_000
# A beat table is not this wide, so such a row is a channel.
_MOST_CELLS_IN_A_ROW, _MOST_CHANNEL_ROWS = 400, 32
_MOST_HEAD_LINES = 2000
_SAMPLE_ROWS = 200
# A few blank rows space a table out. More are samples that were lost.
_MOST_SPACER_ROWS = 3
_CHUNK_CELLS = 1_000_000
# Rows may end in empty cells that the first rows lack, and pandas must be told of them.
_SPARE_CELLS = 2
_SUMMARY = re.compile(r"(totals?|sum|mean|average):?|", re.IGNORECASE)


def read_delimited(path: Path, file: TextIO) -> Table:
    head = _head(path, file)
    if (text := _transposed(head)) and not file.read(1):
        return replace(read_delimited(path, io.StringIO(text)), place=lambda n: f"sample {n + 1}")
    if any(len(line) > csv.field_size_limit() for line in head):
        raise _too_long(path)
    try:
        layout = declared_layout(head) or find_layout(path, head)
        return _read_body(path, _Body(path, head[layout.first_line :], file, layout))
    except (ValueError, LookupError, ArithmeticError, AttributeError) as error:
        cause = error if isinstance(error, ValueError) else "its header is damaged"
        raise InputError(f"{path} is not a whole export ({cause}): export it again") from None


class _Body(io.TextIOBase):
    """The rows of a file, cleaned as its layout says, for pandas to read."""

    def __init__(self, path: Path, head: list[str], file: TextIO, layout: Layout) -> None:
        self._path, self._file, self.layout = path, file, layout
        self.pending = layout.clean("".join(f"{line}\n" for line in head))

    def read(self, size: int | None = -1, /) -> str:
        text, self.pending = self.pending, ""
        return text or self.layout.clean(
            self._file.read(size or -1) + _line(self._path, self._file)
        )


def _read_body(path: Path, body: _Body) -> Table:
    layout = body.layout
    if len(layout.names) > MAX_COLUMNS:
        raise _too_long(path)
    decimal = decimal_mark(path, body.pending.splitlines(), layout.delimiter)
    builders = [ColumnBuilder(name, decimal) for name in layout.names]
    remark_rows, blank_rows = [], []
    for chunk in _chunks(path, body, decimal):
        check_size(path, chunk.index[-1])
        blank, remark = chunk.isna().all(axis=1).to_numpy(), _is_remark(chunk, layout)
        blank_rows.append(blank)
        remark_rows.append(remark)
        chunk = chunk[~(blank | remark)]
        surplus = chunk.iloc[:, len(builders) :].replace(r"^\s*$", np.nan, regex=True)
        if (too_long := surplus.notna().any(axis=1)).any():
            raise _too_many_cells(path, layout.first_line + 1 + too_long[too_long].index[0])
        for number, builder in enumerate(builders):
            builder.add(chunk[number])
    blank, remark = np.concatenate(blank_rows), np.concatenate(remark_rows)
    kept, lines = ~(blank | remark), layout.first_line + 1 + np.flatnonzero(remark)
    listed = ", ".join(map(str, lines[:5])) + (f" and {len(lines) - 5} more" * (len(lines) > 5))
    aliases = layout.aliases or [""] * len(builders)
    return Table(
        path,
        tuple(b.build(layout.rate_hz, alias) for b, alias in zip(builders, aliases, strict=True)),
        lambda row: f"line {layout.first_line + 1 + np.flatnonzero(kept)[row]}",
        _blanks_before(kept, blank),
        (f"{path.name}: skipped as a remark: line {listed}",) if listed else (),
    )


def _line(path: Path, file: TextIO) -> str:
    if len(line := file.readline(_LONGEST_LINE)) == _LONGEST_LINE:
        raise _too_long(path)
    return line


def _head(path: Path, file: TextIO) -> list[str]:
    """The first lines, up to enough that begin with a number to show the table's form."""
    head: list[str] = []
    numeric, size = 0, 0
    while numeric < _SAMPLE_ROWS and len(head) < _MOST_HEAD_LINES and size < 2 * _LONGEST_LINE:
        if not (line := _line(path, file)):
            break
        head.append(line.rstrip("\n"))
        numeric += line.lstrip(' "-')[:1].isdigit()
        size += len(line)
    return head or [""]


def _transposed(head: list[str]) -> str:
    """The text with a column for each channel, if the file has a row for each."""
    lines = [line for line in head if line.strip() and not COMMENT.match(line)]
    if not lines or len(lines) > _MOST_CHANNEL_ROWS:
        return ""
    mark = next((mark for mark in "\t;," if mark in lines[-1]), None)
    rows = [line.strip("[] \t;,").split(mark) for line in lines]
    if len(rows[-1]) <= _MOST_CELLS_IN_A_ROW:
        return ""
    if len(rows) == 2 and len(rows[0]) == 1:  # A heading above the only row.
        rows = [rows[0] + rows[1]]
    if len(set(map(len, rows))) > 1:
        return ""
    return "".join(f"{';'.join(cells)};\n" for cells in zip(*rows, strict=True))


def _chunks(path: Path, body: _Body, decimal: str) -> Iterator[pd.DataFrame]:
    """The body of the file, with a row for every line so that errors can name the line."""
    layout = body.layout
    width = len(layout.names) + _SPARE_CELLS
    try:
        yield from pd.read_csv(
            body,
            sep=layout.delimiter,
            decimal=decimal,
            names=range(width),
            index_col=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
            chunksize=_CHUNK_CELLS // width,
        )
    except pd.errors.ParserError as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise _too_many_cells(path, layout.first_line + int(line[1])) from None
        raise InputError(f"{path} has a quotation mark that never closes: remove it") from None


def _is_remark(chunk: pd.DataFrame, layout: Layout) -> Mask:
    """Comments, a spreadsheet's totals, and the headings again where files were joined."""
    if pd.api.types.is_numeric_dtype(chunk[0]):
        return np.zeros(len(chunk), bool)
    words = chunk[0].dropna().astype(str)
    words = words[~(words.str[:1].str.isdigit())].str.strip()
    is_remark = words.str.match(COMMENT) | words.str.fullmatch(_SUMMARY)
    is_remark |= words == layout.names[0]
    is_short = chunk.loc[words.index].count(axis=1) <= min(2, len(layout.names) // 2)
    is_remark |= is_short & ~words.str.match(rf"[-+.]|nan|{DATE}", case=False)
    return is_remark.reindex(chunk.index, fill_value=False).to_numpy(bool)


def _blanks_before(kept: Mask, blank: Mask) -> Ints:
    starts, stops = runs(blank).T
    is_long = stops - starts > _MOST_SPACER_ROWS
    following = starts - np.searchsorted(np.flatnonzero(~kept), starts)
    return np.repeat(following[is_long], (stops - starts)[is_long])


def _too_long(path: Path) -> InputError:
    return InputError(f"{path} has a line of great length: put each sample on its own row")


def _too_many_cells(path: Path, line: int) -> InputError:
    return InputError(
        f"{path}, line {line}: more cells than the table has columns: correct the row"
    )
