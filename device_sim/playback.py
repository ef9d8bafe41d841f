"""What the emulated sensor measures: a recording, as the counts of its 20-bit converter."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from augpitn.core.arrays import Ints
from augpitn.core.errors import InputError
from augpitn.frontend.sensors.max30009 import SAMPLE_BITS

_FULL_SCALE = 1 << (SAMPLE_BITS - 1)
# This share of a recording may clip at each end, so that a spike does not coarsen all of it.
_CLIPPED = 0.001


@dataclass(frozen=True)
class Playback:
    counts: Ints
    lead_off: NDArray[np.bool_]
    rate_hz: float
    speed: float = 1.0
    """1 is real time. Above that the sensor waits for the firmware, so infinity is full speed."""
    units_per_count: float = 1.0
    loop: bool = False

    @classmethod
    def of(
        cls,
        samples: ArrayLike,
        rate_hz: float,
        speed: float = 1.0,
        units_per_count: float | None = None,
        loop: bool = False,
    ) -> "Playback":
        """A sample that is NaN plays as a lead that is off.

        Counts that do not fit the converter first lose their baseline, which the detector ignores.
        If they still do not, they are made ten times coarser until they do.
        """
        if not speed > 0:
            raise InputError("--speed must be above 0: 1 is real time, and inf is full speed")
        values = np.asarray(samples, np.float64)
        lead_off = ~np.isfinite(values)
        if lead_off.all():
            raise InputError("the recording to play has no samples")
        known = values[~lead_off]
        units_per_count, baseline = units_per_count or 1.0, 0.0
        if max(-known.min(), known.max() + units_per_count) > _FULL_SCALE * units_per_count:
            low, high = np.quantile(known, [_CLIPPED, 1 - _CLIPPED])
            while (high - low) / units_per_count >= 2 * _FULL_SCALE - 2:
                units_per_count *= 10
            baseline = np.rint((low + high) / 2 / units_per_count)
        counts = np.where(lead_off, 0, np.rint(values / units_per_count) - baseline)
        counts = counts.clip(-_FULL_SCALE, _FULL_SCALE - 1).astype(np.int32)
        return cls(counts, lead_off, rate_hz, speed, units_per_count, loop)

    def sample(self, indices: Ints, rate_hz: float) -> tuple[Ints, NDArray[np.bool_]]:
        """The counts of a sensor with that rate at these of its samples, and where a lead is off.

        Past the end, the wearer has taken the electrodes off.
        """
        # The firmware knows a rate only to the millihertz.
        step = 1.0 if abs(rate_hz - self.rate_hz) < 1e-3 else self.rate_hz / rate_hz
        positions = indices * step
        around = np.array([np.floor(positions), np.ceil(positions)], np.int64)
        before, after = self.counts.take(around, mode="wrap")
        lead_off: NDArray[np.bool_] = np.logical_or(*self.lead_off.take(around, mode="wrap"))
        if not self.loop:
            lead_off |= around[1] >= len(self.counts)
        counts = np.rint(before + (after - before) * (positions - around[0]))
        return counts.astype(np.int32), lead_off
