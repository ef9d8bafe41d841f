"""Tables for the curved activations of int8 layers, with TFLite Micro's own roundings."""

import numpy as np

from augpitn.compiler import gemmlowp
from augpitn.compiler.fixed_point import Rescale, shift_right
from augpitn.compiler.operators import Tensor
from augpitn.core.arrays import Ints
from augpitn.core.errors import InputError


def centred_bytes(source: Tensor) -> Ints:
    """What each byte of a tensor stands for, in steps from its zero point."""
    return np.arange(256, dtype=np.uint8).view(source.dtype).astype(np.int64) - source.zero_point


def _to_fixed(scale: float, integer_bits: int) -> tuple[Rescale, int]:
    """The factor that takes steps to fixed point, and how many steps safely fit."""
    fraction_bits = 31 - integer_bits
    if not 2.0**-fraction_bits < scale < np.inf:
        raise InputError("its input's scale is out of range")
    rescale = Rescale.by(min(scale * 2**fraction_bits, 2**31 - 1))
    return rescale, ((2**integer_bits - 1) << fraction_bits) >> -int(rescale.shift)


def _saturated(steps: Ints, radius: int, outputs: Ints) -> Ints:
    return np.select([steps <= -radius, steps >= radius], [-128, 127], np.clip(outputs, -128, 127))


def logistic_table(source: Tensor) -> Ints:
    steps, (rescale, radius) = centred_bytes(source), _to_fixed(source.scale, 4)
    return _saturated(steps, radius, shift_right(gemmlowp.logistic(rescale(steps)), 23) - 128)


def tanh_table(source: Tensor) -> Ints:
    steps, (rescale, radius) = centred_bytes(source), _to_fixed(source.scale, 4)
    return _saturated(steps, radius, shift_right(gemmlowp.tanh(rescale(steps)), 24))


def exponentials(scale: float) -> Ints:
    """For softmax, in Q0: by steps below the largest value, up to the last that is not 0."""
    rescale, radius = _to_fixed(scale, 5)
    below = np.arange(min(radius, 255) + 1, dtype=np.int64)
    return np.trim_zeros(gemmlowp.exp_of_negative(rescale(-below), 5), "b")
