"""Where the table is in a text file of no known instrument, judged from the first lines."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from augpitn.core.errors import InputError
from augpitn.recordings.cells import DATE, UNIT, grouped_digits

COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?])|%|//|```)")
WHITESPACE = r"\s+"

_DELIMITERS = ("\t", ";", "|", ",")
_VALUE = re.compile(
    rf"[-+−]?\.?\d[\d.,:/'\u2019\sTZ+eE-]*({UNIT}|(?i:[ap]m))?|{DATE}.*|-?(nan|inf)|NaN"
)
_UNIT = re.compile(rf"[(\[].*[)\]]|{UNIT}|[hms]+([:.][ms]+)+|-|")
# A quotation, or a word with the unit that follows it in brackets.
_WORD = re.compile(r'"[^"]*"|[^\s(\[]+(?:\s*[(\[][^)\]]*[)\]])?|\S+')
# A preamble may hold rows of numbers too, but not this many on end.
_BODY_ROWS = 6


@dataclass(frozen=True)
class Layout:
    delimiter: str
    first_line: int
    """The number of lines above the first row of data."""
    names: Sequence[str]
    rate_hz: float | None = None
    clean: Callable[[str], str] = str
    """Makes plain rows of some whole lines, and keeps their number."""
    aliases: Sequence[str] = ()


def split(line: str, delimiter: str) -> list[str]:
    """The cells of a line, up to the last that holds something."""
    if delimiter == WHITESPACE:
        return [word.strip('"') for word in _WORD.findall(line)]
    cells = [
        c.strip() for c in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    ]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def find_layout(path: Path, lines: list[str]) -> Layout:
    """The layout of a file that begins with these lines."""
    if any("\0" in line for line in lines):
        raise InputError(f"{path} is not UTF-8 text: save it as CSV in UTF-8")
    delimiter = _delimiter(lines)
    rows = {n: cells for n, line in enumerate(lines) if (cells := split(line, delimiter))}
    content = [n for n in rows if not COMMENT.match(lines[n])]
    data = {n: rows[n] for n in content if _is_data(rows[n])}
    if not data:
        raise InputError(f"{path} has no rows of numbers: check that the export finished")
    usual_width = Counter(map(len, data.values())).most_common(1)[0][0]
    first = _first_row([n for n in content if n in data or len(rows[n]) >= usual_width], data)
    body = [cells for n, cells in data.items() if n >= first]
    above = [split(COMMENT.sub("", lines[n], 1) or " ", delimiter) for n in rows if n < first]
    if delimiter == "," and _is_one_column_with_decimal_commas(above, body):
        return Layout(";", first, above[-1], clean=lambda text: text.replace(",", "."))
    headings = _headings(above, usual_width)
    if delimiter == WHITESPACE and len(headings) > usual_width:
        headings = _spaced_headings(path, lines[:first], usual_width)
    headings += [""] * (max(map(len, body)) - len(headings))
    return Layout(delimiter, first, [name or str(n) for n, name in enumerate(headings, 1)])


def _delimiter(lines: list[str]) -> str:
    """The first mark that nearly every row of data has. A comma may be a decimal mark instead."""
    rows = [re.sub(r'"[^"]*"', "0", line) for line in lines if not COMMENT.match(line)]
    rows = [row for row in rows if re.search(r"\d", row)]
    rows = rows[len(rows) // 2 :]
    for mark in _DELIMITERS:
        if sum(mark in row for row in rows) > len(rows) / 2:
            return mark
    return WHITESPACE if any(len(row.split()) > 1 for row in rows[:3]) else ";"


def _is_data(cells: list[str]) -> bool:
    values = sum(bool(_VALUE.fullmatch(cell)) for cell in cells)
    return values > 1 or (values == 1 and sum(map(bool, cells)) <= 3)


def _first_row(content: list[int], data: dict[int, list[str]]) -> int:
    """The line that opens the first long run of data, or else the longest."""
    runs: list[list[int]] = [[]]
    for n in content:
        # `Rate,250` is a setting, though half of it is a number.
        is_setting = len(data.get(n, ())) == 2 and re.match(r"(?!nan)[a-z]", data[n][0], re.I)
        if n in data and not is_setting:
            runs[-1].append(n)
        elif runs[-1]:
            runs.append([])
    return (max(runs, key=lambda run: min(len(run), _BODY_ROWS)) or list(data))[0]


def _headings(above: list[list[str]], width: int) -> list[str]:
    """The nearest row above the data that names every column, with any row of units under it."""
    units: list[str] = []
    if len(above) > 1 and len(above[-2]) >= width and all(map(_UNIT.fullmatch, above[-1])):
        *above, units = above
    for cells in reversed(above):
        if len(cells) >= width:
            units += [""] * len(cells)
            return [
                f"{name} ({unit.strip('()[]')})" if unit.strip("-") else name
                for name, unit in zip(cells, units, strict=False)
            ]
    return []


def _spaced_headings(path: Path, above: list[str], width: int) -> list[str]:
    """Where spaces part the cells, and there are more words than columns."""
    line = next(line for line in reversed(above) if line.strip())
    words = COMMENT.sub("", line, 1).strip()
    with_units = re.sub(rf" ({UNIT})(?= |$)", r" (\1)", words)
    # The names end at wide spaces, or each with its unit, or they are a word each.
    for headings in (
        re.split(r"\s\s+", words),
        re.split(r"(?<=[)\]]),? +", with_units),
        split(with_units, WHITESPACE),
    ):
        if len(headings) == width:
            return headings
    if COMMENT.match(line):
        return []
    raise InputError(
        f"{path}: {line[:60]!r} does not name its {width} columns with a word each: "
        "join a name's words with _, or begin the line with # if it is a title"
    )


def _is_one_column_with_decimal_commas(above: list[list[str]], body: list[list[str]]) -> bool:
    return (
        bool(above)
        and all(len(cells) == 1 for cells in above)
        and all(re.fullmatch(r"-?\d+(,\d+([eE].\d+)?)?", ",".join(cells)) for cells in body)
    )


def decimal_mark(path: Path, rows: list[str], delimiter: str) -> str:
    cells = [cell for row in rows if not COMMENT.match(row) for cell in split(row, delimiter)]
    cells = [c for c in cells if _VALUE.fullmatch(c) and not re.search(f":|{DATE}", c)]
    for mark, other in (",.", ".,"):
        fraction = re.compile(rf"[^{mark}]*[{mark}][^.,]*")
        thousands = re.compile(grouped_digits(other))
        if any(fraction.fullmatch(cell) and not thousands.fullmatch(cell) for cell in cells):
            return mark
    doubtful = next((cell for cell in cells if cell.count(",") == 1), None)
    if doubtful and delimiter != ";":
        raise InputError(
            f"{path}: the comma in {doubtful} may mark decimals or thousands: "
            "save the numbers with a decimal point and no thousands separator"
        )
    return "," if doubtful else "."
