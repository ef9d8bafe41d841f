"""Sending a recording to a device, and lining up its reports with the host's beats."""

from functools import partial

import numpy as np

from augpitn.core.arrays import Ints, Mask
from augpitn.core.progress import Progress, quiet
from augpitn.export.link_constants import Message, Report
from augpitn.firmware_bridge.device import Device, reports
from augpitn.firmware_bridge.expected import Expected
from augpitn.firmware_bridge.protocol import WORD, message


class Stream:
    """Whatever has come back stays here, even if the link then fails."""

    def __init__(self, expected: Expected) -> None:
        self.expected = expected
        self.reports = np.zeros_like(expected.reports)
        self.compared: Mask = np.zeros(len(self.reports), bool)
        self.missing: Mask = np.zeros(len(self.reports), bool)
        """Beats of a finished request that the device did not find."""
        self.surplus = 0
        """Beats that only the device found."""
        self.wrong_cuffs = 0
        """Readings that the device took and the host refused, or the other way round."""
        self._replies = bytearray()

    def run(self, device: Device, progress: Progress = quiet) -> None:
        sent = [message(Message.BORROW)]
        device.transact(sent[0])
        done, total = 0, sum(len(request.content) for request in self.expected.requests)
        for request in self.expected.requests:
            size = len(request.content)
            on_replies = partial(self._advance, progress, done / total, size / total)
            self._replies, finished = bytearray(), False
            try:
                replies = device.transact(request.content, on_replies, after=sent)
                finished = True
            finally:
                self._place(reports(self._replies), request.beats, finished)
            if request.cuff is not None:
                self.wrong_cuffs += int.from_bytes(replies[:WORD], "little") != request.cuff
            sent.append(request.content)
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
        return np.asarray(self.compared & (self._differs.any(axis=1) | self.missing))

    @property
    def _differs(self) -> Mask:
        differs: Mask = self.reports != self.expected.reports
        differs[:, Report.TICKS] = False
        return differs

    def first_difference(self, device: Device) -> str | None:
        """The earliest stage at which the first mismatched beat goes wrong."""
        if not self.mismatched.any():
            if self.wrong_cuffs:
                return "a cuff reading, which only one of the two took"
            return "the detector finds beats that the host does not" if self.surplus else None
        beat = int(self.mismatched.argmax())
        differs = self._differs[beat]
        if self.missing[beat] or differs[: Report.OUTPUT_CRC].any():
            return f"beat {beat}, in the detector"
        fine = self.expected.fine_inputs[beat : beat + 1]
        case = [x[0] for x in device.export.pipeline.quantize_inputs(fine)[0]]
        if layer := device.first_wrong_layer(case):
            stage = layer
        elif differs[Report.FLAGS] and not differs[Report.OUTPUT_CRC]:
            stage = "its flags"
        elif differs[Report.OUTPUT_CRC]:
            both_ran = self.reports[beat, Report.SBP : Report.FLAGS].any() and fine.any()
            stage = "the input stage (scaling and context)" if both_ran else "its flags"
        elif differs[Report.SBP : Report.FLAGS].any():
            stage = "the conversion to mmHg, or the calibration"
        else:
            stage = "its interval"
        return f"beat {beat}, in {stage}"
