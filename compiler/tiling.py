"""How a convolution is cut into tiles and strips for a family of kernels, by its shape alone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil

from augpitn.compiler.arena import WORD, live_bytes
from augpitn.compiler.families import DSP, Family
from augpitn.compiler.layers import Conv, Network, Window

LARGEST_DENSE_PATCH_BYTES = 1024
"""A fully connected layer takes a longer input in parts."""
WIDE_BUDGET_BYTES = 10 * 1024
"""Flash to spend on unpacked weights: a third of what TFLite Micro's own code takes."""
# The same in a block, which also has to be sent and stored. Changing it changes the layout.
_LOADABLE_WIDE_BUDGET_BYTES = 320
# A loadable firmware is short of flash, and its dense layers run their loops only once.
_LOADABLE_DENSE_UNROLL = 4
# Strips may add this much to the peak RAM, and more for each of the network's channels: half of
# what TFLite Micro keeps in RAM for their factors.
_STRIP_BYTES, _STRIP_BYTES_PER_CHANNEL = 400, 4
# An int8 channel's bias, multiplier and shift.
_CHANNEL_BYTES = 2 * WORD + 1
# So many products of two bytes fit 24 bits, as the channels of a quad need.
_QUAD_STEPS = 256
# So many products of an int16 and an int8 fit 32 bits.
_INT16_PRODUCTS = 511
# Rough counts of the instructions that frame each strip, each slice and each run of a slice.
_STRIP_COST, _SLICE_COST, _RUN_COST = 12, 6, 2


@dataclass(frozen=True)
class Tile:
    """The fields of `augpitn_tile`."""

    pixels: int
    channels: int
    steps: int
    unroll: int
    drain: int
    wide: bool
    offset: bool
    repacked: int = 0


@dataclass(frozen=True)
class Strip:
    """The fields of `augpitn_strip`."""

    outputs: int
    slices: int
    advance: int
    columns: int
    steps: int
    depthwise: bool


@dataclass(frozen=True)
class Tiling:
    family: Family
    conv: Conv
    window: Window
    tile: Tile
    strip: Strip

    @property
    def in_parts(self) -> bool:
        return not self.conv.depthwise and self.tile.steps * self.family.step < self.window.depth

    @property
    def span(self) -> int:
        """Pixels of a row of the image that a strip covers."""
        return (self.strip.slices * self.strip.columns - 1) * self.window.columns.dilation + 1

    @property
    def staged(self) -> bool:
        """Whether any slice has runs that end in mid-step."""
        window, columns = self.window, self.strip.columns
        broken = columns > 1 and (window.columns.padded or window.columns.dilation > 1)
        runs, length = (columns, window.depth) if broken else (1, columns * window.depth)
        several = runs * window.rows.kernel > 1
        return several and length % self.family.step != 0 and not self.conv.depthwise

    @property
    def scratch_bytes(self) -> int:
        """Room for the strips, then for running totals and staging, or for partial sums."""
        bits, step, tile, strip = self.conv.bits, self.family.step, self.tile, self.strip
        steps = strip.slices * strip.steps * tile.pixels
        size = ceil(steps * step * self.family.element_bytes(bits) / WORD) * WORD
        if self.in_parts:
            return size + len(self.conv.weights) * bits // 2
        if tile.offset and strip.outputs > 1:
            size += WORD * (strip.slices + 1) * tile.pixels
        if tile.repacked:
            # The repacked constants, and one lane of bytes with its running totals.
            lane = strip.slices * strip.steps * step + WORD * (strip.slices + 1)
            size = max(size, tile.repacked + lane)
        return size + self.staged * (strip.steps + 1) * step * bits // 8

    @property
    def cost(self) -> float:
        """An estimate of the instructions that depend on the tiling."""
        family, window, tile, strip = self.family, self.window, self.tile, self.strip
        gather = _SLICE_COST + strip.steps * family.gather_cost + _RUN_COST * window.rows.kernel
        if self.staged:
            moves = ceil(strip.columns * window.depth / max(family.step, WORD))
            gather += 2 * window.rows.kernel * moves
        if strip.columns > 1 and window.columns.padded:
            # At the borders, a slice is gathered tap by tap.
            gather += 15 * window.rows.kernel * strip.columns * 2 / window.columns.outputs
        rates = [rate for (pixels, _), rate in family.tiles.items() if pixels == tile.pixels]
        products = tile.steps * (1 if strip.depthwise else family.step)
        pixel = len(self.conv.weights) * (products + 8) * rates[0]
        strips = ceil(window.pixels / strip.outputs / tile.pixels) * tile.pixels
        return strips * (_STRIP_COST + strip.slices * gather + strip.outputs * pixel)


