"""A shorter way to the same int8 ADD, where one exists.

TFLite rounds three times per element. Two int8 inputs make only 65,536 cases, so a single
multiply-add and shift can be tried against every one, and is used only if all agree.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from augpitn.compiler.interpreter import run_layer
from augpitn.compiler.layers import Add

_NUDGES = (0, 1, -1, 2, -2)


@dataclass(frozen=True)
class Line:
    """(first × a + second × b + c) >> shift, before it is clamped."""

    a: int
    b: int
    c: int
    shift: int


@lru_cache(maxsize=64)
def find_line(layer: Add) -> Line | None:
    if layer.output.dtype != np.int8:
        return None
    first, second = np.mgrid[-128:128, -128:128].reshape(2, -1)
    wanted = run_layer(layer, first[None], second[None])[0].astype(np.int64)
    slopes = [tensor.scale / layer.output.scale for tensor in layer.inputs]
    # As fine as 32 bits allow, whatever the zero points.
    shift = min(int(np.log2(2**31 / (256 * sum(slopes) + 130))), 30)
    if shift < 1:
        return None
    low, high = layer.clamp
    for nudges in product(_NUDGES, repeat=2):
        a, b = (round(slope * 2**shift) + n for slope, n in zip(slopes, nudges, strict=True))
        sums = first * a + second * b
        # Each case allows c a range, which is open on the side where the result is clamped.
        least = (wanted << shift) - sums
        c = int(least.max(where=wanted > low, initial=-(2**31)))
        too_much = least.min(where=wanted < high, initial=2**31) + (1 << shift)
        if c < too_much and np.abs(sums).max() + abs(c) < 2**31:
            return Line(a, b, c, shift)
    return None
