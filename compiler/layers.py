"""Integer layers, with every constant worked out. The reference and the C both run these."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from augpitn.compiler.fixed_point import Rescale
from augpitn.compiler.operators import Tensor
from augpitn.core.arrays import Ints


@dataclass(frozen=True)
class Axis:
    """How a window slides along one side of an image."""

    size: int
    kernel: int = 1
    stride: int = 1
    dilation: int = 1
    before: int = 0
    """Padding ahead of the first element."""
    outputs: int = 1

    @property
    def span(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    @property
    def taps(self) -> Ints:
        """Outputs × kernel: the element that each tap reads, which may lie in the padding."""
        starts = np.arange(self.outputs) * self.stride - self.before
        return starts[:, None] + np.arange(self.kernel) * self.dilation


@dataclass(frozen=True)
class Window:
    rows: Axis
    columns: Axis
    depth: int

    @property
    def pixels(self) -> int:
        return self.rows.outputs * self.columns.outputs

    @property
    def taps(self) -> int:
        return self.rows.kernel * self.columns.kernel

    @property
    def padded(self) -> bool:
        return any(a.before or a.taps.max() >= a.size for a in (self.rows, self.columns))


@dataclass(frozen=True)
class Layer:
    kernel: ClassVar[str]
    """The C function that runs it, and the header that has it, without the prefix."""

    kind: str
    inputs: tuple[Tensor, ...]
    output: Tensor
    clamp: tuple[int, int]
    """The output's limits, narrowed by the activation function."""

    @property
    def macs(self) -> int:
        return 0

    def __str__(self) -> str:
        source, output = (
            "x".join(map(str, t.shape[1:] or t.shape)) for t in (self.inputs[0], self.output)
        )
        return f"{self.kind} {source} -> {output}"


@dataclass(frozen=True)
class Conv(Layer):
    """A convolution. A fully connected layer is one with a single tap."""

    kernel = "conv"

    window: Window
    weights: Ints
    """Channels × (taps × depth)."""
    bias: Ints
    rescale: Rescale

    @property
    def macs(self) -> int:
        return self.window.pixels * self.weights.size


@dataclass(frozen=True)
class MaxPool(Layer):
    kernel = "max_pool"

    window: Window


@dataclass(frozen=True)
class Add(Layer):
    kernel = "add"

    headroom: int
    """Bits by which both inputs move up before they are brought to one scale."""
    input_rescales: tuple[Rescale, ...]
    rescale: Rescale


@dataclass(frozen=True)
class Mul(Layer):
    kernel = "mul"

    rescale: Rescale


@dataclass(frozen=True)
class Transpose(Layer):
    kernel = "transpose"

    order: tuple[int, ...]


@dataclass(frozen=True)
class Reshape(Layer):
    """The same bytes under another shape."""


@dataclass(frozen=True)
class Network:
    inputs: tuple[Tensor, ...]
    layers: tuple[Layer, ...]
    outputs: tuple[Tensor, ...]

    @property
    def bits(self) -> int:
        return 8 * self.inputs[0].dtype.itemsize

    @cached_property
    def steps(self) -> tuple[Layer, ...]:
        """The layers that do work on the device."""
        return tuple(layer for layer in self.layers if not isinstance(layer, Reshape))

    @property
    def convs(self) -> dict[int, Conv]:
        """The steps that have weights, by number."""
        return {i: step for i, step in enumerate(self.steps) if isinstance(step, Conv)}

    @cached_property
    def tensors(self) -> tuple[Tensor, ...]:
        """In the device's numbering: the inputs, each step's output, then the outputs."""
        return (*self.inputs, *(step.output for step in self.steps), *self.outputs)

    @property
    def macs(self) -> int:
        return sum(layer.macs for layer in self.layers)