def choose_tilings(network: Network, family: Family, loadable: bool = False) -> dict[int, Tiling]:
    """A tiling for every step that is a convolution."""
    widens = family.wide_bytes and (network.bits == 8 or not family.quads)
    tilings: dict[int, Tiling] = {}
    wide_budget = (_LOADABLE_WIDE_BUDGET_BYTES if loadable else WIDE_BUDGET_BYTES) if widens else -1
    live, channels = live_bytes(network), sum(len(conv.weights) for conv in network.convs.values())
    allowance = _STRIP_BYTES + (0 if loadable else _STRIP_BYTES_PER_CHANNEL * channels)
    peak = max(live, default=0) + allowance
    # A weight is unpacked once for each tile of pixels, so the largest images gain most.
    for i, conv in sorted(network.convs.items(), key=lambda item: -item[1].window.pixels):
        extra = conv.weights.size * max(family.wide_bytes - 1, 0)
        wide = not conv.depthwise and conv.window.pixels > 1 and extra <= wide_budget
        wide_budget -= extra * wide
        options = list(_options(conv, family, wide, loadable))
        # Whatever the budget, there must be room for plain im2col, with one output to a strip.
        room = max(peak - live[i], *(t.scratch_bytes for t in options if t.strip.outputs == 1))
        tilings[i] = min((t for t in options if t.scratch_bytes <= room), key=lambda t: t.cost)
    return tilings


def _options(conv: Conv, family: Family, wide: bool, loadable: bool) -> Iterator[Tiling]:
    window = conv.window.simplified
    shapes = [(1, family.depthwise_channels)] if conv.depthwise else list(family.tiles)
    if loadable:
        # These choices fix the layout of the block, which must not move with the estimates.
        shapes = [max(shape for shape in shapes if shape[0] <= window.pixels)]
    for strip in _strips(conv, window, family, loadable):
        for pixels, channels in shapes:
            if pixels * strip.outputs <= window.pixels:
                tile = _tile(conv, window, family, strip, (pixels, channels), wide and pixels > 1)
                if loadable and pixels == 1:
                    tile = replace(tile, unroll=_unroll(tile.steps, _LOADABLE_DENSE_UNROLL))
                if loadable:
                    tile = replace(tile, repacked=_repacked_bytes(conv, window, tile))
                yield Tiling(family, conv, window, tile, strip)


def _strips(conv: Conv, window: Window, family: Family, loadable: bool) -> Iterator[Strip]:
    axis, step = window.columns, family.step
    longest = LARGEST_DENSE_PATCH_BYTES // family.element_bytes(conv.bits)
    if conv.inputs[0].size == window.depth > longest and window.taps == window.pixels == 1:
        whole = max(step, 2 * WORD)  # The partial sums that follow a part must be aligned.
        part = ceil(window.depth / ceil(window.depth / longest) / whole) * whole
        if not conv.depthwise:
            yield Strip(1, 1, 1, 1, part // step, depthwise=False)
            return
    widths = {1, axis.kernel, axis.stride if axis.kernel % axis.stride == 0 else 1}
    if conv.depthwise or loadable:
        widths = {1 if conv.depthwise or window.depth % step == 0 else axis.kernel}
    for columns in sorted(widths):
        rows, length = window.rows.kernel, columns * window.depth
        steps = rows * ceil(length / step) if conv.depthwise else ceil(rows * length / step)
        slices, advance = axis.kernel // columns, axis.stride // columns
        overlaps = axis.dilation == 1 and axis.stride % columns == 0 and advance <= slices
        for outputs in range(1, min(axis.outputs, 256) + 1 if overlaps else 2):
            if axis.outputs % outputs == 0:
                count = (outputs - 1) * advance + slices
                yield Strip(outputs, count, advance, columns, steps, conv.depthwise)


def _tile(
    conv: Conv, window: Window, family: Family, strip: Strip, shape: tuple[int, int], wide: bool
) -> Tile:
    pixels, channels = shape[0], min(shape[1], len(conv.weights))
    if conv.depthwise:
        taps = window.taps
        unroll = max(count for count in range(1, 10) if taps % count == 0)
        return Tile(pixels, channels, taps, unroll, 0, family is DSP, offset=False)
    steps = window.columns.kernel // strip.columns * strip.steps
    products = shape[0] * shape[1] * family.step
    unroll = _unroll(steps, max(family.most_unrolled // products, 1))
    offset = conv.bits == 8 and (family.quads or family is DSP) and not wide
    most = _INT16_PRODUCTS // family.step if conv.bits == 16 else _QUAD_STEPS
    overflows = steps > most and (conv.bits == 16 or family.quads)
    drain = most // unroll if overflows else 0
    return Tile(pixels, channels, steps, unroll, drain, wide, offset)


def _repacked_bytes(conv: Conv, window: Window, tile: Tile) -> int:
    """A Cortex-M0 repacks a wide int8 layer that has whole quads, and whole words in a pixel."""
    channels = len(conv.weights)
    repacks = tile.wide and conv.bits == 8 and channels % 4 == window.depth % WORD == 0
    return channels * (tile.steps * DSP.step + _CHANNEL_BYTES) if repacks else 0


def _unroll(steps: int, most: int) -> int:
    """A long pass of the loop that leaves few steps over, since those are written out as well."""
    if steps <= most:
        return steps
    return min(range(most, most // 2, -1), key=lambda unroll: steps % unroll + (most - unroll) / 4)
