"""A convolution's constants as one stream, in the order that its family of kernels reads them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from augpitn.compiler.arena import WORD
from augpitn.compiler.families import DSP, HELIUM, M0, WEIGHT_OFFSET
from augpitn.compiler.tiling import Tiling
from augpitn.core.arrays import Ints

# SXTB16 parts the odd bytes of a word from the even ones.
_WIDE_ORDER, _DSP_ORDER = [1, 3, 0, 2], [1, 0, 3, 2]
# What each of four channels' weights is worth in the whole, the upper and the odd factor of a quad.
_QUAD_FACTORS = np.array([[1, 2**8, 2**16, 2**24], [0, 0, 1, 2**8], [0, 1, 0, 2**16]])


@dataclass(frozen=True)
class Stream:
    words: np.ndarray
    shifts: list[int]
    """The numbers of the words that hold shifts, four to a word."""


def pack(tiling: Tiling, with_factors: bool) -> Stream:
    """See augpitn_channels.h."""
    content = bytearray()
    shifts: list[int] = []
    for is_shifts, piece in _pieces(tiling, with_factors):
        start = len(content) // WORD
        content += piece.tobytes() + bytes(-piece.nbytes % WORD)
        shifts += range(start, len(content) // WORD) if is_shifts else []
    return Stream(np.frombuffer(content, "<u4"), shifts)


def _pieces(tiling: Tiling, with_factors: bool) -> Iterator[tuple[bool, np.ndarray]]:
    conv, count = tiling.conv, len(tiling.conv.weights)
    parts = _in_patch_order(tiling)
    biases = _biases(tiling, np.hstack(parts))
    tiles = np.split(np.arange(count), range(tiling.tile.channels, count, tiling.tile.channels))
    pack_weights = _depthwise_weights if conv.depthwise else _weights
    biases_lead = tiling.family is not HELIUM

    if tiling.in_parts:
        yield False, biases[: count * biases_lead]
        yield from ((False, pack_weights(tiling, part[tile])) for part in parts for tile in tiles)
    multipliers, shifts = conv.rescale.for_c
    for tile in tiles:
        if not tiling.in_parts:
            yield False, biases[tile[: len(tile) * biases_lead]]
            yield False, pack_weights(tiling, parts[0][tile])
        if not biases_lead:
            for four in _in_vectors(tile, conv.depthwise):
                yield False, biases[four]
                if with_factors:
                    yield False, multipliers[four] >> 1
                    yield True, ~shifts[four].astype(np.int8)
        elif with_factors:
            yield False, multipliers[tile]
            yield True, shifts[tile].astype(np.int8)


def _in_vectors(tile: Ints, depthwise: bool) -> Ints:
    """Four channels, or eight with the even ones first. Lanes that are left over repeat some."""
    return np.resize(tile, (4, 2 if depthwise or len(tile) > 4 else 1)).T


def _in_patch_order(tiling: Tiling) -> list[Ints]:
    """Channels × elements for each part of the input, with zeros where a patch has filling."""
    weights, window, strip = tiling.conv.weights, tiling.window, tiling.strip
    if tiling.in_parts:
        part = tiling.tile.steps * tiling.family.step
        *whole, last = np.split(weights, range(part, window.depth, part), axis=1)
        return [*whole, np.pad(last, ((0, 0), (part - last.shape[1], 0)))]
    slices = window.columns.kernel // strip.columns
    by_slice: Ints = weights.reshape(len(weights), window.rows.kernel, slices, -1).swapaxes(1, 2)
    by_slice = by_slice.reshape(len(weights), slices, -1)
    if not strip.depthwise:
        filling = strip.steps * tiling.family.step - by_slice.shape[2]
        by_slice = np.pad(by_slice, ((0, 0), (0, 0), (0, filling)))
    return [by_slice.reshape(len(weights), -1)]


def _biases(tiling: Tiling, weights: Ints) -> Ints:
    """They cancel the input's zero point, and every offset in the patch."""
    conv = tiling.conv
    lift = WEIGHT_OFFSET if tiling.family is M0 and conv.bits == 8 else 0
    biases = conv.bias - (conv.inputs[0].zero_point + lift) * weights.sum(axis=1)
    if tiling.family is DSP and tiling.tile.offset:
        biases += WEIGHT_OFFSET * weights[:, ::2].sum(axis=1)
    return np.asarray(biases).astype(np.int32 if conv.bits == 8 else np.int64)


def _weights(tiling: Tiling, weights: Ints) -> Ints:
    """One tile's, by step, channel and element."""
    family, tile = tiling.family, tiling.tile
    if family.quads and (tile.offset or tile.wide) and len(weights) > 2:
        weights = np.pad(weights, ((0, -len(weights) % 4), (0, 0)))
        if tile.wide:
            return np.asarray(weights.T.reshape(-1, 4) @ _QUAD_FACTORS.T).astype(np.int32)
    steps = weights.reshape(len(weights), -1, family.step).swapaxes(0, 1)
    if tile.wide and family is DSP:
        return steps[..., _WIDE_ORDER].astype(np.int16)
    offsets = WEIGHT_OFFSET * tile.offset
    if family is DSP:
        return np.asarray(steps[..., _DSP_ORDER] + [offsets, 0, offsets, 0]).astype(np.int8)
    return np.asarray(steps + offsets).astype(np.int8)


def _depthwise_weights(tiling: Tiling, weights: Ints) -> Ints:
    """One tile's, by tap and channel."""
    taps = np.pad(weights, ((0, tiling.family.depthwise_channels - len(weights)), (0, 0))).T
    return taps[:, _WIDE_ORDER].astype(np.int16) if tiling.tile.wide else taps.astype(np.int8)
