"""From TFLite operators to integer layers. What cannot run exactly is refused here, by name."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from augpitn.compiler import operators as op
from augpitn.compiler.fixed_point import Rescale
from augpitn.compiler.layers import (
    Add,
    Axis,
    Conv,
    Layer,
    MaxPool,
    Mul,
    Network,
    Reshape,
    Transpose,
    Window,
)
from augpitn.compiler.operators import Operator, OperatorGraph, Tensor
from augpitn.compiler.tflite_file import read_tflite
from augpitn.core.arrays import Floats, Ints
from augpitn.core.errors import InputError

MAX_TENSOR_BYTES = 1 << 24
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
    dtype = graph.inputs[0].dtype
    for tensor in (*graph.inputs, *(operator.output for operator in graph.operators)):
        _require(tensor.dtype.kind != "f", f"tensor {tensor.name!r} is float: quantize it fully")
    if unknown := [kind for kind in graph.kinds if kind not in _LOWERINGS]:
        raise InputError(f"it has {', '.join(unknown)}; supported are {', '.join(_LOWERINGS)}")
    for tensor in graph.inputs:
        _check_activation(tensor, dtype)

    ready, layers = set(graph.inputs), []
    for number, operator in enumerate(graph.operators):
        try:
            _check_activation(operator.output, dtype)
            layer = _LOWERINGS[operator.kind](operator)
            for tensor in layer.inputs:
                _check_activation(tensor, dtype)
                _require(tensor in ready or tensor.data is not None, "an input is never written")
            _require(layer.output not in ready, "its output is written twice")
        except InputError as error:
            raise InputError(f"operator {number} ({operator.kind}): {error}") from error
        except (KeyError, IndexError, ValueError) as error:
            raise InputError(f"operator {number} ({operator.kind}) is malformed") from error
        ready.add(layer.output)
        layers.append(layer)
    _require(ready.issuperset(graph.outputs), "an output is never written")
    return Network(graph.inputs, tuple(layers), graph.outputs)


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise InputError(otherwise)


def _check_activation(tensor: Tensor, dtype: np.dtype[Any]) -> None:
    name = f"tensor {tensor.name!r}"
    _require(
        tensor.dtype == dtype and dtype in (np.int8, np.int16),
        f"{name} is {tensor.dtype}, but activations must be all int8 or all int16",
    )
    _require(
        min(tensor.shape, default=1) > 0 and tensor.nbytes <= MAX_TENSOR_BYTES,
        f"{name} is empty or larger than {MAX_TENSOR_BYTES >> 20} MB",
    )
    _require(tensor.scales.size == 1 and 0 < tensor.scale < np.inf, f"{name} needs one scale")
    low, high = tensor.limits if dtype == np.int8 else (0, 0)
    _require(low <= tensor.zero_point <= high, f"{name} has the zero point {tensor.zero_point}")


def _common(operator: Operator, *inputs: Tensor) -> tuple[str, tuple[Tensor, ...], Tensor, Any]:
    """The fields that every layer has."""
    activation = operator.options.get("fusedActivationFunction", op.NO_ACTIVATION)
    _require(activation in _ACTIVATION_RANGES, "its fused activation is no kind of ReLU")
    output = operator.output
    steps = (np.array(_ACTIVATION_RANGES[activation], np.float32) / output.scales[0]).astype(
        np.float64
    )
    rounded = np.sign(steps) * np.floor(np.abs(steps) + 0.5)
    low, high = np.clip(rounded + output.zero_point, *output.limits)
    return operator.kind, inputs, output, (int(low), int(high))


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


def _weighted(operator: Operator, window: Window, product: Floats) -> Conv:
    source, weights, *rest = operator.inputs
    if weights.data is None or weights.dtype != np.int8 or weights.zero_point:
        raise InputError("its weights are not constant, symmetric int8")
    channels = weights.shape[0]
    _require(weights.size == channels * window.taps * window.depth, "it is a grouped convolution")
    wide = source.dtype == np.int16
    bias: Ints = np.zeros(channels, np.int64)
    if rest:
        dtype = np.dtype(np.int64 if wide else np.int32)
        if rest[0].data is None or rest[0].dtype != dtype:
            raise InputError(f"its bias is not constant {dtype}")
        bias = rest[0].data.astype(np.int64).reshape(channels)
        _require(np.all(np.abs(bias) < 1 << 46), "its bias is too large")
    factor = np.broadcast_to(product.astype(np.float64) / operator.output.scale, channels)
    matrix = weights.data.reshape(channels, -1).astype(np.int64)
    rescale = _rescale(factor, most_left=7 if wide else 30)
    return Conv(*_common(operator, source), window, matrix, bias, rescale)


def _conv(operator: Operator) -> Layer:
    source, weights = operator.inputs[:2]
    window = _window(operator, weights.shape[1:3], weights.shape[0])
    return _weighted(operator, window, source.scale * weights.scales.astype(np.float64))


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


def _max_pool(operator: Operator) -> Layer:
    (source,), output = operator.inputs, operator.output
    same = abs(source.scale - output.scale) <= 1e-6 and source.zero_point == output.zero_point
    _require(same, "its input and output are quantized differently")
    kernel = operator.options["filterHeight"], operator.options["filterWidth"]
    return MaxPool(*_common(operator, source), _window(operator, kernel, source.shape[-1]))


def _operands(operator: Operator) -> tuple[Tensor, Tensor]:
    """Both inputs in the output's size. Only a constant can be broadcast."""
    shape = operator.output.shape
    first, second = (
        tensor
        if tensor.data is None
        else replace(tensor, shape=shape, data=np.broadcast_to(tensor.data, shape))
        for tensor in operator.inputs
    )
    _require(first.size == second.size == operator.output.size, "it broadcasts an activation")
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
    source = operator.inputs[0]
    _require(source.data is None, "it reshapes a constant")
    _require(source.size == operator.output.size, "its shapes do not match")
    return Reshape(*_common(operator, source))


def _transpose(operator: Operator) -> Layer:
    source, permutation = operator.inputs
    if permutation.data is None or len(source.shape) > 4:
        raise InputError("it needs a constant order of at most four axes")
    order = tuple(int(axis) for axis in permutation.data)
    _require(sorted(order) == list(range(len(source.shape))), "its order is malformed")
    shape = tuple(source.shape[axis] for axis in order)
    _require(operator.output.shape == shape, "its shapes do not match")
    return Transpose(*_common(operator, source), order)


_LOWERINGS: dict[str, Callable[[Operator], Layer]] = {
    "ADD": _add,
    "CONV_2D": _conv,
    "FULLY_CONNECTED": _fully_connected,
    "MAX_POOL_2D": _max_pool,
    "MUL": _mul,
    "RESHAPE": _reshape,
    "TRANSPOSE": _transpose,
}
