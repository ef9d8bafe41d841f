"""What `record` and `monitor` share: a board that measures, and a file that grows as it does."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from math import inf, nan
from pathlib import Path
from typing import Self, TextIO

import numpy as np

from augpitn.core.arrays import Floats
from augpitn.core.defaults import DEFAULT_BAUD
from augpitn.core.errors import InputError
from augpitn.endpoint import Endpoint
from augpitn.firmware_bridge.connection import Connection
from augpitn.firmware_bridge.measurement import Beat, Gap, Measurement, Samples
from augpitn.frontend.estimator_layout import CUFF_RANGE_MMHG

PULSE_S = 20
_LOWEST_MMHG, _HIGHEST_MMHG = CUFF_RANGE_MMHG


class Live(ABC):
    """`add_cuff` and `stop` may be called from any thread while `run` goes on."""

    def __init__(self, port: str | None, baud: int = DEFAULT_BAUD) -> None:
        self._endpoint = Endpoint.of(None, port, baud)
        self.port = self._endpoint.port
        self.time_s = self.rate_hz = 0.0
        """The sensor's clock, and its rate."""
        self.samples = self.lost_samples = self.gaps = 0
        self.lead_off = False
        self.pulse: deque[int] = deque()
        """The latest samples of the current trial."""
        self.notes: list[str] = []
        """What became of each cuff reading."""
        self._cuffs: deque[Floats] = deque()
        self._stopped = self._in_gap = False

    def add_cuff(self, sbp_mmhg: float, dbp_mmhg: float, map_mmhg: float | None = None) -> None:
        """A cuff reading that has just been taken."""
        mean = (sbp_mmhg + dbp_mmhg) / 2 if map_mmhg is None else map_mmhg
        if not _LOWEST_MMHG <= dbp_mmhg < mean < sbp_mmhg <= _HIGHEST_MMHG:
            raise InputError(
                "a cuff reading is systolic, then diastolic, then any mean between them, from "
                f"{_LOWEST_MMHG} to {_HIGHEST_MMHG} mmHg: type it as 120/80"
            )
        self._cuffs.append(np.array([sbp_mmhg, dbp_mmhg, nan if map_mmhg is None else map_mmhg]))

    def stop(self) -> None:
        self._stopped = True

    def _measure(
        self, estimating: bool, seconds: float | None, on_update: Callable[[Self], None] | None
    ) -> None:
        if seconds is not None and not seconds > 0:
            raise InputError(f"--seconds is {seconds:g}: give a number above zero")
        with self._endpoint.open(Connection) as connection:
            measurement = Measurement(connection, estimating)
            self.rate_hz = measurement.rate_hz
            self.pulse = deque(maxlen=round(PULSE_S * self.rate_hz))
            until_s = seconds or inf
            with self._files(connection), ExitStack() as at_end:
                if not estimating:  # A reading is written down even if the board has gone.
                    at_end.callback(self._take_cuffs, measurement)
                while not self._stopped and measurement.time_s <= until_s:
                    for event in measurement.poll(until_s):
                        self._count(event)
                        self._take(event)
                    self.time_s = min(measurement.time_s, until_s)
                    self._after_poll(measurement)
                    if on_update:
                        on_update(self)
                    self._take_cuffs(measurement)

    def _take_cuffs(self, measurement: Measurement) -> None:
        while self._cuffs:
            self.notes.append(self._take_cuff(measurement, self._cuffs.popleft()))

    def _count(self, event: Samples | Gap | Beat) -> None:
        if isinstance(event, Samples):
            self.samples += len(event.counts)
            self.pulse.extend(event.counts)
            self.lead_off = self._in_gap = False
        elif isinstance(event, Gap):
            self.gaps += not self._in_gap
            self.lost_samples += event.count
            self.pulse.clear()
            self.lead_off, self._in_gap = event.lead_off, True

    @abstractmethod
    def _files(self, connection: Connection) -> AbstractContextManager[object]:
        """Open the outputs. This comes once the sensor runs, so a failed start leaves none."""

    @abstractmethod
    def _take(self, event: Samples | Gap | Beat) -> None: ...

    @abstractmethod
    def _after_poll(self, measurement: Measurement) -> None: ...

    @abstractmethod
    def _take_cuff(self, measurement: Measurement, pressure_mmhg: Floats) -> str:
        """Returns a sentence for the user."""


def require_new(*paths: Path) -> None:
    """A measurement cannot be made again, so nothing is ever written over."""
    for path in paths:
        if path.exists() or path.is_symlink():
            raise InputError(f"{path} exists, and is never overwritten: choose another --out")


@contextmanager
def new_file(path: Path) -> Iterator[TextIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8", newline="") as file:
        yield file


def cuff_text(pressure_mmhg: Floats) -> str:
    return "/".join(f"{value:g}" for value in pressure_mmhg if not np.isnan(value))
