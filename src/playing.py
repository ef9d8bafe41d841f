"""A recording, as what an emulated sensor measures."""

import numpy as np

from augpitn.core.errors import InputError
from augpitn.core.sensor import Sensor
from augpitn.device_sim.playback import Playback
from augpitn.recordings import counts
from augpitn.recordings.beat_table import is_beat_table
from augpitn.recordings.folders import distinct_files
from augpitn.recordings.formats import read_table
from augpitn.recordings.raw import read_waveforms
from augpitn.source import Source

_LONGEST_GAP_S = 600


def playback_of(source: Source, sensor: Sensor | None, speed: float) -> Playback:
    """In the counts that a model with this sensor expects, or else that `train` would choose.

    Between trials an electrode is off, for as long as the recording's own gap, within reason.
    """
    tables = [read_table(file) for file in distinct_files(source.paths, [])]
    if table := next(filter(is_beat_table, tables), None):
        raise InputError(f"{table.path} is a beat table, and a sensor gives samples: play raw ones")
    waveforms = read_waveforms(tables, source.signal, source.rate_hz, sensor, [])
    first, parts, end_s = waveforms[0], [], None
    for waveform in waveforms:
        factor = counts.conversion(waveform, sensor.unit if sensor else first.column.unit)
        for trial in waveform.trials:
            start_s = float(waveform.clock.at(np.array([trial.first_row]))[0])
            if end_s is not None:
                gap_s = min(start_s - end_s, _LONGEST_GAP_S) if start_s > end_s else 1
                parts.append(np.full(max(round(gap_s * first.rate_hz), 1), np.nan))
            parts.append(trial.samples * factor)
            end_s = start_s + len(trial.samples) / first.rate_hz
    if not parts:
        raise InputError(f"{first.table.path} is too short to play: it has under a second")
    units_per_count = sensor.units_per_count if sensor else counts.default_units_per_count(first)
    return Playback.of(np.concatenate(parts), first.rate_hz, speed, units_per_count)
