"""Raw waveforms through the detector: samples, then ADC counts, then labelled beats."""

from dataclasses import replace

from augpitn.core.arrays import Floats, Ints
from augpitn.core.beats import Beats
from augpitn.core.sensor import Sensor
from augpitn.frontend.detector import detect, resolution, setting
from augpitn.frontend.detector_design import design, has_pulse
from augpitn.recordings import counts
from augpitn.recordings.alignment import Pulses
from augpitn.recordings.clock import seconds_between
from augpitn.recordings.folders import companion
from augpitn.recordings.labels import Labels, label, labels_from
from augpitn.recordings.reference import readings_beside
from augpitn.recordings.table import Table
from augpitn.recordings.waveform import Waveform, choose_signal, read_waveform, resampled

Trials = tuple[Ints, ...]


def read_waveforms(
    tables: list[Table],
    signal: str | None,
    rate_hz: float | None,
    known: Sensor | None,
    notes: list[str],
) -> list[Waveform]:
    """The pulse in each file, at the rate of the known sensor or else of the first file."""
    remembered = known.signal if known else None
    waveforms = [read_waveform(t, choose_signal(t, signal, remembered), rate_hz) for t in tables]
    common_hz = known.rate_hz if known else waveforms[0].clock.rate_hz
    converted = [resampled(waveform, common_hz) for waveform in waveforms]
    for before, after in zip(waveforms, converted, strict=True):
        name = before.table.path.name
        if len(before.trials) > 1:
            notes.append(f"{name}: its gaps divide it into {len(before.trials)} trials")
        if after is not before:
            notes.append(f"{name}: resampled from {before.clock.rate_hz:g} to {common_hz:g} Hz")
    return converted


def design_sensor(
    waveforms: list[Waveform], units_per_count: float | None, notes: list[str]
) -> tuple[Sensor, Trials]:
    """A sensor in the first file's units, and every trial in its ADC counts."""
    first = waveforms[0]
    units_per_count = units_per_count or counts.default_units_per_count(first)
    waveforms = [_scaled(w, counts.conversion(w, first.column.unit), notes) for w in waveforms]
    counts.check_alike(waveforms)
    trials = _digitised(waveforms, units_per_count)
    sensor = design(
        trials,
        first.rate_hz,
        signal=first.column.name,
        unit=first.column.unit,
        units_per_count=units_per_count,
        is_derivative=first.is_derivative,
    )
    if setting(sensor, "integrate"):
        notes.append(f"{first.column.name} is read as dZ/dt, and integrated")
    if len(waveforms) > 1 and has_pulse(sensor):
        for waveform in waveforms:
            counts.check_same_sensor(waveform, sensor)
    return sensor, trials


def match_sensor(
    waveforms: list[Waveform], sensor: Sensor, units_per_count: float | None, notes: list[str]
) -> Trials:
    """Every trial in a known sensor's ADC counts, each worth `units_per_count` in the files."""
    stated = units_per_count and sensor.units_per_count / units_per_count
    waveforms = [_scaled(w, stated or counts.conversion(w, sensor.unit), notes) for w in waveforms]
    for waveform in waveforms:
        counts.check_same_sensor(waveform, sensor)
    return _digitised(waveforms, sensor.units_per_count)


def _scaled(waveform: Waveform, factor: float, notes: list[str]) -> Waveform:
    if factor == 1:
        return waveform
    notes.append(f"{waveform.table.path.name}: multiplied by {factor:g} to match units")
    trials = tuple(replace(trial, samples=trial.samples * factor) for trial in waveform.trials)
    return replace(waveform, trials=trials)


def _digitised(waveforms: list[Waveform], units_per_count: float) -> Trials:
    for waveform in waveforms:
        counts.check_range(waveform, units_per_count)
    return tuple(counts.to_counts(part, units_per_count) for w in waveforms for part in w.samples)


def find_beats(
    waveforms: list[Waveform], trials: Trials, sensor: Sensor
) -> tuple[list[Beats], list[Floats]]:
    """The beats of each file, and the rows at which they begin."""
    found, scale = detect(trials, sensor), resolution(sensor)
    beats = Beats(found.trial, found.values * scale, {}, found.flags, None, scale)
    origin, first_trial, parts, rows = waveforms[0].clock.origin, 0, [], []
    for waveform in waveforms:
        trial = found.trial - first_trial
        own = (trial >= 0) & (trial < len(waveform.trials))
        rows.append(waveform.rows(trial[own], found.foot[own]))
        time_s = waveform.clock.at(rows[-1]) + seconds_between(origin, waveform.clock.origin)
        parts.append(replace(beats[own], time_s=time_s))
        first_trial += len(waveform.trials)
    return parts, rows


def own_labels(waveform: Waveform, beats: Beats, rows: Floats, notes: list[str]) -> list[Labels]:
    """From the pressures in the waveform's file, or in the file recorded with it."""
    table, clock = waveform.table, waveform.clock
    if path := companion(table.path):
        pulses = Pulses(replace(beats, time_s=clock.at(rows)), clock.origin, str(table.path))
        return [labels_from(path, pulses, notes, shares_clock=True)]
    readings = readings_beside(table, waveform.column, clock.rate_hz, notes)
    pulses = Pulses(replace(beats, time_s=rows / clock.rate_hz))
    return [label(pulses, readings, notes)] if readings else []
