"""How good a few seconds of signal are, before any model exists."""

from dataclasses import dataclass

import numpy as np

from augpitn.core.arrays import Ints
from augpitn.frontend.detector import detect, resolution, setting
from augpitn.frontend.detector_design import design

_SHORTEST_S = 10
# The detector calls its first beats `settling`, which says nothing of the signal.
_SETTLING_BEATS = 4


@dataclass(frozen=True)
class SignalQuality:
    clean_share: float | None = None
    """Of the beats. None while there is too little signal to tell."""
    heart_rate_bpm: float | None = None
    """None if there is no pulse."""
    polarity: int = -1
    """Which way the pulse points. Impedance falls as the artery swells."""


def assess(counts: Ints, rate_hz: float) -> SignalQuality:
    """By the detector that `train` would design for these samples."""
    if not rate_hz or len(counts) < _SHORTEST_S * rate_hz:
        return SignalQuality()
    sensor = design([counts], rate_hz)
    found = detect([counts], sensor)
    clean = found.flags[_SETTLING_BEATS:] == 0
    if not clean.any():
        return SignalQuality(0.0)
    heart_rate_bpm = (found.values * resolution(sensor))[_SETTLING_BEATS:][clean, 2]
    polarity = int(np.sign(setting(sensor, "gain")))
    return SignalQuality(float(clean.mean()), float(np.median(heart_rate_bpm)), polarity)
