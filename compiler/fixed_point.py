"""Multiplying integers by a real number, rounded exactly as TFLite Micro rounds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from augpitn.core.arrays import Ints


def multiply_high(a: Ints, b: Ints | int) -> Ints:
    """a × b / 2³¹, with ties rounded up."""
    return np.asarray((a * b + (1 << 30)) >> 31)


def shift_right(values: Ints, bits: Ints | int) -> Ints:
    """With ties rounded away from zero."""
    return np.asarray(np.sign(values) * ((np.abs(values) + ((1 << bits) >> 1)) >> bits))


@dataclass(frozen=True)
class Rescale:
    """Factors of `multiplier` / 2³¹ / 2^`shift`: one, or one for each channel."""

    multiplier: Ints
    shift: Ints

    @classmethod
    def by(cls, factor: ArrayLike) -> "Rescale":
        fraction, exponent = np.frexp(np.asarray(factor, np.float64))
        multiplier = np.floor(fraction * 2**31 + 0.5).astype(np.int64)
        carry = multiplier >> 31
        shift = -(exponent + carry)
        vanishes = shift > 31
        return cls(np.where(vanishes, 0, multiplier >> carry), np.where(vanishes, 0, shift))

    @property
    def shrinks(self) -> bool:
        """Whether every factor is under a half and none is zero, as the short kernel path needs."""
        return bool(np.all(self.shift > 0))

    @property
    def for_c(self) -> tuple[Ints, Ints]:
        """The fields of an `augpitn_factor`."""
        return (2 * self.multiplier).astype(np.uint32), (self.shift - 1).astype(np.int32)

    def __call__(self, values: Ints) -> Ints:
        """For 32-bit sums: gemmlowp rounds once after the multiply and again after the shift."""
        left, right = np.maximum(-self.shift, 0), np.maximum(self.shift, 0)
        wrapped = (values.astype(np.int64) << left).astype(np.int32).astype(np.int64)
        return shift_right(multiply_high(wrapped, self.multiplier), right)

    def wide(self, values: Ints) -> Ints:
        """For the 64-bit sums of int16 layers: a 16-bit multiplier, and one rounding."""
        reduced = np.minimum((self.multiplier + (1 << 15)) >> 16, 0x7FFF)
        shift = 15 + self.shift
        return np.asarray((values * reduced + (1 << (shift - 1))) >> shift).astype(np.int32)
