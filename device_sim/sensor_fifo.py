"""The emulated sensor's samples as time passes: from a playback into a FIFO, until it overflows."""

import math
import time

import numpy as np
from numpy.typing import NDArray

from augpitn.core.arrays import Ints
from augpitn.device_sim.faults import Faults
from augpitn.device_sim.playback import Playback
from augpitn.frontend.sensors.max30009 import FIFO_DEPTH

_FULL_SPEED = 1e9
# With a lead off there is no hurry, and full speed would flood a host that is left running.
_FASTEST_LEAD_OFF = 100.0


class SensorFifo:
    """One measurement, from its first sample. A full FIFO loses its oldest samples.

    A change of the leads, and an injected overflow, wait until the FIFO is empty. So the samples
    that they touch do not depend on how fast this computer runs the firmware.
    """

    def __init__(self, play: Playback | None, faults: Faults, rate_hz: float) -> None:
        self._play, self._faults, self.rate_hz = play, faults, rate_hz
        self.held: Ints = np.zeros(0, np.int32)
        self.converted = 0
        self.lost = 0
        """Since a sample was last read."""
        self.saw_lead_off = False
        """Since it was last cleared."""
        self._lead_off = False
        self._due, self._then = 0.0, time.monotonic()

    @property
    def samples_per_s(self) -> float:
        speed = self._play.speed if self._play else 1.0
        return self.rate_hz * min(speed, _FASTEST_LEAD_OFF if self._lead_off else _FULL_SPEED)

    def convert(self) -> int:
        """Add the samples that have come due, and return how many."""
        now, first = time.monotonic(), self.converted
        self._due, self._then = self._due + (now - self._then) * self.samples_per_s, now
        if first in self._faults.overflow_at and not len(self.held):
            self._push(*self._signal(FIFO_DEPTH + self._faults.overflow_samples))
            return self.converted - first

        hurried = self._play is not None and self._play.speed > 1
        room = FIFO_DEPTH - len(self.held) if hurried else math.inf
        stops = (*self._faults.overflow_at, self._faults.sensor_gone_at)
        ahead = (stop - first for stop in stops if stop is not None and stop >= first)
        if count := int(min(self._due, room, *ahead)):
            counts, lead_off = self._signal(count)
            state = self._lead_off if len(self.held) else lead_off[0]
            count = int(np.argmax(np.append(lead_off != state, True)))
            self._push(counts[:count], lead_off[:count])
        self._due = min(self._due - count, FIFO_DEPTH)
        return count

    def read(self, count: int) -> Ints:
        taken, self.held = self.held[:count], self.held[count:]
        if len(taken):
            self.lost = 0
        return taken

    def _signal(self, count: int) -> tuple[Ints, NDArray[np.bool_]]:
        indices = np.arange(self.converted, self.converted + count)
        if self._play is None:
            return np.zeros(count, np.int32), np.ones(count, bool)
        counts, lead_off = self._play.sample(indices, self.rate_hz)
        if (start := self._faults.lead_off_at) is not None:
            lead_off |= (start <= indices) & (indices < start + self._faults.lead_off_samples)
        return np.where(lead_off, 0, counts), lead_off

    def _push(self, counts: Ints, lead_off: NDArray[np.bool_]) -> None:
        if len(counts):
            self.converted += len(counts)
            self.lost += max(len(self.held) + len(counts) - FIFO_DEPTH, 0)
            self.held = np.concatenate([self.held, counts])[-FIFO_DEPTH:]
            self.saw_lead_off |= bool(lead_off.any())
            self._lead_off = bool(lead_off[-1])
