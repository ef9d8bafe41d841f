"""From TFLite operators to integer layers. What cannot run exactly is refused here, by name."""

from collections.abc import Callable
from typing import Any

import numpy as np

from augpitn.compiler import lowering_elements as elements
from augpitn.compiler import lowering_windows as windows
from augpitn.compiler.layers import Layer, Network
from augpitn.compiler.lowering_common import (
    MAX_TENSOR_BYTES,
    require,
)
from augpitn.compiler.operators import Operator, OperatorGraph, Tensor
from augpitn.compiler.shape_arithmetic import fold_shapes
from augpitn.compiler.support import QUANTIZE_FULLY, refuse_unsupported
from augpitn.compiler.tflite_file import read_tflite
from augpitn.core.errors import InputError


def load_network(content: bytes, name: str = "the model") -> Network:
    """The integer network in a `.tflite` file."""
    try:
        return lower(read_tflite(content))
    except InputError as error:
        raise InputError(f"{name} cannot be used: {error}") from error


def lower(graph: OperatorGraph) -> Network:
    require(graph.inputs and graph.operators and graph.outputs, "it is empty")
    refuse_unsupported(graph.kinds)
    operators = fold_shapes(graph)
    tensors = (*graph.inputs, *(operator.output for operator in operators.values()))
    dtype = np.dtype(np.int16 if any(tensor.dtype == np.int16 for tensor in tensors) else np.int8)

    ready, lowered = set(graph.inputs), []
    for number, operator in operators.items():
        try:
            _check_types(operator, dtype)
            made = _LOWERINGS[operator.kind](operator)
            for layer in made if isinstance(made, list) else [made]:
                for tensor in layer.inputs:
                    require(tensor in ready or tensor.data is not None, "an input is never written")
                require(layer.output not in ready, "its output is written twice")
                ready.add(layer.output)
                lowered.append(layer)
        except InputError as error:
            raise InputError(f"operator {number} ({operator.kind}): {error}") from error
        except (KeyError, IndexError, ValueError, TypeError, ZeroDivisionError) as error:
            raise InputError(f"operator {number} ({operator.kind}) is malformed") from error
    require(ready.issuperset(graph.outputs), "an output is never written")
    read = {tensor for layer in lowered for tensor in layer.inputs}
    for tensor in graph.inputs:
        require(tensor in read and tensor.data is None, f"its input {tensor.name!r} is not used")
    return Network(graph.inputs, tuple(lowered), graph.outputs)


def _check_types(operator: Operator, dtype: np.dtype[Any]) -> None:
    """Only QUANTIZE and DEQUANTIZE see any type but that of the network's activations."""
    sources = operator.inputs[: None if operator.kind in ("ADD", "MUL", "CONCATENATION") else 1]
    read, written = {dtype.name}, {dtype.name}
    unsigned = {"uint8"} if dtype == np.int8 else set()
    if operator.kind == "QUANTIZE":
        read |= {"float32", *unsigned}
        written |= unsigned if sources[0].dtype.kind != "f" else set()
    elif operator.kind == "DEQUANTIZE":
        require(sources[0].data is None, f"its weights are for float layers: {QUANTIZE_FULLY}")
        written = {"float32"}
    for tensor in sources:
        _check_activation(tensor, read)
    _check_activation(operator.output, written)


def _check_activation(tensor: Tensor, types: set[str]) -> None:
    name, real = f"tensor {tensor.name!r}", tensor.dtype.kind == "f"
    if tensor.dtype.name not in types:
        rule = "" if real else ", but activations must be all int8 or all int16"
        raise InputError(f"{name} is {tensor.dtype}{rule}: {QUANTIZE_FULLY}")
    require(
        min(tensor.shape, default=1) > 0 and tensor.nbytes <= MAX_TENSOR_BYTES,
        f"{name} is empty or larger than {MAX_TENSOR_BYTES >> 20} MB",
    )
    if not real:
        require(tensor.scales.size == 1 and 0 < tensor.scale < np.inf, f"{name} needs one scale")
        low, high = (0, 0) if tensor.dtype == np.int16 else tensor.limits
        require(low <= tensor.zero_point <= high, f"{name} has the zero point {tensor.zero_point}")


_LOWERINGS: dict[str, Callable[[Operator], Layer | list[Layer]]] = {
    "ADD": elements.add,
    "AVERAGE_POOL_2D": windows.pool,
    "CONCATENATION": elements.concatenation,
    "CONV_2D": windows.conv,
    "DEPTHWISE_CONV_2D": windows.depthwise_conv,
    "DEQUANTIZE": elements.dequantize,
    "EXPAND_DIMS": elements.reshape,
    "FULLY_CONNECTED": windows.fully_connected,
    "LOGISTIC": elements.logistic,
    "MAX_POOL_2D": windows.pool,
    "MEAN": windows.mean,
    "MUL": elements.mul,
    "PAD": elements.pad,
    "QUANTIZE": elements.quantize,
    "RESHAPE": elements.reshape,
    "SOFTMAX": elements.softmax,
    "SQUEEZE": elements.reshape,
    "TANH": elements.tanh,
    "TRANSPOSE": elements.transpose,
}
