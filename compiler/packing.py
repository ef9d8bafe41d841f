"""How each family of kernels tiles a convolution, and the order in which it reads the weights."""

from dataclasses import dataclass
from enum import IntEnum
from math import ceil

import numpy as np

from augpitn.compiler.layers import Conv, Network
from augpitn.core.arrays import Ints

# A fully connected layer takes a longer input in parts, so that its patch stays within 1 KB.
LONGEST_PART = 512
# Flash to spend on int16 copies of weights: a third of what TFLite Micro's own code takes.
WIDE_BUDGET_BYTES = 10 * 1024
_OFFSET = 128
# So many products of two bytes stay below 2^24, as the portable inner product needs.
_QUAD_STEPS = 256


class Kernels(IntEnum):
    """The value of AUGPITN_DSP."""

    PORTABLE = 0
    DSP = 1

    @property
    def step(self) -> int:
        """Elements in one step of the inner product."""
        return 4 if self is Kernels.DSP else 1


_MOST_STEPS_UNROLLED = {Kernels.PORTABLE: 24, Kernels.DSP: 18}


@dataclass(frozen=True)
class Tile:
    """The fields of `augpitn_tile`."""

    pixels: int
    channels: int
    elements: int
    unroll: int
    stretch: int
    wide: bool


def choose_tiles(network: Network, kernels: Kernels) -> dict[int, Tile]:
    """A tile for every step that is a convolution, by shape alone."""
    tiles, budget = {}, WIDE_BUDGET_BYTES
    # A weight is unpacked once for each pair of pixels, so the largest images gain most.
    for i, conv in sorted(network.convs.items(), key=lambda item: -item[1].window.pixels):
        channels, elements = conv.weights.shape
        paired = kernels is Kernels.DSP and conv.window.pixels > 1
        wide = paired and conv.weights.size <= budget
        budget -= conv.weights.size * wide
        if conv.inputs[0].size == conv.window.depth == elements > LONGEST_PART:
            elements = 4 * ceil(elements / ceil(elements / LONGEST_PART) / 4)
        unroll = _unroll(ceil(elements / kernels.step), _MOST_STEPS_UNROLLED[kernels])
        tiles[i] = Tile(
            pixels=2 if paired else 1,
            channels=min(channels, 2 if paired else 4),
            elements=elements,
            unroll=unroll,
            stretch=_stretch(kernels, network.bits, elements, unroll),
            wide=wide,
        )
    return tiles


def _unroll(steps: int, most: int) -> int:
    """A long pass of the loop that leaves few steps over, since those are written out as well."""
    if steps <= most:
        return steps
    return min(range(most, most // 2, -1), key=lambda unroll: steps % unroll + (most - unroll) / 4)


def _stretch(kernels: Kernels, bits: int, elements: int, unroll: int) -> int:
    """Passes that the registers can hold. It is a power of two, since a Cortex-M0 cannot divide."""
    if bits == 16:
        return 1
    if kernels is Kernels.PORTABLE and elements > _QUAD_STEPS:
        return 1 << ((_QUAD_STEPS // unroll).bit_length() - 1)
    return 0


def scratch_bytes(conv: Conv, tile: Tile) -> int:
    """Room for the patch, and then for partial sums or for laying runs end to end."""
    elements, itemsize = 4 * ceil(tile.elements / 4), conv.output.dtype.itemsize
    if tile.elements < conv.window.depth:
        return 2 * elements + 4 * itemsize * len(conv.weights)
    staged = conv.window.depth % 4 != 0 and conv.window.taps > 1
    return int(elements * (2 * tile.pixels + staged * itemsize))


def pack_weights(conv: Conv, tile: Tile, kernels: Kernels) -> Ints:
    """The weights in the order that `augpitn_step` reads them."""
    int8 = conv.output.dtype == np.int8
    blocks = [
        _in_quads(block) if kernels is Kernels.PORTABLE and int8 else block
        for part in _parts(conv, tile, kernels)
        for block in np.split(part, range(tile.channels, len(part), tile.channels))
    ]
    # Step, channel, element.
    steps: Ints = np.concatenate(
        [
            block.reshape(len(block), -1, kernels.step).swapaxes(0, 1).reshape(-1, kernels.step)
            for block in blocks
        ]
    )
    if kernels is Kernels.PORTABLE:
        return (steps + _OFFSET).astype(np.uint8) if int8 else steps.astype(np.int8)
    if tile.wide:
        return steps[:, [1, 3, 0, 2]].astype(np.int16)
    offsets = [_OFFSET, 0, _OFFSET, 0] if int8 else 0
    return np.asarray(steps[:, [1, 0, 3, 2]] + offsets).astype(np.int8)


def pack_channels(conv: Conv, tile: Tile, kernels: Kernels) -> np.ndarray:
    """An `augpitn_channel` for each channel. Its bias cancels every offset in the patch."""
    source = conv.inputs[0]
    bias = conv.bias - source.zero_point * conv.weights.sum(axis=1)
    if source.dtype == np.int8 and kernels is Kernels.PORTABLE:
        bias -= _OFFSET * conv.weights.sum(axis=1)
    elif source.dtype == np.int8 and not tile.wide:
        bias += _OFFSET * np.hstack(_parts(conv, tile, kernels))[:, ::2].sum(axis=1)
    dtype = np.int32 if source.dtype == np.int8 else np.int64
    return np.rec.fromarrays([bias.astype(dtype), np.rec.fromarrays(conv.rescale.for_c)])


def _in_quads(block: Ints) -> Ints:
    """A tile of three channels gets an idle fourth, so that each step is a whole word."""
    return np.pad(block, ((0, int(len(block) == 3)), (0, 0)))


def _parts(conv: Conv, tile: Tile, kernels: Kernels) -> list[Ints]:
    """The weights for each patch, with zeros for the last one's overlap and after a last step."""
    *whole, last = np.split(
        conv.weights, range(tile.elements, conv.weights.shape[1], tile.elements), 1
    )
    return [
        *whole,
        np.pad(last, ((0, 0), (tile.elements - last.shape[1], -tile.elements % kernels.step))),
    ]
