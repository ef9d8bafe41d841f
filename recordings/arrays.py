"""The channels in a nest of mappings, records and matrices, as JSON, NumPy and MATLAB hold them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from augpitn.recordings.cells import ColumnBuilder
from augpitn.recordings.clock import TIME_KEY
from augpitn.recordings.table import MAX_COLUMNS, Column, Table, are_alike, names, split_name

# A bare `frequency` is left out: in bioimpedance it is the excitation's.
_RATE_KEY = r"(?:fs|sr|srate|sfreq|sampl(?:e|ing)(?:rate|freq|frequency))(?:hz)?"
_SETTINGS_KEY = r"meta(data)?|header|info|settings|config(uration)?|param(eter)?s|device"
_NAMELESS_KEY = r"data|values?|samples|signal|v|y"
# An array this many times shorter than the longest holds settings or events, and is no channel.
_MOST_LENGTH_RATIO = 20


def table_of(path: Path, content: Any) -> Table:
    """Raises `ValueError` for content that is no recording."""
    leaves = list(islice(_leaves("", content, None), MAX_COLUMNS + 1))
    _check_count(len(leaves))
    arrays = [ColumnBuilder(name or "1").add(pd.Series(a)).build(hz) for name, a, hz in leaves]
    longest = max(arrays, key=lambda array: len(array.numbers), default=Column("", np.empty(0)))
    least = len(longest.numbers) / _MOST_LENGTH_RATIO
    short = [a for a in arrays if len(a.numbers) < least and a.rate_hz in (None, longest.rate_hz)]
    channels = [array for array in arrays if array not in short]
    notes = (f"{path.name}: left out the short arrays {names(short)}",) if short else ()
    return Table(path, tuple(_in_step(channel, channels) for channel in channels), notes=notes)


def _in_step(channel: Column, channels: list[Column]) -> Column:
    """With as many samples as there are times, and no rate that may be another channel's."""
    count = len(channel.numbers)
    if any(c.rate_hz == channel.rate_hz and not are_alike(c, channel) for c in channels):
        channel = replace(channel, rate_hz=None)
    for time in channels:
        if re.fullmatch(TIME_KEY, time.key) and are_alike(time, channel):
            missing = np.full(max(len(time.numbers) - count, 0), np.nan)
            return replace(
                channel, numbers=np.append(channel.numbers[: len(time.numbers)], missing)
            )
    return channel


def _leaves(name: str, content: Any, hz: float | None) -> Iterator[tuple[str, Any, float | None]]:
    """Each vector with its name, and the rate that is stated nearest to it."""
    if isinstance(content, list) and content and isinstance(content[0], dict):
        _check_count(len(set().union(*content)))
        title = next((key for key in ("name", "label") if key in content[0]), None)
        if title and any(isinstance(value, list) for value in content[0].values()):
            content = {channel[title]: channel for channel in content}
        else:
            content = dict(pd.DataFrame(content).items())
    elif isinstance(content, Mapping) and np.isscalar(content.get("0", ())):
        content = list(content.values())  # As pandas writes a column.
    if isinstance(content, Mapping):
        _check_count(len(content))
        numbers = dict(_settings(content))
        hz = _rate_hz(numbers, "") or hz
        for key, value in content.items():
            own = split_name(str(key))[0]
            is_nameless = name and re.fullmatch(_NAMELESS_KEY, own)
            if not np.isscalar(value):
                own_hz = _rate_hz(numbers, own) or hz
                yield from _leaves(name if is_nameless else str(key), value, own_hz)
        return
    array = np.squeeze(np.asarray(content))
    if np.iscomplexobj(array):
        raise ValueError(f"{name or 'it'} is complex, and a pulse is its real part or magnitude")
    if array.dtype.names:
        yield from ((field, array[field], hz) for field in array.dtype.names)
    elif array.ndim == 1 and array.size:
        yield name, array, hz
    elif array.ndim == 2:
        # There are always more samples than channels, whichever way the matrix lies.
        channels = array.T if len(array) > array.shape[1] else array
        yield from ((f"{name}{n}", channel, hz) for n, channel in enumerate(channels, 1))


def _settings(content: Mapping[Any, Any]) -> Iterator[tuple[str, float]]:
    """The single numbers that may be rates, with those in a mapping of settings."""
    for key, value in content.items():
        name = split_name(str(key))[0]
        if isinstance(value, Mapping):
            if re.fullmatch(_SETTINGS_KEY, name):
                yield from _settings(value)
            elif re.fullmatch(_RATE_KEY, name):
                yield from _settings({f"fs_{channel}": hz for channel, hz in value.items()})
        elif re.search(f"{_RATE_KEY}|rate", name) and np.size(value) == 1:
            yield name, float(pd.to_numeric(np.ravel(value), errors="coerce")[0])


def _rate_hz(numbers: dict[str, float], channel: str) -> float | None:
    """The value of `fs`, or for one channel of `fs_abp` or `abp_fs`."""
    for key in (_RATE_KEY, "rate(hz)?"):
        pattern = f"{key}{channel}|{channel}{key}"
        rates = {hz for name, hz in numbers.items() if re.fullmatch(pattern, name) and hz > 0}
        if len(rates) > 1:
            raise ValueError(f"it states the rates {min(rates):g} and {max(rates):g} Hz")
        if rates:
            return rates.pop()
    return None


def _check_count(count: int) -> None:
    if count > MAX_COLUMNS:
        raise ValueError(f"it has more than {MAX_COLUMNS:,} names, and not one array a channel")
