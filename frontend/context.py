"""Beats as counts, and the constants of `augpitn_context.c`, which the paper's models read."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from augpitn.core.arrays import Floats, Ints
from augpitn.core.beats import FEATURE_COUNT, Beats
from augpitn.core.context_config import INPUT_ONE, ContextConfig
from augpitn.core.errors import InputError

INT32 = np.iinfo(np.int32)
# A value this many standard deviations from its mean fills the input's range.
REACH_SD = 3.5
# A table's largest value becomes this many counts, which leaves room for one 2,000 times larger.
TABLE_COUNTS = 1 << 20
# A pulse this much weaker than the weakest in training is unfamiliar.
FAINT_RATIO = 4


def fit(
    beats: Beats, shifts: Sequence[int] = (), slopes: bool = False, whole: float = 1.0
) -> ContextConfig:
    """Scale each column to the usable beats, and fix the fold of the waveform.

    Each of `shifts` adds a running average that gives a new beat the weight 2 ** -shift.
    With `slopes`, each sample but the first is replaced by its rise from the one before.
    The waveform is cut to the length that leaves the fraction `whole` of the beats whole.
    """
    values = beats.values[beats.usable]
    if not np.ptp(values[:, FEATURE_COUNT:], axis=0).any():
        raise InputError("the signal is constant, with the same waveform in every beat: check it")
    resolution = _table_resolution(values) if beats.resolution is None else beats.resolution
    features, waveform = np.hsplit(values / resolution, [FEATURE_COUNT])
    samples = _length(waveform, whole)
    waveform = waveform[:, :samples]
    rows, period = fold_shape(waveform)
    faintest = int(np.abs(waveform).max(axis=1).min() / FAINT_RATIO)
    if slopes:
        waveform = np.diff(waveform, axis=1, prepend=0)

    centres = np.r_[features.mean(axis=0), waveform.mean(axis=0)]
    reaches = REACH_SD * np.r_[features.std(axis=0), _spreads(waveform)]
    header = (samples, rows * period, int(slopes), faintest, len(shifts), *shifts)
    return ContextConfig(
        window=beats.waveform.shape[1],
        resolution=tuple(resolution),
        words=sum(map(_scale_words, centres, reaches), header),
        state_words=1 + len(shifts) * len(centres),
        fold=(rows, period),
        timescales=1 + len(shifts),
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


def model_inputs(beats: Beats, config: ContextConfig) -> tuple[Ints, Ints]:
    """Until the device's modules call the estimator."""
    from augpitn.frontend.estimator import assess

    inputs, assessments = assess(beats, config, {"clearest_step": 65535})
    return inputs, assessments["flags"].astype(np.int64)


def _table_resolution(values: Floats) -> Floats:
    largest = np.abs(values).max(axis=0)
    largest[FEATURE_COUNT:] = largest[FEATURE_COUNT:].max()
    return np.where(largest > 0, largest, 1) / TABLE_COUNTS


def _length(waveform: Floats, fraction: float) -> int:
    """The samples that this fraction of the beats have before their padding, at most."""
    padding = np.argmax(waveform[:, ::-1] != 0, axis=1)
    return int(np.quantile(waveform.shape[1] - padding, fraction, method="higher"))


def _spreads(waveform: Floats) -> Floats:
    """Standard deviations, raised for the quieter samples so that their noise is not magnified."""
    spreads = waveform.std(axis=0)
    return np.asarray(np.maximum(spreads, np.median(spreads)))


def _scale_words(centre: float, reach: float) -> tuple[int, ...]:
    """Centre, reach, shift and gain, as `scaled` in the C reads them."""
    reach = min(max(ceil(reach), 1), INT32.max)
    shift = max(reach.bit_length() - 12, 0)
    return round(centre), reach, shift, ((INPUT_ONE - 1) << 16) // (reach >> shift)
