"""Lowering the operators that sum or pool over a window."""

from dataclasses import replace
from math import prod

import numpy as np

from augpitn.compiler import layers
from augpitn.compiler import operators as op
from augpitn.compiler.fixed_point import Rescale
from augpitn.compiler.layers import Axis, Conv, Layer, Window
from augpitn.compiler.lowering_common import (
    MAX_TENSOR_BYTES,
    broadcast,
    checked_rescale,
    layer_fields,
    require,
    require_same_quantization,
)
from augpitn.compiler.operators import Operator
from augpitn.core.arrays import Floats, Ints
from augpitn.core.errors import InputError

# More values than these could overflow a 32-bit sum.
_MOST_INT16_TAPS, _MOST_POOLED = 511, (1 << 15) - 1


def _window(operator: Operator, kernel: tuple[int, ...], channels: int) -> Window:
    batch, *sides, depth = operator.inputs[0].shape
    require(batch == 1, "its batch is not 1")
    axes = []
    for side, size, taps in zip("HW", sides, kernel, strict=True):
        stride = operator.options[f"stride{side}"]
        dilation = operator.options.get(f"dilation{side}Factor", 1)
        require(
            0 < min(stride, dilation, taps) <= max(stride, dilation, taps) < 1 << 15,
            "its window is malformed",
        )
        span = (taps - 1) * dilation + 1
        same = operator.options["padding"] == op.SAME
        outputs = (size - (1 if same else span)) // stride + 1
        before = max((outputs - 1) * stride + span - size, 0) // 2
        axes.append(Axis(size, taps, stride, dilation, before, outputs))
    expected = (1, axes[0].outputs, axes[1].outputs, channels)
    require(operator.output.shape == expected, f"its output should have the shape {expected}")
    return Window(axes[0], axes[1], depth)


def _weighted(operator: Operator, window: Window, product: Floats, depthwise: bool = False) -> Conv:
    source, weights, *rest = operator.inputs
    if weights.data is None or weights.dtype != np.int8 or weights.zero_point:
        raise InputError("its weights are not constant, symmetric int8")
    data = np.moveaxis(weights.data, 3, 0) if depthwise else weights.data
    channels = len(data)
    require(
        weights.size == channels * window.taps * (1 if depthwise else window.depth),
        "it is a grouped convolution: give it groups=1, or use a depthwise layer",
    )
    wide = source.dtype == np.int16
    bias: Ints = np.zeros(channels, np.int64)
    if rest:
        dtype = np.dtype(np.int64 if wide else np.int32)
        if rest[0].data is None or rest[0].dtype != dtype:
            raise InputError(f"its bias is not constant {dtype}")
        bias = rest[0].data.astype(np.int64).reshape(channels)
        require(np.all(np.abs(bias) < 1 << 46), "its bias is too large")
    factor = np.broadcast_to(product.astype(np.float64) / operator.output.scale, channels)
    matrix = data.reshape(channels, -1).astype(np.int64)
    # A channel whose factor rounds to nothing is the same as one with no weights and no bias.
    alive = checked_rescale(factor, most_left=7 if wide else 30).multiplier != 0
    rescale = Rescale.by(np.where(alive, factor, 0.25))
    return Conv(
        *layer_fields(operator, source),
        window,
        matrix * alive[:, None],
        bias * alive,
        rescale,
        depthwise,
    )


def conv(operator: Operator) -> Layer:
    source, weights = operator.inputs[:2]
    window = _window(operator, weights.shape[1:3], weights.shape[0])
    return _weighted(operator, window, source.scale * weights.scales.astype(np.float64))


def depthwise_conv(operator: Operator) -> list[Layer]:
    source, weights = operator.inputs[:2]
    _, height, width, channels = weights.shape
    window = _window(operator, (height, width), channels)
    require(channels % window.depth == 0, "its shapes do not match")
    require(
        source.dtype == np.int8 or window.taps <= _MOST_INT16_TAPS,
        f"in int16 its window may have at most {_MOST_INT16_TAPS} taps",
    )
    layer = _weighted(operator, window, source.scale * weights.scales.astype(np.float64), True)
    if window.depth in (1, channels):
        # With one input channel it is an ordinary convolution.
        return [replace(layer, depthwise=window.depth > 1)]
    # A depth multiplier becomes a step of its own, which repeats each channel.
    repeated = replace(source, shape=(*source.shape[:3], channels), data=None)
    require(repeated.nbytes <= MAX_TENSOR_BYTES, "its depth multiplier is too large")
    shapes = (source.size, 1), (source.size, channels // window.depth)
    return [
        broadcast(operator, source, repeated, *shapes),
        replace(layer, inputs=(repeated,), window=replace(window, depth=channels)),
    ]


def fully_connected(operator: Operator) -> Layer:
    source, weights = operator.inputs[:2]
    channels, depth = weights.shape
    rows = source.size // depth
    require(not operator.options.get("weightsFormat"), "its weights are shuffled")
    require(
        (source.size, operator.output.size) == (rows * depth, rows * channels),
        "its shapes do not match",
    )
    # With one scale for all the weights, TFLite Micro takes this product in single precision.
    product: Floats = source.scale * weights.scales.astype(np.float64)
    if weights.scales.size == 1:
        product = product.astype(np.float32)
        for bias in operator.inputs[2:]:
            error = abs(bias.scale - product[0]) / operator.output.scale
            require(error <= 0.02, "its bias's scale is not the input's times the weights'")
    return _weighted(operator, Window(Axis(1), Axis(rows, outputs=rows), depth), product)


def pool(operator: Operator) -> Layer:
    (source,) = operator.inputs
    require_same_quantization(operator.output, source)
    kernel = operator.options["filterHeight"], operator.options["filterWidth"]
    require(prod(kernel) <= _MOST_POOLED, f"its window has over {_MOST_POOLED:,} values")
    pool = layers.MaxPool if operator.kind == "MAX_POOL_2D" else layers.AveragePool
    return pool(*layer_fields(operator, source), _window(operator, kernel, source.shape[-1]))


def mean(operator: Operator) -> Layer:
    (source, which), output = operator.inputs, operator.output
    if which.data is None:
        raise InputError("its axes are not constant")
    shape = source.shape
    axes = sorted({range(len(shape))[axis] for axis in which.data.ravel()})
    outer, inner = prod(shape[: axes[0]]), prod(shape[axes[-1] + 1 :])
    count = prod(shape[axis] for axis in axes)
    require(outer * count * inner == source.size, "its axes are not next to each other")
    require(output.size == outer * inner, "its shapes do not match")
    require(count <= _MOST_POOLED, f"it averages over {_MOST_POOLED:,} values")
    # TFLite Micro divides the multiplier by the count, keeping as many bits as it can.
    whole = checked_rescale(np.float64(source.scale) / output.scale, most_left=8)
    bits = min(count.bit_length() - 1, 31 - int(whole.shift))
    rescale = Rescale((whole.multiplier << bits) // count, whole.shift + bits)
    window = Window(Axis(outer, outputs=outer), Axis(count, kernel=count), inner)
    return layers.Mean(*layer_fields(operator, source), window, rescale)
