"""From TFLite operators to integer layers. What cannot run exactly is refused here, by name."""

from collections.abc import Callable
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from augpitn.compiler import activations, layers
from augpitn.compiler import operators as op
from augpitn.compiler.fixed_point import Rescale
from augpitn.compiler.layers import Add, Axis, Conv, Layer, Mul, Network, Window
from augpitn.compiler.operators import Operator, OperatorGraph, Tensor
from augpitn.compiler.shape_arithmetic import fold_shapes
from augpitn.compiler.support import QUANTIZE_FULLY, refuse_unsupported
from augpitn.compiler.tflite_file import read_tflite
from augpitn.core.arrays import Floats, Ints
from augpitn.core.errors import InputError

MAX_TENSOR_BYTES = 1 << 24
# More values than these could overflow a 32-bit sum.
_MOST_INT16_TAPS, _MOST_POOLED, _MOST_CLASSES = 511, (1 << 15) - 1, 4095
_ACTIVATION_RANGES = {
    op.NO_ACTIVATION: (-np.inf, np.inf),
    op.RELU: (0, np.inf),
    op.RELU_N1_TO_1: (-1, 1),
    op.RELU6: (0, 6),
}


def load_network(content: bytes, name: str = "the model") -> Network:
    """The integer network in a `.tflite` file."""
    try:
        return lower(read_tflite(content))
    except InputError as error:
        raise InputError(f"{name} cannot be used: {error}") from error


def lower(graph: OperatorGraph) -> Network:
    _require(graph.inputs and graph.operators and graph.outputs, "it is empty")
    refuse_unsupported(graph.kinds)
    operators = fold_shapes(graph)
    tensors = (*graph.inputs, *(operator.output for operator in operators.values()))
    dtype = np.dtype(np.int16 if any(tensor.dtype == np.int16 for tensor in tensors) else np.int8)

    ready, lowered = set(graph.inputs), []
    for number, operator in operators.items():
        try:
            _check_types(operator, dtype)
            for layer in _with_repeat(_LOWERINGS[operator.kind](operator), operator):
                for tensor in layer.inputs:
                    _require(
                        tensor in ready or tensor.data is not None, "an input is never written"
                    )
                _require(layer.output not in ready, "its output is written twice")
                ready.add(layer.output)
                lowered.append(layer)
        except InputError as error:
            raise InputError(f"operator {number} ({operator.kind}): {error}") from error
        except (KeyError, IndexError, ValueError, TypeError, ZeroDivisionError) as error:
            raise InputError(f"operator {number} ({operator.kind}) is malformed") from error
    _require(ready.issuperset(graph.outputs), "an output is never written")
    read = {tensor for layer in lowered for tensor in layer.inputs}
    for tensor in graph.inputs:
        _require(tensor in read and tensor.data is None, f"its input {tensor.name!r} is not used")
    return Network(graph.inputs, tuple(lowered), graph.outputs)


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise InputError(otherwise)


def _check_types(operator: Operator, dtype: np.dtype[Any]) -> None:
    """Only QUANTIZE and DEQUANTIZE see any type but that of the network's activations."""
    sources = operator.inputs[: None if operator.kind in ("ADD", "MUL", "CONCATENATION") else 1]
    read, written = {dtype.name}, {dtype.name}
    unsigned = {"uint8"} if dtype == np.int8 else set()
    if operator.kind == "QUANTIZE":
        read |= {"float32", *unsigned}
        written |= unsigned if sources[0].dtype.kind != "f" else set()
    elif operator.kind == "DEQUANTIZE":
        _require(sources[0].data is None, f"its weights are for float layers: {QUANTIZE_FULLY}")
        written = {"float32"}
    for tensor in sources:
        _check_activation(tensor, read)
    _check_activation(operator.output, written)


def _check_activation(tensor: Tensor, types: set[str]) -> None:
    name, real = f"tensor {tensor.name!r}", tensor.dtype.kind == "f"
    if tensor.dtype.name not in types:
        rule = "" if real else ", but activations must be all int8 or all int16"
        raise InputError(f"{name} is {tensor.dtype}{rule}: {QUANTIZE_FULLY}")
    _require(
        min(tensor.shape, default=1) > 0 and tensor.nbytes <= MAX_TENSOR_BYTES,
        f"{name} is empty or larger than {MAX_TENSOR_BYTES >> 20} MB",
    )
    if not real:
        _require(tensor.scales.size == 1 and 0 < tensor.scale < np.inf, f"{name} needs one scale")
        low, high = (0, 0) if tensor.dtype == np.int16 else tensor.limits
        _require(low <= tensor.zero_point <= high, f"{name} has the zero point {tensor.zero_point}")


