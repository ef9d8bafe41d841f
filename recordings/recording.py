"""From the files that a user names to labelled beats."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from augpitn.core.arrays import Ints
from augpitn.core.beats import Beats
from augpitn.core.cuff import CuffReadings
from augpitn.core.errors import InputError
from augpitn.core.model import Model
from augpitn.core.sensor import Sensor
from augpitn.recordings import labels, raw
from augpitn.recordings.alignment import Pulses
from augpitn.recordings.beat_table import is_beat_table, join, read_beat_tables
from augpitn.recordings.folders import distinct_files
from augpitn.recordings.formats import read_table
from augpitn.recordings.pressure import target_columns
from augpitn.recordings.table import Table, names

_MOST_NAMED = 3


@dataclass(frozen=True)
class Recording:
    beats: Beats
    sensor: Sensor | None
    """Absent for a beat table."""
    segments: tuple[Ints, ...]
    """The ADC counts of each trial, at the sensor's rate. Empty for a beat table."""
    notes: tuple[str, ...]
    """What the user should know about how the files were read."""
    name: str = "the recording"
    summary: str = ""
    """One line that says what was taken as the pulse, the rate and the reference."""
    origin: pd.Timestamp | None = None
    """The date at which `beats.time_s` is zero, if the recording has dates."""

    def read_cuff(self, path: Path, notes: list[str] | None = None) -> CuffReadings:
        """Readings to calibrate with, on the beats' clock. Remarks are added to `notes`."""
        pulses = Pulses(self.beats, self.origin, self.name)
        return labels.read_cuff(Path(path), pulses, [] if notes is None else notes)

    def require_pulse(self) -> None:
        if not self.beats.usable.any():
            where = f" in {self.sensor.signal}" if self.sensor else ""
            raise InputError(
                f"{self.name} has no pulse{where} (no run of clean, regular beats): "
                "check the electrodes, --signal and --rate"
            )


def read_recording(
    paths: Sequence[Path],
    *,
    signal: str | None = None,
    rate_hz: float | None = None,
    reference: Path | Sequence[Path] | None = None,
    units_per_count: float | None = None,
    model: Model | None = None,
    labelled: bool = True,
) -> Recording:
    """Read beat tables or raw waveforms. Raw ones go through the model's detector, if given.

    Unless `labelled`, no time is spent on aligning reference pressures.
    """
    for option, value in (("--rate", rate_hz), ("--units-per-count", units_per_count)):
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"{option} is {value:g}: give a number above zero")
    if not paths:
        raise InputError("no recording was given: name a file")
    name = ", ".join(map(str, paths))
    notes: list[str] = []
    tables = [read_table(file, notes) for file in distinct_files(paths, notes)]
    given = [reference] if isinstance(reference, Path) else reference or []
    references = list({path.resolve(): path for path in given if labelled}.values())

    sensor, origin = None, None
    trials: raw.Trials = ()
    found: list[list[labels.Labels]] = [[] for _ in tables]
    if all(map(is_beat_table, tables)):
        parts, pulse = read_beat_tables(tables, notes), "a beat table"
        stated = [names([*columns.values()]) for columns in map(target_columns, tables) if columns]
    else:
        _require_waveforms(tables, model)
        sensor = model.sensor if model else None
        waveforms = raw.read_waveforms(tables, signal, rate_hz, sensor, notes)
        if sensor:
            trials = raw.match_sensor(waveforms, sensor, units_per_count, notes)
        else:
            sensor, trials = raw.design_sensor(waveforms, units_per_count, notes)
        pulse = _listed([f"{w.column.title} at {w.clock.rate_hz:g} Hz" for w in waveforms])
        origin, stated = waveforms[0].clock.origin, []
        parts, rows = raw.find_beats(waveforms, trials, sensor)
        if labelled and not references:
            found = [
                raw.own_labels(*file, notes) for file in zip(waveforms, parts, rows, strict=True)
            ]

    if references:
        parts, found = _reference_labels(parts, references, origin, name, notes)
    beats = join([labels.labelled(part, own) for part, own in zip(parts, found, strict=True)])
    sources = [each.source for own in found for each in own] or stated
    summary = f"Pulse: {pulse}." + (f" Reference: {_listed(sources)}." if labelled else "")
    return Recording(beats, sensor, trials, tuple(notes), name, summary, origin)


def _require_waveforms(tables: list[Table], model: Model | None) -> None:
    path = next(table.path for table in tables if not is_beat_table(table))
    if any(map(is_beat_table, tables)):
        raise InputError(f"{path} is a waveform among beat tables: give one kind only")
    if model is not None and model.sensor is None:
        raise InputError(
            f"{path} is a raw waveform, and the run was trained on a beat table, so it "
            "does not know how those beats were filtered and cut: give it a beat table, "
            "or train on a raw recording"
        )


def _reference_labels(
    parts: list[Beats], paths: list[Path], origin: pd.Timestamp | None, name: str, notes: list[str]
) -> tuple[list[Beats], list[list[labels.Labels]]]:
    """The beats on each clock, and their labels. Clocks that restart take a file each, in order."""
    shares = [[path] for path in paths]
    if len(parts) != len(paths) or Pulses(join(parts)).is_on_one_clock:
        parts, shares = [join(parts)], [paths]
    return parts, [
        [labels.labels_from(path, Pulses(part, origin, name), notes) for path in share]
        for part, share in zip(parts, shares, strict=True)
    ]


def _listed(items: list[str]) -> str:
    distinct = list(dict.fromkeys(items))
    more = f"; and {len(distinct) - _MOST_NAMED} more" if len(distinct) > _MOST_NAMED else ""
    return "; ".join(distinct[:_MOST_NAMED]) + more or "none"
