"""What a device must report for a recording, worked out on the host."""

import zlib
from dataclasses import dataclass

import numpy as np

from augpitn.core.arrays import Floats, Ints
from augpitn.core.beats import FEATURE_COUNT
from augpitn.export.integer_model import Pipeline
from augpitn.firmware_bridge.protocol import Report
from augpitn.frontend.context import model_inputs, to_counts
from augpitn.frontend.detector import detect
from augpitn.recordings import Recording


@dataclass(frozen=True)
class Expected:
    """One row for each beat."""

    trial: Ints
    """Counted from 0, as the device is given them."""
    counts: Ints
    fine_inputs: Ints
    reports: Ints
    """Every word of `Report` but the time."""
    float_mmhg: Floats


def expect(pipeline: Pipeline, recording: Recording) -> Expected:
    model, beats = pipeline.model, recording.beats
    counts = to_counts(beats, model.context)
    fine, flags = model_inputs(beats, model.context)
    inference = pipeline(fine)

    reports = np.zeros((len(beats), len(Report)), np.int64)
    trial: Ints = np.cumsum(beats.starts_trial) - 1
    if recording.sensor:
        found = detect(recording.segments, recording.sensor)
        trial, reports[:, Report.FOOT] = found.trial, found.foot
        reports[:, Report.FEATURE_1 : Report.VALUES_CRC] = found.values[:, :FEATURE_COUNT]
        reports[:, Report.VALUES_CRC] = _crcs(found.values)
    reports[:, Report.OUTPUT_CRC] = _crcs(inference.outputs)
    reports[:, pressure_columns(pipeline)] = inference.pressures
    reports[:, Report.FLAGS] = flags | inference.flags
    return Expected(trial, counts, fine, reports.astype(np.int32), model.predict_mmhg(fine))


def pressure_columns(pipeline: Pipeline) -> list[int]:
    return [Report.SBP + slot for slot in pipeline.target_slots]


def _crcs(rows: Ints) -> list[int]:
    return [zlib.crc32(row.tobytes()) for row in rows]
