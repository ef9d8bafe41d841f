"""Watching a board measure pressure. Every number is the device's own."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Self

from augpitn.core.arrays import Floats
from augpitn.core.defaults import DEFAULT_BAUD
from augpitn.core.flags import POOR_QUALITY, flag_names
from augpitn.core.schema import Schema
from augpitn.core.targets import PER_MMHG, Target
from augpitn.export.link_constants import Report
from augpitn.firmware_bridge.connection import Connection
from augpitn.firmware_bridge.measurement import Beat, Gap, Measurement, Reading, Samples
from augpitn.frontend.estimator_layout import Cuff
from augpitn.live import Live, cuff_text, new_file, require_new

TREND_S, _TREND_POINTS = 5, 240


class Monitored(Schema):
    out: Path | None
    identity: str
    seconds: float
    beats: int
    flagged_beats: int
    gaps: int
    lost_samples: int
    calibrations: int


class Monitor(Live):
    """Writes each beat to `out`, if there is one, in the columns of `predict`."""

    def __init__(
        self, port: str | None, out: str | os.PathLike[str] | None = None, baud: int = DEFAULT_BAUD
    ) -> None:
        self.out = None if out is None else Path(out)
        if self.out:
            require_new(self.out)
        super().__init__(port, baud)
        self.identity = ""
        self.targets: list[Target] = []
        self.beat: Beat | None = None
        self.reading: Reading | None = None
        """The latest of each."""
        self.trend: deque[Reading] = deque(maxlen=_TREND_POINTS)
        """A reading for every `TREND_S`."""
        self.beats = self.flagged_beats = self.calibrations = 0
        self._trend_due_s = 0.0

    def run(
        self, seconds: float | None = None, on_update: Callable[[Self], None] | None = None
    ) -> Monitored:
        """Measure until `seconds` on the sensor's clock, or until `stop`."""
        self._measure(True, seconds, on_update)
        return Monitored(
            out=self.out,
            identity=self.identity,
            seconds=self.time_s,
            beats=self.beats,
            flagged_beats=self.flagged_beats,
            gaps=self.gaps,
            lost_samples=self.lost_samples,
            calibrations=self.calibrations,
        )

    @contextmanager
    def _files(self, connection: Connection) -> Iterator[None]:
        self.identity = connection.greeting.identity or ""
        self.targets = [target for target in Target if connection.greeting.targets >> target & 1]
        names = [target.name.lower() for target in self.targets]
        bounds = (f"{name}_{end}" for name in names for end in ("low", "high"))
        with new_file(self.out) if self.out else nullcontext() as self._file:
            self._write("beat", *names, "flags", "time_s", *bounds)
            yield

    def _write(self, *cells: object) -> None:
        if self._file:
            print(*cells, sep=",", file=self._file, flush=True)

    def _take(self, event: Samples | Gap | Beat) -> None:
        if not isinstance(event, Beat):
            return
        flags = int(event.report[Report.FLAGS])

        def cell(word: int) -> str:
            return "" if flags & POOR_QUALITY else f"{event.report[word] / PER_MMHG:.3f}"

        self._write(
            self.beats,
            *(cell(Report.SBP + target) for target in self.targets),
            flag_names(flags),
            f"{event.time_s:.3f}",
            *(cell(end + t) for t in self.targets for end in (Report.SBP_LOW, Report.SBP_HIGH)),
        )
        self.beat = event
        self.beats += 1
        self.flagged_beats += flags != 0

    def _after_poll(self, measurement: Measurement) -> None:
        self.reading = measurement.reading()
        while self.reading and self.time_s >= self._trend_due_s:
            self.trend.append(self.reading)
            self._trend_due_s += TREND_S

    def _take_cuff(self, measurement: Measurement, pressure_mmhg: Floats) -> str:
        outcome, is_saved = measurement.calibrate(pressure_mmhg)
        reading = f"{cuff_text(pressure_mmhg)} at {self.time_s:.0f} s"
        if outcome != Cuff.ACCEPTED:
            return f"{reading} was not taken: {outcome.explanation}."
        self.calibrations += 1
        saved = "and is saved on the device" if is_saved else "but the device could not save it"
        return f"{reading} is the calibration now, {saved}."
