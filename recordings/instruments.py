"""The text exports of particular instruments, each known by the signature in its first lines."""

import json
import re
from collections import Counter
from itertools import zip_longest

from augpitn.recordings.cells import UNIT
from augpitn.recordings.clock import seconds_in
from augpitn.recordings.layout import COMMENT, WHITESPACE, Layout, split

_NUMBER = r"[-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
# The Arduino monitor writes `10:00:12.004 ->`, and terminals and Zephyr `[10:00:12.004]`.
_STAMP = re.compile(r"\[?(\d\d:\d\d:\d\d\.\d+)(?: ->|[,\d]*\])")
_NAMED_VALUE = re.compile(rf"\b([A-Za-z]\w*) ?[=:[] ?({_NUMBER}(?:{UNIT}\b)?|-+|nan)")
_BARE_VALUE = re.compile(rf"(?:^|(?<=[,;\s])(?<![=:] ))({_NUMBER})(?=[,;\s]|$)")


def declared_layout(head: list[str]) -> Layout | None:
    """Raises `ValueError` or `LookupError` for a header that is damaged after its signature."""
    instruments = _labchart, _acqknowledge, _shimmer, _physiobank, _opensignals, _serial_log
    return next(filter(None, (instrument(head) for instrument in instruments)), None)


def _labchart(head: list[str]) -> Layout | None:
    """`Key=` lines before each block. A row has a time or none, and may end in a # comment."""
    if not head[0].startswith("Interval="):
        return None
    first = next(n for n, line in enumerate([*head, "0"]) if not re.match(r"\w+=|$", line))
    fields = (line.partition("=") for line in head[:first])
    header = {key: split(cells.removeprefix("\t"), "\t") for key, _, cells in fields}
    # A channel that is not converted has * for its unit, and is in that of its range.
    ranges = [scale.partition(" ")[2] for scale in header.get("Range", [])]
    pairs = zip_longest(header.get("UnitName", []), ranges, fillvalue="*")
    channels = _with_units(header["ChannelTitle"], [raw if u == "*" else u for u, raw in pairs])
    clock_cells = len(split(head[first].partition("#")[0], "\t")) - len(channels)
    names = {0: [], 1: ["time"], 2: ["date", "time"]}[clock_cells] + channels

    def clean(text: str) -> str:
        for line in re.findall(r"^(?:Interval|ChannelTitle|UnitName)=.*", text, re.MULTILINE):
            if line not in head[:first]:
                raise ValueError("its blocks differ in rate or channels, so each needs a file")
        return re.sub(r"^\w+=.*|[\t ]#.*", "", text, flags=re.MULTILINE)

    return Layout("\t", first, names, _rate_hz(header["Interval"][0]), clean)


def _acqknowledge(head: list[str]) -> Layout | None:
    """The interval, the number of channels, a name and a unit for each, then their numbers."""
    at = next((n for n, line in enumerate(head[:6]) if re.search("sec/sample", line)), None)
    if at is None:
        return None
    first = at + 2 + 2 * int(head[at + 1].split()[0])
    channels = [line.strip("\t, ") for line in head[at + 2 : first]]
    names = _with_units(channels[::2], channels[1::2])
    aliases = re.findall(r"\w+", head[first])
    if not re.fullmatch(r"CH\d+", aliases[-1]):
        raise ValueError("it does not number its channels")
    # Its times are rounded too coarsely to use, and the interval says as much.
    names = ["index"] * (len(aliases) - len(names)) + names
    has_counts = re.fullmatch(r"([\t,; ]|\d++( samples)?)+", head[first + 1])
    counts = [int(count) for count in re.findall(r"\d+", has_counts[0])] if has_counts else []
    first += 1 + bool(has_counts)
    fitting = (mark for mark in "\t;," if len(split(head[first], mark)) == len(names))
    delimiter = next(fitting, WHITESPACE)

    def clean(text: str) -> str:
        # A channel with far fewer samples is slower, and is in step only if it fills every row.
        if counts and min(counts) < 0.6 * max(counts):
            rows = (split(line, delimiter) for line in text.splitlines() if line)
            if any(sum(map(bool, cells)) < len(names) for cells in rows):
                raise ValueError("its channels differ in rate, and need resampling to one")
        return text

    return Layout(delimiter, first, names, _rate_hz(head[at]), clean, aliases)


