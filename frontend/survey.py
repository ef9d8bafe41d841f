"""A first look at a recording, before there is a detector for it: how large, and which way up."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from augpitn.core.arrays import Floats, Ints

_PASS_BAND_HZ = (0.5, 8.0)
_EXCERPT_S = 8.0
_MOST_EXCERPTS = 200
# The autocorrelation, a beat apart, above which an excerpt is taken to hold a pulse.
_PERIODIC = 0.5
# The share of samples at which a signal turns round, above which it is noisy.
_NOISY_REVERSALS = 0.1
# A coarse ADC holds a value for longer where the pulse is weak, so most excerpts are too strict.
_USUAL_HOLD = 0.9


@dataclass(frozen=True)
class Survey:
    """Medians over the excerpts that repeat themselves, or over all if none does."""

    is_periodic: bool
    level: float
    """The size of the baseline."""
    swing: float
    """Of the band-passed signal, from peak to peak."""
    asymmetry: float
    """Positive if the pulse points up, and near zero for a sine."""
    roughness: float
    """The mean change from one sample to the next."""
    step: float
    """The smallest change from one sample to the next."""
    still_s: float
    """The longest that the signal holds one value without being clipped."""


def survey(trials: Sequence[Floats | Ints], rate_hz: float, integrate: bool = False) -> Survey:
    """With `integrate`, the samples are the pulse's slope, as in dZ/dt."""
    excerpts = _excerpts(trials, rate_hz)
    if not len(excerpts):
        return Survey(False, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    pulse = _band_pass(excerpts.cumsum(axis=1) / rate_hz if integrate else excerpts, rate_hz)
    periodic = _periodicity(pulse, rate_hz) > _PERIODIC
    if periodic.any():
        excerpts, pulse = excerpts[periodic], pulse[periodic]
    changes = np.abs(np.diff(excerpts))
    # A pulse rises faster than it falls, and spends longer near its foot than near its peak.
    asymmetry = float(np.median(_skewness(np.diff(pulse)) + _skewness(pulse) / 2))
    upright = excerpts if asymmetry >= 0 else -excerpts
    return Survey(
        is_periodic=bool(periodic.any()),
        level=float(np.median(np.abs(excerpts.mean(axis=1)))),
        swing=float(np.median(np.ptp(pulse, axis=1))),
        asymmetry=asymmetry,
        roughness=float(np.median(changes.mean(axis=1))),
        step=float(np.median(changes.min(axis=1, where=changes > 0, initial=np.inf))),
        still_s=float(np.quantile([_longest_still(row) for row in upright], _USUAL_HOLD)) / rate_hz,
    )


def _excerpts(trials: Sequence[Floats | Ints], rate_hz: float) -> Floats:
    """Pieces of equal length, spread over the whole recording, in which the signal moves."""
    size = min(round(_EXCERPT_S * rate_hz), max(map(len, trials), default=0))
    if size < 2 * rate_hz:
        return np.empty((0, 0))
    pieces = [
        part[at : at + size] for part in trials for at in range(0, len(part) - size + 1, size)
    ]
    pieces = [piece for piece in pieces if piece.min() < piece.max()]
    return np.array(pieces[:: len(pieces) // _MOST_EXCERPTS + 1], float)


def _band_pass(excerpts: Floats, rate_hz: float) -> Floats:
    """With no phase shift, which would skew the pulse, and without the ends, which ring."""
    size = excerpts.shape[1]
    level = excerpts - np.linspace(excerpts[:, 0], excerpts[:, -1], size, axis=1)
    hz = np.fft.rfftfreq(2 * size, 1 / rate_hz)
    low, high = _PASS_BAND_HZ
    response = hz**6 / (hz**6 + low**6) / (1 + (hz / high) ** 6)
    mirrored = np.hstack([level, -level[:, ::-1]])
    return np.fft.irfft(np.fft.rfft(mirrored) * response)[:, size // 10 : size - size // 10]


def _periodicity(pulse: Floats, rate_hz: float) -> Floats:
    """The best correlation of each excerpt's slope with itself, 0.27 to 2.2 s later."""
    slope = np.diff(pulse)
    size = slope.shape[1]
    products = np.fft.irfft(np.abs(np.fft.rfft(slope, 2 * size)) ** 2)
    lags = np.arange(round(0.27 * rate_hz), min(round(2.2 * rate_hz), size // 2))
    best = (products[:, lags] * size / (size - lags)).max(axis=1)
    return np.asarray(best / np.maximum(products[:, 0], np.finfo(float).tiny))


def _longest_still(upright: Floats) -> int:
    """A hold at the top is clipping. So is one at the bottom, if noise would have broken it."""
    changes = np.diff(upright)
    is_smooth = np.mean(changes[1:] * changes[:-1] < 0) < _NOISY_REVERSALS
    starts = np.flatnonzero(np.diff(upright, prepend=np.nan) != 0)
    held = upright[starts]
    natural = (held < held.max()) & (is_smooth | (held > held.min()))
    return int(np.diff(starts, append=len(upright))[natural].max(initial=1))


def _skewness(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=1, keepdims=True)
    spread = np.maximum(centred.std(axis=1, keepdims=True), np.finfo(float).tiny)
    return np.asarray(((centred / spread) ** 2 * centred / spread).mean(axis=1))