def _common(
    operator: Operator, *inputs: Tensor
) -> tuple[str, tuple[Tensor, ...], Tensor, Any, bool]:
    """The fields that every layer has."""
    activation = operator.options.get("fusedActivationFunction", op.NO_ACTIVATION)
    _require(activation in _ACTIVATION_RANGES, "its fused activation is no kind of ReLU")
    output = operator.output
    if activation == op.NO_ACTIVATION:
        return operator.kind, inputs, output, output.limits, False
    steps = (np.array(_ACTIVATION_RANGES[activation], np.float32) / output.scales[0]).astype(
        np.float64
    )
    rounded = np.sign(steps) * np.floor(np.abs(steps) + 0.5)
    low, high = np.clip(rounded + output.zero_point, *output.limits)
    return operator.kind, inputs, output, (int(low), int(high)), activation != op.RELU_N1_TO_1


def _rescale(factor: Any, most_left: int) -> Rescale:
    _require(np.all((factor >= 0) & (factor < 2.0**most_left)), "its scales are too far apart")
    return Rescale.by(factor)


def _window(operator: Operator, kernel: tuple[int, ...], channels: int) -> Window:
    batch, *sides, depth = operator.inputs[0].shape
    _require(batch == 1, "its batch is not 1")
    axes = []
    for side, size, taps in zip("HW", sides, kernel, strict=True):
        stride = operator.options[f"stride{side}"]
        dilation = operator.options.get(f"dilation{side}Factor", 1)
        _require(
            0 < min(stride, dilation, taps) <= max(stride, dilation, taps) < 1 << 15,
            "its window is malformed",
        )
        span = (taps - 1) * dilation + 1
        same = operator.options["padding"] == op.SAME
        outputs = (size - (1 if same else span)) // stride + 1
        before = max((outputs - 1) * stride + span - size, 0) // 2
        axes.append(Axis(size, taps, stride, dilation, before, outputs))
    expected = (1, axes[0].outputs, axes[1].outputs, channels)
    _require(operator.output.shape == expected, f"its output should have the shape {expected}")
    return Window(axes[0], axes[1], depth)


