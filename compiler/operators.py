"""A graph as a `.tflite` file holds it: tensors, with their scales, and TFLite's operators."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import prod
from typing import Any

import numpy as np

from augpitn.core.arrays import Floats, Ints

Shape = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Tensor:
    """An activation, or a constant if it has data. Shapes include the batch."""

    name: str
    shape: Shape
    dtype: np.dtype[Any]
    scales: Floats = field(default_factory=lambda: np.empty(0, np.float32))
    """One for the whole tensor, one for each output channel, or none if it is not quantized."""
    zero_point: int = 0
    data: np.ndarray | None = None

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def scale(self) -> float:
        return float(self.scales[0])

    @property
    def limits(self) -> tuple[int, int]:
        """Of its integers. A float tensor has none, and gives those of int32."""
        info = np.iinfo(np.int32 if self.dtype.kind == "f" else self.dtype)
        return int(info.min), int(info.max)

    def dequantize(self, integers: Ints) -> Floats:
        return (integers.astype(np.float64) - self.zero_point) * self.scale


@dataclass(frozen=True)
class Operator:
    kind: str
    """TFLite's name for it, such as `CONV_2D`."""
    inputs: tuple[Tensor, ...]
    output: Tensor
    options: Mapping[str, Any] = field(default_factory=dict)
    """The fields of its options table, under the schema's names."""


@dataclass(frozen=True)
class OperatorGraph:
    inputs: tuple[Tensor, ...]
    operators: tuple[Operator, ...]
    outputs: tuple[Tensor, ...]

    @property
    def kinds(self) -> list[str]:
        return sorted({operator.kind for operator in self.operators})


# Values of the schema's ActivationFunctionType and Padding.
NO_ACTIVATION, RELU, RELU_N1_TO_1, RELU6 = range(4)
SAME, VALID = range(2)


def constant(name: str, data: np.ndarray, scales: Floats | None = None) -> Tensor:
    scales = np.asarray(() if scales is None else scales, np.float32)
    return Tensor(name, data.shape, data.dtype, scales, data=data)
