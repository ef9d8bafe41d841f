"""The device's beat detector, run on the host."""

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from augpitn.core.arrays import Floats, Ints
from augpitn.core.beats import FEATURE_COUNT
from augpitn.core.sensor import Sensor
from augpitn.toolchain.c_source import constants_header, flags_header, read_sources
from augpitn.toolchain.driver import host_library

_FOLDER = Path(__file__).parent
_MOST_BEATS_PER_SECOND = 8

WAVEFORM_RATE_HZ = 31.25
LONGEST_WINDOW = 64
"""The most samples of a beat's waveform that the detector keeps."""
COUNTS_PER_HZ = 1024
COUNTS_PER_BPM = 256
TICK = 256
"""The C counts time in this many parts of a tick."""
SLOWEST_TICK_HZ, FASTEST_TICK_HZ = 30, 68
MOST_DECIMATION = 32
COEFFICIENT_BITS = 28
GUARD_BITS = 8
"""The filter keeps this many bits below the pulse's last, or its rounding would ring."""
CONFIG_WORDS = 20
"""The size of `augpitn_detector_config`."""


@dataclass(frozen=True)
class Detections:
    """One row per beat, as the device reports it."""

    trial: Ints
    """The trial that holds the beat."""
    foot: Ints
    """The sample of that trial at which the beat begins."""
    flags: Ints
    values: Ints
    """Three features and then the waveform, in counts."""


def device_sources() -> dict[str, str]:
    """The C files that make up the detector."""
    constants = constants_header(
        "augpitn_detector_constants",
        features=FEATURE_COUNT,
        longest_window=LONGEST_WINDOW,
        waveform_samples_in_4_s=round(4 * WAVEFORM_RATE_HZ),
        counts_per_hz=COUNTS_PER_HZ,
        counts_per_bpm=COUNTS_PER_BPM,
        tick=TICK,
        slowest_tick_hz=SLOWEST_TICK_HZ,
        fastest_tick_hz=FASTEST_TICK_HZ,
        most_decimation=MOST_DECIMATION,
        coefficient_bits=COEFFICIENT_BITS,
        guard_bits=GUARD_BITS,
    )
    return read_sources(_FOLDER / "c", "augpitn_detector*.[ch]") | constants | flags_header()


def host_sources() -> dict[str, str]:
    return device_sources() | read_sources(_FOLDER / "host", "augpitn_detector*.c")


def setting(sensor: Sensor, name: str) -> int:
    value = sensor.detector[name]
    assert isinstance(value, int)
    return value


def config_words(sensor: Sensor) -> Ints:
    """The memory of the sensor's `augpitn_detector_config`."""
    words = np.hstack(list(sensor.detector.values())).astype(np.int32)
    # A field that an older run lacks is zero, which keeps the beats that it was trained on.
    return np.pad(words, (0, CONFIG_WORDS - len(words)))


def pulse_per_count(decimation: int, shift: int, gain: int) -> float:
    """The counts of filtered pulse that one ADC count becomes."""
    return float(decimation**3 * abs(gain) / 2 ** (shift + GUARD_BITS))


def sensor_gain(sensor: Sensor) -> float:
    return pulse_per_count(*(setting(sensor, name) for name in ("decimation", "shift", "gain")))


def resolution(sensor: Sensor) -> Floats:
    """What a count is worth in each column of `values`: the recording's units, Hz and bpm."""
    height = sensor.units_per_count / sensor_gain(sensor)
    if setting(sensor, "integrate"):
        height *= setting(sensor, "decimation") / sensor.rate_hz
    rates = [1 / COUNTS_PER_HZ, 1 / COUNTS_PER_BPM]
    return np.array([height, *rates, *[height] * setting(sensor, "window")])


def detect(trials: Sequence[Ints], sensor: Sensor) -> Detections:
    """The beats that a device finds when each trial is pushed after a reset."""
    config = config_words(sensor)
    width = 2 + FEATURE_COUNT + setting(sensor, "window")
    found = []
    for counts in trials:
        samples = np.ascontiguousarray(counts, np.int32)
        room = int(len(samples) / sensor.rate_hz * _MOST_BEATS_PER_SECOND) + 1
        rows = np.empty((room, width), np.int32)
        found.append(rows[: _library().augpitn_detect(config, samples, len(samples), rows, room)])
    trial = np.repeat(np.arange(len(found)), [len(rows) for rows in found])
    rows = np.concatenate([np.empty((0, width), np.int32), *found])
    return Detections(trial, rows[:, 0].astype(np.int64), rows[:, 1].astype(np.int64), rows[:, 2:])


@cache
def _library() -> ctypes.CDLL:
    library = host_library(host_sources(), "detector")
    words = np.ctypeslib.ndpointer(np.int32, flags="C_CONTIGUOUS")
    library.augpitn_detect.argtypes = [words, words, ctypes.c_size_t, words, ctypes.c_size_t]
    library.augpitn_detect.restype = ctypes.c_size_t
    return library