def _shimmer(head: list[str]) -> Layout | None:
    """Consensys writes the separator, the headings and the units. People delete two of them."""
    at = int("sep=" in head[0])
    match = re.match(r"\w*Timestamp\w*_CAL([\t,;])", "".join(head[at : at + 1]))
    if not match:
        return None
    headings, units = (split(line, match[1]) for line in head[at : at + 2])
    names = ["timestamp" if "Timestamp" in heading else heading for heading in headings]
    if units[0][:1].isdigit():
        return Layout(match[1], at + 1, names)
    return Layout(match[1], at + 2, _with_units(names, units))


def _physiobank(head: list[str]) -> Layout | None:
    """The CSV of `rdsamp -c -v`: headings, units and times are in single quotes."""
    if not re.match(r"'(Elapsed time|Time|Time and date|sample interval)',", head[0]):
        return None
    (clock, *names), (step, *units) = (split(line.replace("'", ""), ",") for line in head[:2])

    def clean(text: str) -> str:
        text = re.sub(r"\[(\S+) (\d\d)/(\d\d)/(\d{4})\]", r"\4-\3-\2 \1", text)
        return re.sub(r"['\[\]]", "", text)

    if clock == "sample interval":
        return Layout(",", 2, ["index", *_with_units(names, units)], _rate_hz(step), clean)
    if not step[:1].isalpha():
        return Layout(",", 1, ["time", *names], clean=clean)
    return Layout(",", 2, _with_units(["time", *names], [step, *units]), clean=clean)


def _opensignals(head: list[str]) -> Layout | None:
    """The names and the rate are JSON, in a comment."""
    if not head[0].startswith("# OpenSignals"):
        return None
    devices = list(json.loads(head[1].lstrip("#")).values())
    names = [str(name) for device in devices for name in device["column"]]
    first = next(n for n, line in enumerate([*head, ""]) if not line.startswith("#"))
    return Layout("\t", first, names, float(devices[0]["sampling rate"]))


def _serial_log(head: list[str]) -> Layout | None:
    """A sample on each line that has the commonest name, amid whatever else the firmware prints."""
    logged = [_logged_values(line[:200]) for line in head]
    counts = Counter(name for values in logged for name in values if name != "time")
    commonest, count = (counts.most_common(1) or [("", 0)])[0]
    if count <= max(sum(map(bool, head)) / 4, 1):
        return None
    # A name that only some lines have is no channel. A line that lacks a channel is garbled.
    counts = Counter(name for values in logged if commonest in values for name in values)
    names = [name for name in counts if counts[name] >= 0.98 * count - 1]

    def row(line: re.Match[str]) -> str:
        values = _logged_values(line[0])
        return "\t".join(values[name] for name in names) if values.keys() >= {*names} else "# text"

    first = next(n for n, values in enumerate(logged) if values.keys() >= {*names})
    return Layout("\t", first, names, clean=lambda text: re.sub(".+", row, text))


def _logged_values(line: str) -> dict[str, str]:
    """From `IR=49784 RED=40880`, `ir: 1, red: 2` or `IR[1]`, or bare numbers after a time stamp."""
    stamp = _STAMP.match(line)
    line = line[stamp.end() if stamp else 0 :]
    values = {"time": stamp[1]} if stamp else {}
    named, bare = _NAMED_VALUE.findall(line), _BARE_VALUE.findall(line)
    if stamp and not re.search("[A-Za-z]", line):
        return values | {str(number): value for number, value in enumerate(bare, 2)}
    if bare or COMMENT.match(line):
        return {}
    # The first of a name counts, as in `BPM=71, Avg BPM=70`.
    return values | dict(named) | dict(reversed(named))


def _with_units(names: list[str], units: list[str]) -> list[str]:
    pairs = zip(names, units + [""] * len(names), strict=False)
    return [f"{name} ({unit})" if re.fullmatch(r"[^*()]+", unit) else name for name, unit in pairs]


def _rate_hz(interval: str) -> float:
    """From text such as `0.01 s` or `10 msec/sample`."""
    number, unit = re.findall(r"(\d[\d.,eE+-]*) *([a-z]+)", interval.replace("µ", "u"))[0]
    if (unit_s := seconds_in(unit)) is None:
        raise ValueError(f"its interval is in {unit}")
    return round(1 / (float(number.replace(",", ".")) * unit_s), 4)
