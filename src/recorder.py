"""Capturing a training recording from a board's sensor."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self, TextIO

import numpy as np

from augpitn.core.arrays import Floats
from augpitn.core.defaults import DEFAULT_BAUD
from augpitn.core.errors import DeviceError, InputError
from augpitn.core.schema import Schema
from augpitn.core.targets import TARGETS
from augpitn.firmware_bridge.connection import Connection
from augpitn.firmware_bridge.measurement import Beat, Gap, Measurement, Samples
from augpitn.live import Live, cuff_text, new_file, require_new


class Recorded(Schema):
    out: Path
    reference: Path | None
    """The cuff readings, if there were any."""
    rate_hz: float
    seconds: float
    samples: int
    gaps: int
    lost_samples: int
    """To overflow, to an electrode that was off, or to a reset."""
    cuff_readings: int


class Recorder(Live):
    """Writes ADC counts to `out`, and cuff readings beside it, as they come. It needs no model."""

    def __init__(
        self, port: str | None, out: str | os.PathLike[str], baud: int = DEFAULT_BAUD
    ) -> None:
        self.out = Path(out)
        require_new(self.out)
        if self.out.suffix.lower() != ".csv":
            raise InputError(f"{self.out} would hold CSV: end its name in .csv")
        self.reference = self.out.with_name(f"{self.out.stem}_reference.csv")
        require_new(self.reference)
        super().__init__(port, baud)
        self.cuff_readings = 0
        self._open = ExitStack()
        self._cuff_file: TextIO | None = None

    def run(
        self, seconds: float | None = None, on_update: Callable[[Self], None] | None = None
    ) -> Recorded:
        """Record until `seconds` on the sensor's clock, or until `stop`."""
        try:
            self._measure(False, seconds, on_update)
        except DeviceError as error:
            if not self.samples:
                raise
            raise DeviceError(
                f"{error} ({self.samples:,} samples are kept in {self.out})"
            ) from error
        return Recorded(
            out=self.out,
            reference=self.reference if self.cuff_readings else None,
            rate_hz=self.rate_hz,
            seconds=self.time_s,
            samples=self.samples,
            gaps=self.gaps,
            lost_samples=self.lost_samples,
            cuff_readings=self.cuff_readings,
        )

    @contextmanager
    def _files(self, connection: Connection) -> Iterator[None]:
        with self._open:
            self._file = self._open.enter_context(new_file(self.out))
            self._file.write("time_s,bioz\n")
            yield

    def _take(self, event: Samples | Gap | Beat) -> None:
        if isinstance(event, Samples):
            rows = enumerate(event.counts, event.first)
            self._file.write("".join(f"{n / self.rate_hz:.6f},{count}\n" for n, count in rows))

    def _after_poll(self, measurement: Measurement) -> None:
        self._file.flush()

    def _take_cuff(self, measurement: Measurement, pressure_mmhg: Floats) -> str:
        if self._cuff_file is None:
            self._cuff_file = self._open.enter_context(new_file(self.reference))
            print("time_s", *TARGETS, sep=",", file=self._cuff_file)
        cells = ("" if np.isnan(value) else f"{value:g}" for value in pressure_mmhg)
        print(f"{self.time_s:.3f}", *cells, sep=",", file=self._cuff_file, flush=True)
        self.cuff_readings += 1
        return f"{cuff_text(pressure_mmhg)} at {self.time_s:.0f} s is in {self.reference.name}."
