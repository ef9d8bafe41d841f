"""Heartbeats as arrays: what every recording becomes, and what every model reads."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from augpitn.core.arrays import Floats, Ints, Mask
from augpitn.core.flags import POOR_QUALITY

FEATURE_COUNT = 3
MAX_WINDOW = 256


@dataclass(frozen=True)
class Beats:
    """One row per heartbeat, in time order within each trial."""

    trial: Ints
    """Numbers the unbroken stretches of recording. Nothing carries over from one to the next."""
    values: Floats
    """The three physiological features, then the zero-padded waveform."""
    pressure_mmhg: Mapping[str, Floats]
    """Reference pressures by target name. NaN marks an unlabelled beat."""
    flags: Ints
    time_s: Floats | None = None
    """Each beat's foot, where the recording tells."""
    resolution: Floats | None = None
    """What one count is worth in each column of `values`, if the detector made them."""
    reading: Ints | None = None
    """Where cuff readings label several beats each: the number of the reading that labels a beat.

    Beats with one number are one observation. It is -1 for a beat with a label of its own, or none.
    """

    def __len__(self) -> int:
        return len(self.trial)

    @property
    def features(self) -> Floats:
        return self.values[:, :FEATURE_COUNT]

    @property
    def waveform(self) -> Floats:
        return self.values[:, FEATURE_COUNT:]

    @property
    def usable(self) -> Mask:
        """The beats whose signal is good enough to learn from."""
        return np.asarray(self.flags & int(POOR_QUALITY) == 0)

    @property
    def starts_trial(self) -> Mask:
        return np.asarray(np.diff(self.trial, prepend=self.trial[:1] - 1) != 0)

    def __getitem__(self, rows: Ints | Mask | slice) -> "Beats":
        return Beats(
            self.trial[rows],
            self.values[rows],
            {name: column[rows] for name, column in self.pressure_mmhg.items()},
            self.flags[rows],
            None if self.time_s is None else self.time_s[rows],
            self.resolution,
            None if self.reading is None else self.reading[rows],
        )
