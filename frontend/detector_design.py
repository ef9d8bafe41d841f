"""Fits the detector to a recording: filter, polarity, scale, window and the size of a pulse."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from augpitn.core.arrays import Floats, Ints
from augpitn.core.sensor import Sensor
from augpitn.frontend.detector import (
    COEFFICIENT_BITS,
    COUNTS_PER_BPM,
    FASTEST_TICK_HZ,
    GUARD_BITS,
    LONGEST_WINDOW,
    TICK,
    WAVEFORM_RATE_HZ,
    detect,
    pulse_per_count,
    sensor_gain,
    setting,
)
from augpitn.frontend.survey import Survey, survey


@dataclass(frozen=True)
class _Filter:
    low_hz: float
    high_hz: float
    integrate: bool = False


# The first is kept if it leaves most beats clean, so that most recordings are filtered alike.
_FILTERS = (
    _Filter(0.5, 8.0),
    _Filter(0.3, 4.0),  # for noise on a slow, broad pulse, which a higher corner makes ring
    _Filter(0.5, 4.0),  # for noise with breathing
    _Filter(1.0, 8.0),  # for breathing several times the size of the pulse
)
_LAST_RESORT = _Filter(0.15, 2.5)  # It leaves little of a beat's shape.
_INTEGRATING = _Filter(0.8, 8.0, integrate=True)  # The integral of dZ/dt swells with breathing.
_ENOUGH_CLEAN, _TOO_FEW_CLEAN = 0.8, 0.6
_CLEARLY_MORE_CLEAN = 0.15

# A typical pulse gets 2048 to 4096 counts of an int16, which leaves room for breathing and motion.
_PULSE_COUNTS = 4096
_SHORTEST_WINDOW = 32
_WINDOW_MARGIN = 1.25
# Clean beats on end that show that there is a pulse. Noise does not get this far.
_PROOF_OF_PULSE = 6
# The filter leaves less than this share of a hum, so a smaller "pulse" may be its alias.
_HUM_LEAKAGE = 0.06
# A dicrotic wave follows its beat's upstroke within this time, and this share of the beat.
_DICROTIC_S, _DICROTIC_SHARE = 0.42, 0.75
# How much lower than its beat it must be, in sixteenths: as a rule, and if it is known to be tall.
_PLAIN_DROP, _SLIGHT_DROP = 6, 1
_NO_LIMIT = int(np.iinfo(np.int32).max)


def design(
    trials: Sequence[Ints],
    rate_hz: float,
    *,
    signal: str = "signal",
    unit: str = "",
    units_per_count: float = 1.0,
    polarity: int | None = None,
    is_derivative: bool = False,
) -> Sensor:
    """A sensor for these ADC counts. If they hold no pulse, it flags every beat."""
    blank = Sensor(
        signal=signal, rate_hz=rate_hz, units_per_count=units_per_count, unit=unit, detector={}
    )
    found = survey(trials, rate_hz, is_derivative)
    best, best_share = _attempt(
        trials, blank, _INTEGRATING if is_derivative else _FILTERS[0], found, polarity
    )
    for band in () if is_derivative else (*_FILTERS[1:], _LAST_RESORT):
        if best_share >= (_TOO_FEW_CLEAN if band is _LAST_RESORT else _ENOUGH_CLEAN):
            break
        sensor, share = _attempt(trials, blank, band, found, polarity)
        if share > best_share + _CLEARLY_MORE_CLEAN:
            best, best_share = sensor, share
    return best


def has_pulse(sensor: Sensor) -> bool:
    """Whether the recording that it was designed from had one."""
    return sensor.detector["min_amplitude"] != _NO_LIMIT


def _attempt(
    trials: Sequence[Ints], blank: Sensor, band: _Filter, found: Survey, polarity: int | None
) -> tuple[Sensor, float]:
    """The sensor with one filter, and the share of its beats that are clean."""
    polarity = polarity or (1 if found.asymmetry >= 0 else -1)
    draft = _with(blank, **_draft(blank.rate_hz, band, found, polarity))
    draft = _without_dicrotic_waves(trials, draft)
    beats = detect(trials, draft)
    leakage = _HUM_LEAKAGE * found.roughness * sensor_gain(draft)
    clean = (beats.flags == 0) & (beats.values[:, 0] > leakage)
    is_proven = bytes([True]) * _PROOF_OF_PULSE in clean.tobytes()
    limits = _limits(beats.values[clean], leakage) if is_proven else {"min_amplitude": _NO_LIMIT}
    return _with(draft, **limits), float(clean.mean()) if is_proven else 0.0


def _without_dicrotic_waves(trials: Sequence[Ints], draft: Sensor) -> Sensor:
    """Finds out how tall the dicrotic wave is, and how soon after its beat it comes."""
    lengths_s, clean_s = _lengths_s(trials, draft)
    if len(lengths_s) and np.mean(lengths_s < _DICROTIC_S) > 0.1:
        # Dropping each beat that is a little lower than the last wrecks a fast rhythm. If it
        # leaves a slower one that is as steady, those were not beats.
        strict = _with(draft, dicrotic_drop=_SLIGHT_DROP)
        fewer_s, strict_clean_s = _lengths_s(trials, strict)
        if len(fewer_s) < 0.9 * len(lengths_s) and strict_clean_s.sum() > 0.85 * clean_s.sum():
            draft, clean_s = strict, strict_clean_s
    if not len(clean_s):
        return draft
    latest_s = min(_DICROTIC_S, _DICROTIC_SHARE * float(np.median(clean_s)))
    return _with(draft, dicrotic_time=round(latest_s * setting(draft, "second")))


def _lengths_s(trials: Sequence[Ints], sensor: Sensor) -> tuple[Floats, Floats]:
    """Of every beat, and of the clean ones."""
    beats = detect(trials, sensor)
    lengths_s = 60 * COUNTS_PER_BPM / beats.values[:, 2]
    return lengths_s, lengths_s[beats.flags == 0]


def _with(sensor: Sensor, **settings: int | tuple[int, ...]) -> Sensor:
    return sensor.model_copy(update={"detector": sensor.detector | settings})


def _draft(
    rate_hz: float, band: _Filter, found: Survey, polarity: int
) -> dict[str, int | tuple[int, ...]]:
    """The fields of `augpitn_detector_config`, open to a pulse of any size."""
    decimation = math.ceil(rate_hz / FASTEST_TICK_HZ)
    tick_hz = rate_hz / decimation
    swing = max(found.swing * (tick_hz if band.integrate else 1), 1)
    exponent = math.floor(math.log2(_PULSE_COUNTS / swing / pulse_per_count(decimation, 0, 1)))
    shift, gain = min(max(-exponent, 0), 31), polarity * 2 ** max(exponent, 0)
    adc_step = min(found.step * pulse_per_count(decimation, shift, gain), _PULSE_COUNTS)
    # The group delays of the decimator and the low-pass, and the sample that ends the tick.
    delay = 1.5 * (decimation - 1) + rate_hz * math.sqrt(2) / (2 * math.pi * band.high_hz) + 1
    return {
        "decimation": decimation,
        "integrate": int(band.integrate),
        "shift": shift,
        "gain": gain,
        "high_pass": _section("highpass", band.low_hz, tick_hz),
        "low_pass": _section("lowpass", band.high_hz, tick_hz),
        "delay": round(delay),
        "second": round(tick_hz * TICK),
        "window": _SHORTEST_WINDOW,
        "flat_ticks": max(1, round(1.5 * (found.still_s - 1 / rate_hz) * tick_hz)),
        "flat_slope": round(adc_step * 2**GUARD_BITS),
        "min_amplitude": 0,
        "max_amplitude": _NO_LIMIT,
        "dicrotic_time": round(_DICROTIC_S * tick_hz * TICK),
        "dicrotic_drop": _PLAIN_DROP,
        "tolerance": 1,
    }


def _section(kind: str, corner_hz: float, tick_hz: float) -> tuple[int, ...]:
    """A second-order Butterworth section. Its zeros are at 0 Hz or Nyquist, which the C knows."""
    from scipy.signal import butter

    b, a = butter(2, corner_hz, kind, fs=tick_hz)
    return tuple(round(value * 2**COEFFICIENT_BITS) for value in (b[0], *a[1:]))


def _limits(clean_values: Ints, least_amplitude: float) -> dict[str, int]:
    """The window and the range of amplitudes that suit the clean beats."""
    amplitude, _, heart_rate = clean_values[:, :3].T
    longest_s = 60 * COUNTS_PER_BPM / np.quantile(heart_rate, 0.01)
    window = math.ceil(longest_s * _WINDOW_MARGIN * WAVEFORM_RATE_HZ)
    small, large = np.quantile(amplitude, [0.1, 0.7])
    return {
        "window": min(max(window, _SHORTEST_WINDOW), LONGEST_WINDOW),
        "min_amplitude": round(max(small / 4, least_amplitude)),
        "max_amplitude": round(large * 3),
    }
