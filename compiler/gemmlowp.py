"""The exponential, logistic and tanh in the fixed point that TFLite Micro takes from gemmlowp.

They run only here, to fill tables. A Qn number has n integer bits of its 31.
"""

import numpy as np

from augpitn.compiler.fixed_point import multiply_high, shift_right
from augpitn.core.arrays import Ints

_ONE = 2**31 - 1
"""In Q0, which cannot hold 1 itself."""


def _fixed(real: float, integer_bits: int = 0) -> int:
    return round(real * 2.0 ** (31 - integer_bits))


def _shift_left(values: Ints, bits: int) -> Ints:
    return np.asarray(np.clip(values << bits, -(2**31), _ONE))


def exp_of_negative(x: Ints, integer_bits: int) -> Ints:
    """In Q0: a Taylor series about -1/8 for the last quarter, times a constant for each bit."""
    quarter = _fixed(0.25, integer_bits)
    rest = (x & (quarter - 1)) - quarter
    d = _shift_left(rest, integer_bits) + _fixed(1 / 8)
    d2 = multiply_high(d, d)
    higher = shift_right(multiply_high(d2, d2), 2) + multiply_high(d2, d)
    series = d + shift_right(multiply_high(higher, _fixed(1 / 3)) + d2, 1)
    at_centre = _fixed(np.exp(-1 / 8))
    result = at_centre + multiply_high(series, at_centre)
    for power in range(-2, integer_bits):
        has_bit = (rest - x) & _fixed(2.0**power, integer_bits) != 0
        result = np.where(has_bit, multiply_high(result, _fixed(np.exp(-(2.0**power)))), result)
    return np.where(x == 0, _ONE, result)


def _two_over_one_plus(x: Ints) -> Ints:
    """In Q2, by three rounds of Newton's method."""
    half_denominator = (x + _ONE + 1) >> 1
    guess = _fixed(48 / 17, 2) + multiply_high(half_denominator, _fixed(-32 / 17, 2))
    for _ in range(3):
        error = _fixed(1, 2) - multiply_high(half_denominator, guess)
        guess = guess + _shift_left(multiply_high(guess, error), 2)
    return guess


def one_over_one_plus(x: Ints) -> Ints:
    """From Q0 to Q0."""
    return _shift_left(_two_over_one_plus(x), 1)


def logistic(x: Ints) -> Ints:
    """From Q4 to Q0."""
    upper = one_over_one_plus(exp_of_negative(-np.abs(x), 4))
    return np.select([x > 0, x < 0], [upper, _ONE - upper], _fixed(0.5))


def tanh(x: Ints) -> Ints:
    """From Q4 to Q0. The same bits read as Q5 are twice the value."""
    magnitude = _two_over_one_plus(exp_of_negative(-np.abs(x), 5)) - _fixed(1, 2)
    return np.asarray(np.sign(x) * _shift_left(magnitude, 2))
