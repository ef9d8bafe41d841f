"""The delay from a beat in the reference to the same beat in the pulse."""

from dataclasses import dataclass

import numpy as np

from augpitn.core.arrays import Floats, Ints
from augpitn.core.errors import InputError
from augpitn.recordings.alignment import Pulses
from augpitn.recordings.reference import Readings

BEAT_REACH_S = 0.15
"""How far from where the lag puts it a beat may be, and still be the same beat."""

_BIN_S = 0.02
_USUAL_LAG_S = 0.3
_MOST_PAIRS = 1500
# No foot is timed more finely than this.
_TIMING_S = 0.002
# A lag wins if its misfit is below the next one's by this much, and by more with few beats.
_CLEAR_MARGIN = 0.15
# Bedside monitors delay their optical pulse by as much as a second. Two clocks differ by more.
_LONGEST_LAG_S, _LONGEST_OFFSET_S = 2.0, 60.0
_FEWEST_TO_JUDGE, _FEWEST_TO_SET_A_CLOCK = 20, 80
_LEAST_MATCHED = 0.8
# Two lags whose labels differ by less than this are as good as each other.
_HARMLESS_MMHG = 1.0


@dataclass(frozen=True)
class Series:
    """The beats of one signal."""

    time_s: Floats
    size: Floats
    """NaN for an artefact."""


def nearest(sorted_times: Floats, times: Floats) -> Ints:
    return np.searchsorted((sorted_times[1:] + sorted_times[:-1]) / 2, times)


def find_lag_s(pulses: Pulses, readings: Readings, period_s: float, reach_s: float) -> float:
    """How long after its pressure each beat arrives. It is never a guess between unlike labels."""
    usable, reading_s = pulses.beats.usable, readings.time
    pulse = Series(pulses.time_s, np.where(usable, pulses.beats.features[:, 0], np.nan))
    sbp, dbp = (readings.pressure_mmhg.get(t, np.zeros(len(reading_s))) for t in ("sbp", "dbp"))
    reference = Series(reading_s, sbp - dbp)
    is_trusted = readings.shares_clock and usable.sum() < 2 * _FEWEST_TO_SET_A_CLOCK
    longest_s = _LONGEST_LAG_S if is_trusted else _LONGEST_OFFSET_S
    lag_s, *rivals_s = _best_lags(pulse, reference, longest_s) or [0.0]
    clean_s, sound_s = pulses.time_s[usable], reading_s[np.isfinite(reference.size)]
    if not len(sound_s):
        return lag_s
    distance_s = np.abs(clean_s - lag_s - sound_s[nearest(sound_s, clean_s - lag_s)])
    covered = distance_s < period_s / 2
    is_offset = abs(lag_s) > _LONGEST_LAG_S
    advice = "check that both are from one session, and time them by the same clock"
    if is_offset and covered.sum() < _FEWEST_TO_SET_A_CLOCK:
        raise InputError(
            f"{readings.path}: its beats line up with the pulse's best {lag_s:.1f} s away, "
            f"and are too few to be sure: {advice}"
        )
    if covered.sum() < _FEWEST_TO_JUDGE:
        return lag_s
    if (share := np.mean(distance_s[covered] <= reach_s)) < _LEAST_MATCHED:
        raise InputError(
            f"{readings.path}: only {share:.0%} of its pressure beats line up with the pulse's: "
            f"{advice}"
        )
    if readings.shares_clock and not is_offset:
        return lag_s
    values = next(iter(readings.pressure_mmhg.values()))
    chosen, *others = (values[nearest(reading_s, clean_s[covered] - s)] for s in (lag_s, *rivals_s))
    for rival_s, other in zip(rivals_s, others, strict=True):
        if np.mean(np.abs(other - chosen) > _HARMLESS_MMHG) > 0.25:
            raise InputError(
                f"{readings.path}: its beats line up with the pulse's as well at a lag of "
                f"{rival_s:.2f} s as at {lag_s:.2f} s: {advice}"
            )
    return lag_s


def _best_lags(pulse: Series, reference: Series, longest_s: float) -> list[float]:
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
