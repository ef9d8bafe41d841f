"""Lowering the operators that map, combine or move elements."""

from dataclasses import replace

import numpy as np

from augpitn.compiler import activations, layers
from augpitn.compiler.fixed_point import Rescale
from augpitn.compiler.layers import Add, Layer, Mul
from augpitn.compiler.lowering_common import (
    broadcast,
    checked_rescale,
    layer_fields,
    require,
    require_same_quantization,
    same_size,
)
from augpitn.compiler.operators import Operator, Tensor
from augpitn.compiler.support import QUANTIZE_FULLY
from augpitn.core.errors import InputError

# More exponentials than these could overflow their sum.
_MOST_CLASSES = 4095


def _require_int8_output(operator: Operator, scale: float, zero_point: int) -> None:
    output = operator.output
    require(output.dtype == np.int8, f"it is supported only in int8: {QUANTIZE_FULLY}")
    require(
        abs(output.scale / scale - 1) < 1e-3 and output.zero_point == zero_point,
        f"its output must have the scale 1/{1 / scale:g} and the zero point {zero_point}",
    )


def logistic(operator: Operator) -> Layer:
    _require_int8_output(operator, 1 / 256, -128)
    source = same_size(operator)
    return layers.Lookup(*layer_fields(operator, source), activations.logistic_table(source))


def tanh(operator: Operator) -> Layer:
    _require_int8_output(operator, 1 / 128, 0)
    source = same_size(operator)
    return layers.Lookup(*layer_fields(operator, source), activations.tanh_table(source))


def softmax(operator: Operator) -> Layer:
    _require_int8_output(operator, 1 / 256, -128)
    source = same_size(operator)
    require(source.shape == operator.output.shape, "its shapes do not match")
    require(source.shape[-1] <= _MOST_CLASSES, f"it has over {_MOST_CLASSES:,} classes")
    table = activations.exponentials(source.scale * operator.options["beta"])
    return layers.Softmax(*layer_fields(operator, source), table)


def quantize(operator: Operator) -> Layer:
    source, output = same_size(operator), operator.output
    require(source.data is None, f"it quantizes a constant: {QUANTIZE_FULLY}")
    if source.dtype.kind == "f":
        require(2.0**-100 < output.scale < 2.0**30, "its scale is out of range")
        return layers.Quantize(*layer_fields(operator, source))
    require(output.dtype != np.int16, f"it goes from int16 to int16: {QUANTIZE_FULLY}")
    rescale = checked_rescale(np.float64(source.scale) / output.scale, most_left=22)
    table = rescale(activations.centred_bytes(source)) + output.zero_point
    return layers.Lookup(*layer_fields(operator, source), np.clip(table, *output.limits))


def dequantize(operator: Operator) -> Layer:
    return layers.Dequantize(*layer_fields(operator, same_size(operator)))


def pad(operator: Operator) -> Layer:
    source, widths = operator.inputs
    if widths.data is None or len(source.shape) > 4:
        raise InputError("it needs constant widths for at most four axes")
    require_same_quantization(operator.output, source)
    before, after = widths.data.reshape(len(source.shape), 2).T
    shape = tuple(before + source.shape + after)
    require(widths.data.min() >= 0 and shape == operator.output.shape, "its shapes do not match")
    return layers.Pad(*layer_fields(operator, source), tuple(before.tolist()))


def concatenation(operator: Operator) -> Layer:
    sources, shape = operator.inputs, operator.output.shape
    require_same_quantization(operator.output, *sources)
    require(not operator.options.get("fusedActivationFunction"), "it has a fused activation")
    axis = range(len(shape))[operator.options["axis"]]
    others = {(*t.shape[:axis], *t.shape[axis + 1 :]) for t in (*sources, operator.output)}
    length = sum(source.shape[axis] for source in sources)
    require(len(others) == 1 and length == shape[axis], "its shapes do not match")
    return layers.Concatenation(*layer_fields(operator, *sources), axis)


def _operands(operator: Operator) -> tuple[list[Layer], list[Tensor]]:
    """The steps that broadcast activations, and both inputs in the output's size."""
    shape, steps, operands = operator.output.shape, [], []
    for tensor in operator.inputs:
        if tensor.data is not None:
            tensor = replace(tensor, shape=shape, data=np.broadcast_to(tensor.data, shape))
        elif tensor.size != operator.output.size:
            require(np.broadcast_shapes(tensor.shape, shape) == shape, "its shapes do not match")
            require(len(shape) <= 4, "it broadcasts an activation over more than four axes")
            source = (1,) * (len(shape) - len(tensor.shape)) + tensor.shape
            steps.append(broadcast(operator, tensor, replace(tensor, shape=shape), source, shape))
            tensor = steps[-1].output
        operands.append(tensor)
    require(len(operands) == 2, "it needs two inputs")
    return steps, operands


def add(operator: Operator) -> list[Layer]:
    steps, operands = _operands(operator)
    headroom = 20 if operator.output.dtype == np.int8 else 15
    shared = 2 * max(tensor.scale for tensor in operands)
    to_shared = tuple(Rescale.by(tensor.scale / shared) for tensor in operands)
    to_output = checked_rescale(shared / (2**headroom * operator.output.scale), most_left=0)
    return [*steps, Add(*layer_fields(operator, *operands), headroom, to_shared, to_output)]


def mul(operator: Operator) -> list[Layer]:
    steps, (first, second) = _operands(operator)
    rescale = checked_rescale(first.scale * second.scale / operator.output.scale, most_left=30)
    return [*steps, Mul(*layer_fields(operator, first, second), rescale)]


def reshape(operator: Operator) -> Layer:
    source = same_size(operator)
    require(source.data is None, "it reshapes a constant")
    return layers.Reshape(*layer_fields(operator, source))


def transpose(operator: Operator) -> Layer:
    source, permutation = operator.inputs
    if permutation.data is None or len(source.shape) > 4:
        raise InputError("it needs a constant order of at most four axes")
    order = tuple(int(axis) for axis in permutation.data)
    require(sorted(order) == list(range(len(source.shape))), "its order is malformed")
    shape = tuple(source.shape[axis] for axis in order)
    require(operator.output.shape == shape, "its shapes do not match")
    return layers.Transpose(*layer_fields(operator, source), order)
