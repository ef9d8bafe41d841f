"""The text exports of particular instruments, each known by the signature in its first lines."""

import json
import re
from collections import Counter
from collections.abc import Callable
from itertools import zip_longest

from augpitn.recordings.clock import seconds_in
from augpitn.recordings.layout import Layout, split

_NUMBER = r"[-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"


def declared_layout(head: list[str]) -> Layout | None:
    """Raises `ValueError` or `LookupError` for a header that is damaged after its signature."""
    return next(filter(None, (instrument(head) for instrument in _INSTRUMENTS)), None)


def _labchart(head: list[str]) -> Layout | None:
    """`Key=` lines before each block. A row has a time or none, and may end in a # comment."""
    if not head[0].startswith("Interval="):
        return None
    first = next(n for n, line in enumerate([*head, ""]) if not re.match(r"\w+=", line))
    header = {cells[0]: cells[1:] for cells in (split(line, "\t") for line in head[:first])}
    # A channel that is not converted has * for its unit, and is in that of its range.
    ranges = [scale.partition(" ")[2] for scale in header.get("Range=", [])]
    pairs = zip_longest(header.get("UnitName=", []), ranges, fillvalue="*")
    channels = _with_units(header["ChannelTitle="], [raw if u == "*" else u for u, raw in pairs])
    clock_cells = len(split(head[first].partition("\t#")[0], "\t")) - len(channels)
    names = {0: [], 1: ["time"], 2: ["date", "time"]}[clock_cells] + channels

    def clean(text: str) -> str:
        for line in re.findall(r"^(?:Interval|ChannelTitle|UnitName)=.*", text, re.MULTILINE):
            if line not in head[:first]:
                raise ValueError("its blocks differ in rate or channels, so each needs a file")
        return re.sub(r"^\w+=.*|\t#.*", "", text, flags=re.MULTILINE)

    return Layout("\t", first, names, _rate_hz(header["Interval="][0]), clean)


def _acqknowledge(head: list[str]) -> Layout | None:
    """The interval, the number of channels, a name and a unit for each, then their numbers."""
    at = next((n for n, line in enumerate(head[:6]) if re.search("sec/sample", line)), None)
    if at is None:
        return None
    first = at + 2 + 2 * int(head[at + 1].split()[0])
    channels = [line.strip("\t, ") for line in head[at + 2 : first]]
    names = _with_units(channels[::2], channels[1::2])
    delimiter = "\t" if "\t" in head[first] else ","
    aliases = split(head[first], delimiter)
    if not re.fullmatch(r"CH\d+", aliases[-1]):
        raise ValueError("it does not number its channels")
    has_counts = re.fullmatch(r"([\t,]|\d++( samples)?)+", head[first + 1])
    # Its times are rounded too coarsely to use, and the interval says as much.
    names = ["index"] * (len(aliases) - len(names)) + names
    first += 1 + bool(has_counts)
    return Layout(delimiter, first, names, _rate_hz(head[at]), aliases=aliases)


def _shimmer(head: list[str]) -> Layout | None:
    """Consensys writes the separator, the headings and the units."""
    match = re.fullmatch(r'"?sep=(.)"?', head[0])
    if not match or "_CAL" not in "".join(head[1:2]):
        return None
    headings, units = (split(line, match[1]) for line in head[1:3])
    names = ["timestamp" if "_Timestamp" in heading else heading for heading in headings]
    return Layout(match[1], 3, _with_units(names, units))


def _physiobank(head: list[str]) -> Layout | None:
    """The CSV of `rdsamp -c -v`: headings, units and times are in single quotes."""
    if not re.match(r"'(Elapsed time|Time|Time and date|sample interval)',", head[0]):
        return None
    (clock, *names), (step, *units) = (split(line.replace("'", ""), ",") for line in head[:2])
    is_counted = clock == "sample interval"
    names = ["index" if is_counted else f"time ({step.split()[0]})", *_with_units(names, units)]
    marks = re.compile(r"['\[\]]| \d\d/\d\d/\d{4}")
    return Layout(",", 2, names, _rate_hz(step) if is_counted else None, lambda t: marks.sub("", t))


def _opensignals(head: list[str]) -> Layout | None:
    """The names and the rate are JSON, in a comment."""
    if not head[0].startswith("# OpenSignals"):
        return None
    devices = list(json.loads(head[1].lstrip("#")).values())
    names = [str(name) for device in devices for name in device["column"]]
    first = next(n for n, line in enumerate([*head, ""]) if not line.startswith("#"))
    return Layout("\t", first, names, float(devices[0]["sampling rate"]))


def _serial_log(head: list[str]) -> Layout | None:
    """`IR=49784 RED=40880` or `ir:1, red:2`, perhaps after a serial monitor's time stamp."""
    stamp, key = r"(\d\d:\d\d:\d\d\.\d+) -> ", r"\b([A-Za-z]\w*) ?[=:] ?(?=[-+]?\d)"
    lines = list(filter(None, head))
    forms = Counter(tuple(re.findall(key, line[:200])) for line in lines)
    keys = list(max(forms, key=lambda form: forms[form], default=()))
    is_stamped = any(re.match(stamp, line) for line in lines)
    values = "[,;| \t]+".join(f"{name} ?[=:] ?({_NUMBER})" for name in keys)
    row = re.compile(rf"{stamp * is_stamped}\s*{values}[,;\s]*")
    rows = [n for n, line in enumerate(head) if keys and row.fullmatch(line)]
    if 2 * len(rows) <= len(lines):
        return None

    def cells(line: re.Match[str]) -> str:
        return "\t".join(match.groups()) if (match := row.fullmatch(line[0])) else "# other text"

    return Layout(
        "\t", rows[0], ["time"] * is_stamped + keys, clean=lambda t: re.sub(".+", cells, t)
    )


def _with_units(names: list[str], units: list[str]) -> list[str]:
    pairs = zip(names, units + [""] * len(names), strict=False)
    return [f"{name} ({unit})" if re.fullmatch(r"[^*()]+", unit) else name for name, unit in pairs]


def _rate_hz(interval: str) -> float:
    """From text such as `0.01 s` or `10 msec/sample`."""
    number, unit = re.findall(r"(\d[\d.,eE+-]*) *([a-z]+)", interval.replace("µ", "u"))[0]
    if (unit_s := seconds_in(unit)) is None:
        raise ValueError(f"its interval is in {unit}")
    return round(1 / (float(number.replace(",", ".")) * unit_s), 4)


_INSTRUMENTS: tuple[Callable[[list[str]], Layout | None], ...] = (
    _labchart,
    _acqknowledge,
    _shimmer,
    _physiobank,
    _opensignals,
    _serial_log,
)
