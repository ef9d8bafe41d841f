"""Integer layers, with every constant worked out. The reference and the C both run these."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import ClassVar

import numpy as np

from augpitn.compiler.fixed_point import Rescale
from augpitn.compiler.operators import Shape, Tensor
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
    def padded(self) -> bool:
        return self.before > 0 or (self.outputs - 1) * self.stride + self.span > self.size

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
        return self.rows.padded or self.columns.padded

    @property
    def simplified(self) -> "Window":
        """The same taps of the same outputs, in the same order, in one row where that can be."""
        rows, columns = self.rows, self.columns
        size = rows.size * columns.size
        if not self.padded and self.taps == 1 and self.pixels == size:
            return Window(Axis(1), Axis(size, outputs=size), self.depth)
        if not self.padded and self.pixels == 1 and self.taps == size:
            return Window(Axis(1), Axis(size, kernel=size), self.depth)
        if columns.size == columns.kernel == 1:
            return replace(self, rows=Axis(1), columns=rows)
        return self


@dataclass(frozen=True, eq=False)
class Layer:
    kernel: ClassVar[str]
    """The C function that runs it, without the prefix."""

    kind: str
    inputs: tuple[Tensor, ...]
    output: Tensor
    clamp: tuple[int, int]
    """The output's limits, narrowed by the activation function."""
    relu: bool
    """Whether that function takes negative values to zero."""

    @property
    def macs(self) -> int:
        return 0

    def __str__(self) -> str:
        source, output = (
            "x".join(map(str, t.shape[1:] or t.shape)) for t in (self.inputs[0], self.output)
        )
        return f"{self.kind} {source} -> {output}"


@dataclass(frozen=True, eq=False)
class Conv(Layer):
    """A convolution. A fully connected layer is one with a single tap."""

    kernel = "conv"

    window: Window
    weights: Ints
    """Channels × (taps × depth), or channels × taps if it is depthwise."""
    bias: Ints
    rescale: Rescale
    depthwise: bool = False

    @property
    def bits(self) -> int:
        return 8 * self.output.dtype.itemsize

    @property
    def macs(self) -> int:
        return self.window.pixels * self.weights.size


@dataclass(frozen=True, eq=False)
class Pool(Layer):
    kernel = "pool"
    method: ClassVar[str]

    window: Window


class MaxPool(Pool):
    method = "MAX"


class AveragePool(Pool):
    method = "AVERAGE"


@dataclass(frozen=True, eq=False)
class Mean(Pool):
    method = "MEAN"

    rescale: Rescale
    """It includes the division by the count."""


@dataclass(frozen=True, eq=False)
class Add(Layer):
    kernel = "add"

    headroom: int
    """Bits by which both inputs move up before they are brought to one scale."""
    input_rescales: tuple[Rescale, ...]
    rescale: Rescale


@dataclass(frozen=True, eq=False)
class Mul(Layer):
    kernel = "mul"

    rescale: Rescale


@dataclass(frozen=True, eq=False)
class Lookup(Layer):
    kernel = "lookup"

    table: Ints
    """The output for each input, by its byte."""


@dataclass(frozen=True, eq=False)
class Softmax(Layer):
    """Along the last axis."""

    kernel = "softmax"

    exponentials: Ints
    """In Q0, by how many steps a value lies below the largest. Those further down are 0."""


class Quantize(Layer):
    """From float."""

    kernel = "quantize"


class Dequantize(Layer):
    kernel = "dequantize"


@dataclass(frozen=True)
class Piece:
    """How one input is copied: the sizes of four axes, and their strides on both sides."""

    size: Shape
    source: Shape
    target: Shape
    offset: int = 0

    @classmethod
    def of(cls, size: Shape, source: Shape, target: Shape, offset: int = 0) -> "Piece":
        """Axes that follow on from each other on both sides become one."""
        axes: list[tuple[int, int, int]] = []
        for count, read, write in zip(size, source, target, strict=True):
            if axes and axes[-1][1:] == (count * read, count * write):
                axes[-1] = (axes[-1][0] * count, read, write)
            elif count > 1:
                axes.append((count, read, write))
        size, source, target = zip(*[(1, 0, 0)] * (4 - len(axes)), *axes, strict=True)
        return cls(size, source, target, offset)


def _strides(shape: Shape) -> Shape:
    return tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))


class Rearrange(Layer):
    """A layer that only moves values."""

    kernel = "rearrange"

    @property
    def pieces(self) -> list[Piece]:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Transpose(Rearrange):
    order: tuple[int, ...]

    @property
    def pieces(self) -> list[Piece]:
        strides, shape = _strides(self.inputs[0].shape), self.output.shape
        return [Piece.of(shape, tuple(strides[axis] for axis in self.order), _strides(shape))]


@dataclass(frozen=True, eq=False)
class Pad(Rearrange):
    before: Shape

    @property
    def pieces(self) -> list[Piece]:
        shape, target = self.inputs[0].shape, _strides(self.output.shape)
        return [Piece.of(shape, _strides(shape), target, int(np.dot(self.before, target)))]


@dataclass(frozen=True, eq=False)
class Concatenation(Rearrange):
    axis: int

    @property
    def pieces(self) -> list[Piece]:
        rows, pieces, offset = prod(self.output.shape[: self.axis]), [], 0
        for tensor in self.inputs:
            length = tensor.size // rows
            pieces.append(
                Piece.of((rows, length), (length, 1), (self.output.size // rows, 1), offset)
            )
            offset += length
        return pieces


@dataclass(frozen=True, eq=False)
class Broadcast(Rearrange):
    """Repeats an activation for the layer after it, along the axes where `source` has size 1."""

    source: Shape
    target: Shape

    def __str__(self) -> str:
        return f"broadcast for {super().__str__()}"

    @property
    def pieces(self) -> list[Piece]:
        steps = zip(self.source, _strides(self.source), strict=True)
        strides = tuple(stride * (size > 1) for size, stride in steps)
        return [Piece.of(self.target, strides, _strides(self.target))]


class Reshape(Layer):
    """The same bytes under another shape."""


@dataclass(frozen=True)
class Network:
    inputs: tuple[Tensor, ...]
    layers: tuple[Layer, ...]
    outputs: tuple[Tensor, ...]

    @property
    def bits(self) -> int:
        """Of its integer activations. Inputs and outputs may also be float or uint8."""
        return 16 if any(tensor.dtype == np.int16 for tensor in self.tensors) else 8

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
