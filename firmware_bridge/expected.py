"""What a device is sent for a recording, and what it must report, worked out on the host."""

import zlib
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from augpitn.core.arrays import Floats, Ints
from augpitn.core.beats import FEATURE_COUNT
from augpitn.core.cuff import CuffReadings
from augpitn.core.sensor import Sensor
from augpitn.export.integer_model import Pipeline
from augpitn.export.link_constants import Message, Report
from augpitn.firmware_bridge.device import beat_messages, sample_messages
from augpitn.firmware_bridge.protocol import message, words
from augpitn.frontend.context import to_counts
from augpitn.frontend.detector import detect
from augpitn.frontend.estimator import estimate, schedule
from augpitn.frontend.estimator_layout import Cuff
from augpitn.recordings import Recording


@dataclass(frozen=True)
class Request:
    content: bytes
    beats: slice
    """Those that the device must report in answer."""
    cuff: Cuff | None = None
    """For a cuff reading, what must become of it."""


@dataclass(frozen=True)
class Expected:
    """The arrays have a row for each beat."""

    requests: tuple[Request, ...]
    trial: Ints
    """Counted from 0, as the device is given them."""
    fine_inputs: Ints
    reports: Ints
    """Every word of `Report` but the time."""
    float_mmhg: Floats


def expect(
    pipeline: Pipeline, recording: Recording, readings: CuffReadings | None = None
) -> Expected:
    model, beats = pipeline.model, recording.beats
    integer = estimate(beats, model, pipeline.pressures, readings)
    reports = np.zeros((len(beats), len(Report)), np.int64)
    trial: Ints = np.cumsum(beats.starts_trial) - 1
    if recording.sensor:
        found = detect(recording.segments, recording.sensor)
        trial, reports[:, Report.FOOT] = found.trial, found.foot
        reports[:, Report.FEATURE_1 : Report.VALUES_CRC] = found.values[:, :FEATURE_COUNT]
        reports[:, Report.VALUES_CRC] = _crcs(found.values)
    if beats.usable.any():
        outputs = pipeline(integer.inputs[beats.usable]).outputs
        reports[beats.usable, Report.OUTPUT_CRC] = _crcs(outputs)
    reports[:, Report.SBP : Report.FLAGS] = integer.records["pressure"]
    reports[:, Report.SBP_LOW : Report.SBP_HIGH] = integer.records["low"]
    reports[:, Report.SBP_HIGH :] = integer.records["high"]
    reports[:, Report.FLAGS] = integer.flags

    cuffs = [
        (int(before), Request(message(Message.CUFF, words(cuff)), slice(0, 0), outcome))
        for before, cuff, is_handed, outcome in zip(
            *schedule(beats, readings), integer.cuffs, strict=True
        )
        if is_handed
    ]
    requests = tuple(_requests(recording, to_counts(beats, model.context), trial, cuffs))
    exact = estimate(beats, model, None, readings).mmhg()
    return Expected(requests, trial, integer.inputs, reports.astype(np.int32), exact)


def _requests(
    recording: Recording, counts: Ints, trial: Ints, cuffs: Sequence[tuple[int, Request]]
) -> Iterator[Request]:
    """Each trial after a gap. A cuff reading goes straight after the last beat before it."""
    trials = len(recording.segments) or len(np.unique(trial))
    edges = np.searchsorted(trial, np.arange(trials + 1)).tolist()
    for number, (first, end) in enumerate(pairwise(edges)):
        lead, row, sample = message(Message.GAP), first, 0
        own = [(before, cuff) for before, cuff in cuffs if first < before <= end]
        for before, cuff in (*own, (end, None)):
            rows = slice(row, before)
            if recording.sensor:
                samples = recording.segments[number]
                stop = _confirming(samples, recording.sensor, before - first) if cuff else None
                yield Request(lead + sample_messages(samples[sample:stop]), rows)
                sample = stop or 0
            else:
                yield Request(lead + beat_messages(counts[rows], recording.beats.flags[rows]), rows)
            if cuff:
                yield cuff
            lead, row = b"", before


def _confirming(samples: Ints, sensor: Sensor, beats: int) -> int:
    """How many of the samples it takes for the detector to give that many beats."""
    return bisect_left(
        range(len(samples) + 1), beats, key=lambda n: len(detect([samples[:n]], sensor).foot)
    )


def _crcs(rows: Ints) -> list[int]:
    return [zlib.crc32(row.tobytes()) for row in rows]
