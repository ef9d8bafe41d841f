"""Sending a recording to a device, and lining up its reports with the host's beats."""

from functools import partial

import numpy as np

from augpitn.compiler.interpreter import trace
from augpitn.core.arrays import Ints, Mask
from augpitn.core.progress import Progress
from augpitn.firmware_bridge.device import Device, reports
from augpitn.firmware_bridge.expected import Expected
from augpitn.firmware_bridge.protocol import Report
from augpitn.recordings import Recording


class Stream:
    """Whatever has come back stays here, even if the link then fails."""

    def __init__(self, recording: Recording, expected: Expected) -> None:
        self._recording, self.expected = recording, expected
        self.reports = np.zeros_like(expected.reports)
        self.compared: Mask = np.zeros(len(self.reports), bool)
        self.missing: Mask = np.zeros(len(self.reports), bool)
        """Beats of a finished trial that the device did not find."""
        self.surplus = 0
        """Beats that only the device found."""
        self._replies = bytearray()

    def run(self, device: Device, progress: Progress) -> None:
        recording, trial = self._recording, self.expected.trial
        sizes = [len(segment) for segment in recording.segments] or np.bincount(trial).tolist()
        edges = np.searchsorted(trial, np.arange(len(sizes) + 1))
        done, total = 0, sum(sizes)
        for number, size in enumerate(sizes):
            rows = slice(edges[number], edges[number + 1])
            on_replies = partial(self._advance, progress, done / total, size / total)
            self._replies, finished = bytearray(), False
            try:
                if recording.segments:
                    device.push_samples(recording.segments[number], on_replies)
                else:
                    device.push_beats(
                        self.expected.counts[rows], recording.beats.flags[rows], on_replies
                    )
                finished = True
            finally:
                self._place(reports(self._replies), rows, finished)
            done += size

    def _advance(
        self, progress: Progress, start: float, share: float, replies: bytearray, fraction: float
    ) -> None:
        self._replies = replies
        progress("Streaming", start + share * fraction)

    def _place(self, received: Ints, rows: slice, finished: bool) -> None:
        end = min(rows.start + len(received), rows.stop)
        self.reports[rows.start : end] = received[: end - rows.start]
        self.compared[rows.start : rows.stop if finished else end] = True
        self.missing[end : rows.stop] = finished
        self.surplus += len(received) - (end - rows.start)

    @property
    def received(self) -> Mask:
        return self.compared & ~self.missing

    @property
    def mismatched(self) -> Mask:
        differs = (self.reports != self.expected.reports)[:, : Report.TICKS].any(axis=1)
        return np.asarray(self.compared & (differs | self.missing))

    def first_difference(self, device: Device) -> str | None:
        """The earliest stage at which the first mismatched beat goes wrong."""
        if not self.mismatched.any():
            return "the detector finds beats that the host does not" if self.surplus else None
        beat = int(self.mismatched.argmax())
        differs = self.reports[beat] != self.expected.reports[beat]
        if self.missing[beat] or differs[: Report.OUTPUT_CRC].any():
            return f"beat {beat}, in the detector"
        inputs, _ = device.export.pipeline.quantize_inputs(
            self.expected.fine_inputs[beat : beat + 1]
        )
        if layer := first_wrong_layer(device, inputs):
            return f"beat {beat}, in {layer}"
        if differs[Report.OUTPUT_CRC]:
            return f"beat {beat}, in the input stage (scaling and context)"
        return (
            f"beat {beat}, in its flags"
            if differs.argmax() == Report.FLAGS
            else f"beat {beat}, in the conversion to mmHg"
        )


def first_wrong_layer(device: Device, inputs: list[Ints]) -> str | None:
    """Run one case layer by layer on the device and on the integer reference."""
    network = device.export.pipeline.network
    expected, dumps = trace(network, inputs), device.dump_layers([x[0] for x in inputs])
    for i, (step, dump) in enumerate(zip(network.steps, dumps, strict=True)):
        if not np.array_equal(dump, expected[step.output][0]):
            return f"layer {i} ({step})"
    return None
