"""The delay from a beat in the reference to the same beat in the pulse."""

from dataclasses import dataclass

import numpy as np

from augpitn.core.arrays import Floats, Ints

BEAT_REACH_S = 0.15
"""How far from where the lag puts it a beat may be, and still be the same beat."""

_BIN_S = 0.02
_USUAL_LAG_S = 0.3
_MOST_PAIRS = 1500
# No foot is timed more finely than this.
_TIMING_S = 0.002
# A lag wins if its misfit is below the next one's by this much, and by more with few beats.
_CLEAR_MARGIN = 0.15


@dataclass(frozen=True)
class Series:
    """The beats of one signal."""

    time_s: Floats
    size: Floats
    """NaN for an artefact."""


def nearest(sorted_times: Floats, times: Floats) -> Ints:
    return np.searchsorted((sorted_times[1:] + sorted_times[:-1]) / 2, times)


def best_lags(pulse: Series, reference: Series, longest_s: float) -> list[float]:
    """The lags that fit about as well as any, with the one nearest a usual transit time first.

    A lag that is wrong by whole beats lines up nearly as many feet. But its delays wander with
    the heart rate, and the changes in length and size from one beat to the next do not agree.
    """
    start_s, end_s = reference.time_s[0] - longest_s, reference.time_s[-1] + longest_s
    is_sound = np.isfinite(pulse.size) & (start_s < pulse.time_s) & (pulse.time_s < end_s)
    firsts = np.flatnonzero(is_sound[:-1] & is_sound[1:])
    pairs = firsts[:: len(firsts) // _MOST_PAIRS + 1, None] + np.arange(2)
    paired = Series(pulse.time_s[pairs], pulse.size[pairs])
    guesses_s = _common_delays_s(paired.time_s[:, 0], reference.time_s, longest_s)
    if not len(guesses_s):
        return []
    lags_s, misfits, counts = np.transpose([_fit(paired, reference, lag_s) for lag_s in guesses_s])
    misfits[counts < counts.max() / 2] = np.inf
    margin = _CLEAR_MARGIN + 1 / np.sqrt(max(counts.max(), 1))
    return sorted(lags_s[misfits <= misfits.min() + margin], key=lambda s: abs(s - _USUAL_LAG_S))


def _common_delays_s(beat_s: Floats, reading_s: Floats, longest_s: float) -> Floats:
    """The peaks in a histogram of the delays from every reading to every beat near it."""
    from scipy.signal import find_peaks

    bounds = np.searchsorted(reading_s, [beat_s - longest_s, beat_s + longest_s]).T
    delays_s = [at_s - reading_s[a:b] for at_s, (a, b) in zip(beat_s, bounds, strict=True)]
    edges_s = np.arange(-longest_s, longest_s, _BIN_S)
    reach = round(BEAT_REACH_S / _BIN_S)
    counts = np.histogram(np.concatenate([[], *delays_s]), edges_s)[0]
    smooth = np.convolve(counts, np.hanning(2 * reach + 1), "same")
    return np.asarray(edges_s[find_peaks(smooth, distance=2 * reach)[0]] + _BIN_S / 2)


def _fit(pairs: Series, reference: Series, guess_s: float) -> tuple[float, float, int]:
    """The lag near a guess, its misfit as a negative log-likelihood, and the pairs compared."""
    partners = nearest(reference.time_s, pairs.time_s - guess_s)
    delays_s = pairs.time_s - reference.time_s[partners]
    covered = (np.abs(delays_s - guess_s) < 0.6 * np.diff(pairs.time_s)).all(axis=1)
    if not covered.any():
        return guess_s, np.inf, 0
    delays_s = delays_s[covered]
    lag_s = float(np.median(delays_s))
    wander_s = np.minimum(np.abs(delays_s - lag_s), BEAT_REACH_S).mean()
    jitter_s = np.minimum(np.abs(np.diff(delays_s)), BEAT_REACH_S / 2).mean()
    growth = np.diff(pairs.size[covered]) * np.diff(reference.size[partners[covered]])
    # The correlation of two normal variables, from how often their signs agree.
    agreement = max(np.sin(np.pi / 2 * np.sign(np.nan_to_num(growth)).mean()), 0)
    misfit = np.log((wander_s + _TIMING_S) * (jitter_s + _TIMING_S) * np.sqrt(1.01 - agreement**2))
    return lag_s, float(misfit), len(delays_s)
