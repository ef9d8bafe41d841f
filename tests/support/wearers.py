"""Made-up wearers as beats, whose pulse follows pressure by a rule that they all share."""

from dataclasses import replace

import numpy as np

from augpitn.core.beats import Beats

SAMPLES, WINDOW = 24, 32


def wearer(seed=0, count=400, *, sbp=120.0, swing=15.0, size_per_mmhg=0.0, hump=0.55, noise=0.01):
    """One beat every 0.8 s. The second hump rises with pressure, and the size may too."""
    rng = np.random.default_rng(seed)
    time_s = 0.8 * np.arange(count)
    change = swing * np.sin(time_s / rng.uniform(12, 16) + rng.uniform(0, 6))
    phase = np.arange(SAMPLES) / SAMPLES

    def wave(at, width):
        return np.exp(-(((phase - at) / width) ** 2))

    shape = wave(0.25, 0.12) + np.outer(0.4 + 0.008 * change, wave(hump, 0.12)) + 0.1
    size = rng.uniform(1, 5) * np.exp(size_per_mmhg * change + noise * rng.normal(size=count))
    waveform = size[:, None] * (shape + noise * rng.normal(size=shape.shape))
    features = np.c_[size, 4 + rng.normal(0, 0.1, count), 78 + rng.normal(0, 0.5, count)]
    values = np.pad(np.c_[features, waveform], ((0, 0), (0, WINDOW - SAMPLES)))
    pressures = {"sbp": sbp + change, "dbp": 0.6 * sbp + change / 2}
    return Beats(np.zeros(count, int), values, pressures, np.zeros(count, int), time_s)


def cuffed(beats, times_s, sbp=None):
    """Labelled only by a reading at each time: the true mean there, or the `sbp` given."""
    nearest = np.abs(beats.time_s[:, None] - times_s).argmin(axis=1)
    reading = np.where(np.abs(beats.time_s - np.take(times_s, nearest)) <= 10, nearest, -1)
    pressures = {
        name: [column[reading == number].mean() for number in range(len(times_s))]
        for name, column in beats.pressure_mmhg.items()
    }
    pressures = pressures if sbp is None else {"sbp": sbp}
    labels = {name: np.r_[values, np.nan][reading] for name, values in pressures.items()}
    return replace(beats, pressure_mmhg=labels, reading=reading)


def with_gain(beats, gain, start=0):
    """As if the sensor's gain had changed at that beat."""
    values = beats.values.copy()
    values[start:, 0] *= gain
    values[start:, 3:] *= gain
    return replace(beats, values=values)
