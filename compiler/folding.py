"""Folding away the channels that cannot change an output.

Weight decay leaves whole channels of a trained model with only zero weights. Such a channel is a
constant, which the next convolution can take into its bias. A channel for which the next
convolution has only zero weights need not be computed at all.
"""

from dataclasses import replace

import numpy as np

from augpitn.compiler.fixed_point import Rescale
from augpitn.compiler.interpreter import accumulate, run_layer
from augpitn.compiler.layers import Conv, Layer, Lookup, Network, Pool, Reshape
from augpitn.compiler.operators import Tensor
from augpitn.core.arrays import Ints, Mask

# Every family is fastest on whole tiles, and this many channels are whole tiles of most.
_CHANNEL_MULTIPLE = 4


def fold_channels(network: Network) -> Network:
    """A network with the same outputs for every input, and the same steps."""
    layers = list(network.layers)
    # From the end, since dropping a layer's outputs may leave more of its inputs unused.
    for first in reversed(range(len(layers))):
        if chain := _chain(layers, first, network.outputs):
            for i, layer in zip(chain, _fold([layers[i] for i in chain]), strict=True):
                layers[i] = layer
    return Network(network.inputs, tuple(layers), network.outputs)


def _mixes_channels(layer: Layer) -> bool:
    return isinstance(layer, Conv) and not layer.depthwise


def _chain(layers: list[Layer], first: int, outputs: tuple[Tensor, ...]) -> list[int]:
    """A convolution, layers that keep its channels apart, and the next one, with no branches."""
    source, chain = layers[first], [first]
    if not isinstance(source, Conv) or source.depthwise:
        return []
    channels = len(source.weights)
    while True:
        tensor = layers[chain[-1]].output
        readers = [i for i, layer in enumerate(layers) if tensor in layer.inputs]
        if len(readers) != 1 or tensor in outputs:
            return []
        chain += readers
        reader = layers[readers[0]]
        if isinstance(reader, Conv) and not reader.depthwise:
            return chain if reader.window.depth % channels == 0 else []
        if isinstance(reader, Conv | Pool) and reader.window.depth != channels:
            return []
        if not isinstance(reader, Conv | Pool | Lookup | Reshape):
            return []


def _fold(chain: list[Layer]) -> list[Layer]:
    source, *between, last = chain
    assert isinstance(source, Conv) and isinstance(last, Conv)
    channels = len(source.weights)
    weights = last.weights.reshape(len(last.weights), -1, channels)
    dropped: Mask = ~np.asarray(weights.any(axis=(0, 1)))

    # Any input shows what the constant channels hold.
    values: Ints = np.zeros((1, source.inputs[0].size), np.int64)
    constant = np.flatnonzero(~source.weights.any(axis=1) & ~dropped)
    for layer in (source, *between) if constant.size else ():
        values = run_layer(layer, values)
    shares = np.zeros((channels, len(last.weights)), np.int64)
    for channel in constant:
        alone = (weights * (np.arange(channels) == channel)).reshape(last.weights.shape)
        sums = accumulate(replace(last, weights=alone), values)[0]
        # Padding can make a constant channel's share differ at the borders.
        dropped[channel], shares[channel] = np.all(sums == sums[0]), sums[0]

    kept = ~dropped
    spare = -kept.sum() % _CHANNEL_MULTIPLE if kept.any() else _CHANNEL_MULTIPLE
    kept[np.flatnonzero(dropped)[:spare]] = True
    if kept.all():
        return chain
    folded: list[Layer] = []
    for layer in (source, *between):
        folded.append(_narrowed(layer, kept, (folded[-1].output,) if folded else layer.inputs))
    window = replace(last.window, depth=last.window.depth // channels * int(kept.sum()))
    matrix = weights[:, :, kept].reshape(len(weights), -1)
    bias = last.bias + shares[~kept].sum(axis=0)
    inputs = (folded[-1].output,)
    return [*folded, replace(last, inputs=inputs, window=window, weights=matrix, bias=bias)]


def _narrowed(layer: Layer, kept: Mask, inputs: tuple[Tensor, ...]) -> Layer:
    """The layer with only some of its output channels."""
    count, (*outer, inner) = int(kept.sum()), layer.output.shape or (1,)
    if inner % len(kept):
        outer, inner = [1], layer.output.size
    output = replace(layer.output, shape=(*outer, inner // len(kept) * count))
    layer = replace(layer, inputs=inputs, output=output)
    if isinstance(layer, Conv | Pool) and not _mixes_channels(layer):
        layer = replace(layer, window=replace(layer.window, depth=count))
    if isinstance(layer, Conv):
        rescale = Rescale(layer.rescale.multiplier[kept], layer.rescale.shift[kept])
        weights: Ints = layer.weights[kept]
        return replace(layer, weights=weights, bias=layer.bias[kept], rescale=rescale)
    return layer
