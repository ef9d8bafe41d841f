"""From the float graph to TFLite's operators, in float or in integers."""

from dataclasses import replace
from typing import Literal

import numpy as np

from augpitn.compiler.add_line import find_line
from augpitn.compiler.interpreter import run_layer
from augpitn.compiler.layers import Add, Layer
from augpitn.compiler.lowering import lower
from augpitn.compiler.operators import (
    NO_ACTIVATION,
    RELU,
    SAME,
    Operator,
    OperatorGraph,
    Tensor,
    constant,
)
from augpitn.core.arrays import Floats, Ints
from augpitn.core.graph import Graph, Node, Shape
from augpitn.export.rounding import round_weights

Precision = Literal["int8", "int16x8"]

# How many times as far as calibration shows an activation may go. int16 has steps to spare.
_HEADROOM = {"int8": 1.5, "int16x8": 3.0}
# Requantization is cheaper for factors under a half, and every person's must be alike in that.
_LARGEST_FACTOR = np.float32(0.49)
_NUDGES = 20
_AUGMENTED_SHARE = 0.8
_KINDS = {"conv": "CONV_2D", "dense": "FULLY_CONNECTED", "add": "ADD", "mul": "MUL"}


def operator_for(node: Node, inputs: tuple[Tensor, ...], output: Tensor) -> Operator:
    """The TFLite operator that does what a node of the float graph does."""
    if node.kind == "flatten":
        shape = constant(f"{node.name}.shape", np.array(output.shape, np.int32))
        return Operator("RESHAPE", (*inputs, shape), output)
    options = {"fusedActivationFunction": RELU if node.relu else NO_ACTIVATION}
    if node.kind == "conv":
        options |= {"padding": SAME, "strideH": 1, "strideW": 1}
    return Operator(_KINDS[node.kind], inputs, output, options)


def float_operators(graph: Graph) -> OperatorGraph:
    tensors = {
        name: Tensor(name, (1, *shape), np.dtype(np.float32))
        for name, shape in graph.shapes.items()
    }
    operators = []
    for node in graph.nodes:
        inputs = [tensors[name] for name in node.inputs]
        for role, data in (("weights", node.weights), ("bias", node.bias)):
            if data is not None:
                inputs.append(constant(f"{node.name}.{role}", data.astype(np.float32)))
        operators.append(operator_for(node, tuple(inputs), tensors[node.name]))
    inputs_of_graph = tuple(tensors[name] for name in graph.inputs)
    return OperatorGraph(inputs_of_graph, tuple(operators), (operators[-1].output,))


def calibration_rows(beats: Floats, augmented: Floats) -> Floats:
    """Augmented beats already reach far, so they are drawn in, and get less of the headroom."""
    return np.concatenate([beats, _AUGMENTED_SHARE * augmented], dtype=np.float64)


def quantize(graph: Graph, rows: Floats, precision: Precision = "int8") -> OperatorGraph:
    """Quantize layer by layer, each on the integers that the layers before it really give."""
    dtype: np.dtype[np.integer] = np.dtype("int8" if precision == "int8" else "int16")
    exact = graph.trace(rows)

    tensors: dict[str, Tensor] = {}
    integers: dict[str, Ints] = {}
    for name, shape in graph.inputs.items():
        # The estimator keeps every input within ±1.
        scale = np.array([-1 / np.iinfo(dtype).min], np.float32)
        tensors[name] = Tensor(name, (1, *shape), dtype, scale)
        steps = np.round(exact[name].reshape(len(rows), -1) / scale)
        integers[name] = np.clip(steps, *tensors[name].limits).astype(dtype)

    operators = []
    for node in graph.nodes:
        sources = tuple(tensors[name] for name in node.inputs)
        shape = (1, *exact[node.name].shape[1:])
        if node.kind == "flatten":
            output = replace(sources[0], name=node.name, shape=shape)
        else:
            low, high = _reach(node, exact, _HEADROOM[precision])
            output = _activation(node.name, shape, dtype, low, high)
        if node.weights is not None:
            wanted = exact[node.inputs[0]]
            given = sources[0].dequantize(integers[node.inputs[0]]).reshape(wanted.shape)
            weights, bias = _constants(node, sources[0], output, wanted, given)
            sources += weights, bias
            least_scale = bias.scales.max() / _LARGEST_FACTOR
            output = replace(output, scales=np.maximum(output.scales, least_scale))
        operator, layer = _lowered(node, sources, output)
        operators.append(operator)
        tensors[node.name] = operator.output
        integers[node.name] = run_layer(layer, *(integers[name] for name in node.inputs))
    inputs = tuple(tensors[name] for name in graph.inputs)
    return OperatorGraph(inputs, tuple(operators), (operators[-1].output,))


