"""What the lowering of every operator shares."""

from typing import Any

import numpy as np

from augpitn.compiler import layers
from augpitn.compiler import operators as op
from augpitn.compiler.fixed_point import Rescale
from augpitn.compiler.layers import Layer
from augpitn.compiler.operators import Operator, Shape, Tensor
from augpitn.core.errors import InputError

MAX_TENSOR_BYTES = 1 << 24
_ACTIVATION_RANGES = {
    op.NO_ACTIVATION: (-np.inf, np.inf),
    op.RELU: (0, np.inf),
    op.RELU_N1_TO_1: (-1, 1),
    op.RELU6: (0, 6),
}


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise InputError(otherwise)


def layer_fields(
    operator: Operator, *inputs: Tensor
) -> tuple[str, tuple[Tensor, ...], Tensor, Any, bool]:
    """The fields that every layer has."""
    activation = operator.options.get("fusedActivationFunction", op.NO_ACTIVATION)
    require(activation in _ACTIVATION_RANGES, "its fused activation is no kind of ReLU")
    output = operator.output
    if activation == op.NO_ACTIVATION:
        return operator.kind, inputs, output, output.limits, False
    steps = (np.array(_ACTIVATION_RANGES[activation], np.float32) / output.scales[0]).astype(
        np.float64
    )
    rounded = np.sign(steps) * np.floor(np.abs(steps) + 0.5)
    low, high = np.clip(rounded + output.zero_point, *output.limits)
    return operator.kind, inputs, output, (int(low), int(high)), activation != op.RELU_N1_TO_1


def checked_rescale(factor: Any, most_left: int) -> Rescale:
    require(np.all((factor >= 0) & (factor < 2.0**most_left)), "its scales are too far apart")
    return Rescale.by(factor)


def require_same_quantization(output: Tensor, *sources: Tensor) -> None:
    for source in sources:
        same = abs(source.scale - output.scale) <= 1e-6 and source.zero_point == output.zero_point
        require(same, "its input and output are quantized differently")


def same_size(operator: Operator) -> Tensor:
    require(operator.inputs[0].size == operator.output.size, "its shapes do not match")
    return operator.inputs[0]


def broadcast(
    operator: Operator, tensor: Tensor, output: Tensor, source: Shape, target: Shape
) -> Layer:
    """A step ahead of an operator that needs its input repeated."""
    return layers.Broadcast(operator.kind, (tensor,), output, output.limits, False, source, target)