def _weighted(operator: Operator, window: Window, product: Floats, depthwise: bool = False) -> Conv:
    source, weights, *rest = operator.inputs
    if weights.data is None or weights.dtype != np.int8 or weights.zero_point:
        raise InputError("its weights are not constant, symmetric int8")
    data = np.moveaxis(weights.data, 3, 0) if depthwise else weights.data
    channels = len(data)
    _require(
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
        _require(np.all(np.abs(bias) < 1 << 46), "its bias is too large")
    factor = np.broadcast_to(product.astype(np.float64) / operator.output.scale, channels)
    matrix = data.reshape(channels, -1).astype(np.int64)
    # A channel whose factor rounds to nothing is the same as one with no weights and no bias.
    alive = _rescale(factor, most_left=7 if wide else 30).multiplier != 0
    rescale = Rescale.by(np.where(alive, factor, 0.25))
    return Conv(
        *_common(operator, source),
        window,
        matrix * alive[:, None],
        bias * alive,
        rescale,
        depthwise,
    )


def _conv(operator: Operator) -> Layer:
    source, weights = operator.inputs[:2]
    window = _window(operator, weights.shape[1:3], weights.shape[0])
    return _weighted(operator, window, source.scale * weights.scales.astype(np.float64))


def _depthwise_conv(operator: Operator) -> Layer:
    source, weights = operator.inputs[:2]
    _, height, width, channels = weights.shape
    window = _window(operator, (height, width), channels)
    _require(channels % window.depth == 0, "its shapes do not match")
    _require(
        source.dtype == np.int8 or window.taps <= _MOST_INT16_TAPS,
        f"in int16 its window may have at most {_MOST_INT16_TAPS} taps",
    )
    layer = _weighted(operator, window, source.scale * weights.scales.astype(np.float64), True)
    # With one input channel it is an ordinary convolution.
    return replace(layer, depthwise=window.depth > 1)


def _with_repeat(layer: Layer, operator: Operator) -> list[Layer]:
    """A depth multiplier becomes a step of its own, which repeats each channel."""
    if not (
        isinstance(layer, Conv) and layer.depthwise and len(layer.weights) > layer.window.depth
    ):
        return [layer]
    (source,), channels = layer.inputs, len(layer.weights)
    repeated = replace(source, shape=(*source.shape[:3], channels), data=None)
    _check_activation(repeated, {source.dtype.name})
    repeat = layers.Repeat(f"{operator.kind} input", (source,), repeated, source.limits, False)
    return [
        repeat,
        replace(layer, inputs=(repeated,), window=replace(layer.window, depth=channels)),
    ]


def _fully_connected(operator: Operator) -> Layer:
    source, weights = operator.inputs[:2]
    channels, depth = weights.shape
    rows = source.size // depth
    _require(not operator.options.get("weightsFormat"), "its weights are shuffled")
    _require(
        (source.size, operator.output.size) == (rows * depth, rows * channels),
        "its shapes do not match",
    )
    # With one scale for all the weights, TFLite Micro takes this product in single precision.
    product: Floats = source.scale * weights.scales.astype(np.float64)
    if weights.scales.size == 1:
        product = product.astype(np.float32)
        for bias in operator.inputs[2:]:
            error = abs(bias.scale - product[0]) / operator.output.scale
            _require(error <= 0.02, "its bias's scale is not the input's times the weights'")
    return _weighted(operator, Window(Axis(1), Axis(rows, outputs=rows), depth), product)


def _require_same_quantization(output: Tensor, *sources: Tensor) -> None:
    for source in sources:
        same = abs(source.scale - output.scale) <= 1e-6 and source.zero_point == output.zero_point
        _require(same, "its input and output are quantized differently")


def _pool(operator: Operator) -> Layer:
    (source,) = operator.inputs
    _require_same_quantization(operator.output, source)
    kernel = operator.options["filterHeight"], operator.options["filterWidth"]
    _require(prod(kernel) <= _MOST_POOLED, f"its window has over {_MOST_POOLED:,} values")
    pool = layers.MaxPool if operator.kind == "MAX_POOL_2D" else layers.AveragePool
    return pool(*_common(operator, source), _window(operator, kernel, source.shape[-1]))


def _mean(operator: Operator) -> Layer:
    (source, which), output = operator.inputs, operator.output
    if which.data is None:
        raise InputError("its axes are not constant")
    shape = source.shape
    axes = sorted({range(len(shape))[axis] for axis in which.data.ravel()})
    outer, inner = prod(shape[: axes[0]]), prod(shape[axes[-1] + 1 :])
    count = prod(shape[axis] for axis in axes)
    _require(outer * count * inner == source.size, "its axes are not next to each other")
    _require(output.size == outer * inner, "its shapes do not match")
    _require(count <= _MOST_POOLED, f"it averages over {_MOST_POOLED:,} values")
    # TFLite Micro divides the multiplier by the count, keeping as many bits as it can.
    whole = _rescale(np.float64(source.scale) / output.scale, most_left=8)
    bits = min(count.bit_length() - 1, 31 - int(whole.shift))
    rescale = Rescale((whole.multiplier << bits) // count, whole.shift + bits)
    window = Window(Axis(outer, outputs=outer), Axis(count, kernel=count), inner)
    return layers.Mean(*_common(operator, source), window, rescale)


def _same_size(operator: Operator) -> Tensor:
    _require(operator.inputs[0].size == operator.output.size, "its shapes do not match")
    return operator.inputs[0]


def _require_int8_output(operator: Operator, scale: float, zero_point: int) -> None:
    output = operator.output
    _require(output.dtype == np.int8, f"it is supported only in int8: {QUANTIZE_FULLY}")
    _require(
        abs(output.scale / scale - 1) < 1e-3 and output.zero_point == zero_point,
        f"its output must have the scale 1/{1 / scale:g} and the zero point {zero_point}",
    )


def _logistic(operator: Operator) -> Layer:
    _require_int8_output(operator, 1 / 256, -128)
    source = _same_size(operator)
    return layers.Lookup(*_common(operator, source), activations.logistic_table(source))


def _tanh(operator: Operator) -> Layer:
    _require_int8_output(operator, 1 / 128, 0)
    source = _same_size(operator)
    return layers.Lookup(*_common(operator, source), activations.tanh_table(source))


def _softmax(operator: Operator) -> Layer:
    _require_int8_output(operator, 1 / 256, -128)
    source = _same_size(operator)
    _require(source.shape == operator.output.shape, "its shapes do not match")
    _require(source.shape[-1] <= _MOST_CLASSES, f"it has over {_MOST_CLASSES:,} classes")
    table = activations.exponentials(source.scale * operator.options["beta"])
    return layers.Softmax(*_common(operator, source), table)


def _quantize(operator: Operator) -> Layer:
    source, output = _same_size(operator), operator.output
    if source.dtype.kind == "f":
        return layers.Quantize(*_common(operator, source))
    _require(output.dtype != np.int16, f"it goes from int16 to int16: {QUANTIZE_FULLY}")
    rescale = _rescale(np.float64(source.scale) / output.scale, most_left=22)
    table = rescale(activations.centred_bytes(source)) + output.zero_point
    return layers.Lookup(*_common(operator, source), np.clip(table, *output.limits))


def _dequantize(operator: Operator) -> Layer:
    return layers.Dequantize(*_common(operator, _same_size(operator)))


def _pad(operator: Operator) -> Layer:
    source, widths = operator.inputs
    if widths.data is None or len(source.shape) > 4:
        raise InputError("it needs constant widths for at most four axes")
    _require_same_quantization(operator.output, source)
    before, after = widths.data.reshape(len(source.shape), 2).T
    shape = tuple(before + source.shape + after)
    _require(widths.data.min() >= 0 and shape == operator.output.shape, "its shapes do not match")
    return layers.Pad(*_common(operator, source), tuple(before.tolist()))


def _concatenation(operator: Operator) -> Layer:
    sources, shape = operator.inputs, operator.output.shape
    _require_same_quantization(operator.output, *sources)
    _require(not operator.options.get("fusedActivationFunction"), "it has a fused activation")
    axis = range(len(shape))[operator.options["axis"]]
    others = {(*t.shape[:axis], *t.shape[axis + 1 :]) for t in (*sources, operator.output)}
    length = sum(source.shape[axis] for source in sources)
    _require(len(others) == 1 and length == shape[axis], "its shapes do not match")
    return layers.Concatenation(*_common(operator, *sources), axis)


def _operands(operator: Operator) -> tuple[Tensor, Tensor]:
    """Both inputs in the output's size. Only a constant can be broadcast."""
    shape = operator.output.shape
    first, second = (
        tensor
        if tensor.data is None
        else replace(tensor, shape=shape, data=np.broadcast_to(tensor.data, shape))
        for tensor in operator.inputs
    )
    _require(
        first.size == second.size == operator.output.size,
        "it broadcasts an activation, and only constants can be: give both inputs one shape",
    )
    return first, second


def _add(operator: Operator) -> Layer:
    operands = _operands(operator)
    headroom = 20 if operator.output.dtype == np.int8 else 15
    shared = 2 * max(tensor.scale for tensor in operands)
    to_shared = tuple(Rescale.by(tensor.scale / shared) for tensor in operands)
    to_output = _rescale(shared / (2**headroom * operator.output.scale), most_left=0)
    return Add(*_common(operator, *operands), headroom, to_shared, to_output)


def _mul(operator: Operator) -> Layer:
    first, second = _operands(operator)
    rescale = _rescale(first.scale * second.scale / operator.output.scale, most_left=30)
    return Mul(*_common(operator, first, second), rescale)


def _reshape(operator: Operator) -> Layer:
    source = _same_size(operator)
    _require(source.data is None, "it reshapes a constant")
    return layers.Reshape(*_common(operator, source))


def _transpose(operator: Operator) -> Layer:
    source, permutation = operator.inputs
    if permutation.data is None or len(source.shape) > 4:
        raise InputError("it needs a constant order of at most four axes")
    order = tuple(int(axis) for axis in permutation.data)
    _require(sorted(order) == list(range(len(source.shape))), "its order is malformed")
    shape = tuple(source.shape[axis] for axis in order)
    _require(operator.output.shape == shape, "its shapes do not match")
    return layers.Transpose(*_common(operator, source), order)


_LOWERINGS: dict[str, Callable[[Operator], Layer]] = {
    "ADD": _add,
    "AVERAGE_POOL_2D": _pool,
    "CONCATENATION": _concatenation,
    "CONV_2D": _conv,
    "DEPTHWISE_CONV_2D": _depthwise_conv,
    "DEQUANTIZE": _dequantize,
    "EXPAND_DIMS": _reshape,
    "FULLY_CONNECTED": _fully_connected,
    "LOGISTIC": _logistic,
    "MAX_POOL_2D": _pool,
    "MEAN": _mean,
    "MUL": _mul,
    "PAD": _pad,
    "QUANTIZE": _quantize,
    "RESHAPE": _reshape,
    "SOFTMAX": _softmax,
    "SQUEEZE": _reshape,
    "TANH": _tanh,
    "TRANSPOSE": _transpose,
}