def _lowered(node: Node, sources: tuple[Tensor, ...], output: Tensor) -> tuple[Operator, Layer]:
    """An int8 ADD's scale is nudged until one multiply-add is exact, as that is far faster."""
    for _ in range(_NUDGES):
        operator = operator_for(node, sources, output)
        inputs = sources[: len(node.inputs)]
        (layer,) = lower(OperatorGraph(inputs, (operator,), (output,))).layers
        if not isinstance(layer, Add) or output.dtype != np.int8 or find_line(layer):
            break
        output = replace(output, scales=output.scales * np.float32(1 + 2**-10))
    return operator, layer


def _reach(node: Node, exact: dict[str, Floats], headroom: float) -> tuple[float, float]:
    """The range of a layer's output, with each element's stretched about its own mean.

    That is done ahead of the ReLU, where a unit that is seldom active still shows how it varies.
    """
    linear = replace(node, relu=False)(*(exact[name] for name in node.inputs))
    mean = linear.mean(axis=0)
    low, high = (mean + headroom * (end - mean) for end in (linear.min(axis=0), linear.max(axis=0)))
    return 0.0 if node.relu else min(float(low.min()), 0.0), max(float(high.max()), 0.0)


def _activation(
    name: str, shape: Shape, dtype: np.dtype[np.integer], low: float, high: float
) -> Tensor:
    """int8 spends its steps on just this range. TFLite wants int16 symmetric."""
    high = max(high, low + 1e-6)
    if dtype == np.int16:
        return Tensor(name, shape, dtype, np.array([max(-low, high) / 32766], np.float32))
    scale = (high - low) / 254
    zero_point = -128 if low == 0 else min(-128 + int(np.ceil(-low / scale)), 126)
    return Tensor(name, shape, dtype, np.array([scale], np.float32), zero_point)


def _constants(
    node: Node, source: Tensor, output: Tensor, wanted: Floats, given: Floats
) -> tuple[Tensor, Tensor]:
    """The weights, and a bias that makes the mean output right despite all rounding so far."""
    assert node.weights is not None and node.bias is not None
    matrix = node.weights.reshape(len(node.weights), -1).astype(np.float64)
    wanted, given = (node.patches(batch).reshape(-1, matrix.shape[1]) for batch in (wanted, given))
    mean_output = wanted.mean(axis=0) @ matrix.T + node.bias
    # A dead channel's scale is kept large enough for its bias, and its factor, to be representable.
    least_scale = np.maximum(np.abs(mean_output) / 2**28, output.scale / 2**24) / source.scale
    # CMSIS-NN's int16 dense kernel takes one scale for all of its weights.
    per_channel = node.kind == "conv" or source.dtype == np.int8
    weights, scales = round_weights(matrix, given, least_scale, per_channel)
    bias = mean_output - given.mean(axis=0) @ weights.T * scales
    bias_scales = scales * source.scales
    bias_dtype = np.int32 if source.dtype == np.int8 else np.int64
    return (
        constant(f"{node.name}.weights", weights.reshape(node.weights.shape), scales),
        constant(f"{node.name}.bias", np.round(bias / bias_scales).astype(bias_dtype), bias_scales),
    )
