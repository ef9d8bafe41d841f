"""Beats as counts, and the constants of `augpitn_context.c`, which the paper's models read."""

from math import ceil

import numpy as np

from augpitn.core.arrays import Floats, Ints
from augpitn.core.beats import FEATURE_COUNT, Beats
from augpitn.core.context_config import INPUT_ONE, ContextConfig
from augpitn.core.errors import InputError
from augpitn.frontend.estimator_layout import Header

INT32 = np.iinfo(np.int32)
# A value this many standard deviations from its mean fills the input's range.
REACH_SD = 3.5
# A table's largest value becomes this many counts, which leaves room for one 2,000 times larger.
TABLE_COUNTS = 1 << 20
# A pulse this much weaker than the weakest in training is unfamiliar.
FAINT_RATIO = 4


def term_context(beats: Beats) -> ContextConfig:
    """For the default recipe, whose inputs the estimator makes."""
    values = beats.values[beats.usable]
    if not np.ptp(values[:, FEATURE_COUNT:], axis=0).any():
        raise InputError("the signal is constant, with the same waveform in every beat: check it")
    resolution = _table_resolution(values) if beats.resolution is None else beats.resolution
    return ContextConfig(window=beats.waveform.shape[1], resolution=tuple(resolution))


def fit(beats: Beats) -> ContextConfig:
    """For the paper's models: scale each column to the usable beats, and fix the fold.

    The stage can also take slopes and running averages, as format-1 runs have it do.
    """
    values, resolution = beats.values[beats.usable], term_context(beats).resolution
    features, waveform = np.hsplit(values / resolution, [FEATURE_COUNT])
    samples = int(beat_lengths(waveform).max())
    waveform = waveform[:, :samples]
    rows, period = fold_shape(waveform)
    faintest = int(np.abs(waveform).max(axis=1).min() / FAINT_RATIO)

    centres = np.r_[features.mean(axis=0), waveform.mean(axis=0)]
    reaches = REACH_SD * np.r_[features.std(axis=0), _spreads(waveform)]
    given = {Header.SAMPLES: samples, Header.POSITIONS: rows * period, Header.FAINTEST: faintest}
    header = tuple(given.get(word, 0) for word in Header)
    return ContextConfig(
        window=beats.waveform.shape[1],
        resolution=resolution,
        words=sum(map(_scale_words, centres, reaches), header),
        state_words=1,
        fold=(rows, period),
        timescales=1,
    )


def fold_shape(waveform: Floats) -> tuple[int, int]:
    """The paper's 2-D fold: the dominant frequency f by FFT, and the period p = ⌈T / f⌉.

    One frequency serves the whole recording, because a device needs static shapes.
    It is at least 2: frequency 1 is the beat itself, which folds nothing.
    """
    amplitude = np.abs(np.fft.rfft(waveform)).mean(axis=0)[2:]
    frequency = 2 + int(np.argmax(amplitude)) if len(amplitude) else 1
    return frequency, ceil(waveform.shape[1] / frequency)


def to_counts(beats: Beats, config: ContextConfig) -> Ints:
    """Each beat as the int32 values that a device is sent."""
    columns = FEATURE_COUNT + config.window
    if beats.values[:, columns:].any():
        raise InputError(
            f"these beats have up to {beats.waveform.shape[1]} samples, but the model was "
            f"trained on {config.window}: cut them the same way, or train again"
        )
    values = beats.values[:, :columns]
    values = np.pad(values, ((0, 0), (0, columns - values.shape[1])))
    with np.errstate(over="ignore"):
        counts = np.rint(values / np.array(config.resolution))
    return np.ascontiguousarray(np.nan_to_num(counts).clip(INT32.min, INT32.max), np.int32)


def _table_resolution(values: Floats) -> Floats:
    largest = np.abs(values).max(axis=0)
    largest[FEATURE_COUNT:] = largest[FEATURE_COUNT:].max()
    return np.where(largest > 0, largest, 1) / TABLE_COUNTS


def beat_lengths(waveform: Floats) -> Ints:
    """The samples that each beat has before its padding."""
    return np.asarray(waveform.shape[1] - np.argmax(waveform[:, ::-1] != 0, axis=1))


def _spreads(waveform: Floats) -> Floats:
    """Standard deviations, raised for the quieter samples so that their noise is not magnified."""
    spreads = waveform.std(axis=0)
    return np.asarray(np.maximum(spreads, np.median(spreads)))


def _scale_words(centre: float, reach: float) -> tuple[int, ...]:
    """Centre, reach, shift and gain, in the order of `Column`."""
    reach = min(max(ceil(reach), 1), INT32.max)
    shift = max(reach.bit_length() - 12, 0)
    return round(centre), reach, shift, ((INPUT_ONE - 1) << 16) // (reach >> shift)
