"""The float graph: a trained network as plain arrays, ready for export.

Shapes leave out the batch. Images are height × width × channels, as in TFLite.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from typing import Literal, assert_never

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from augpitn.core.arrays import Floats

Shape = tuple[int, ...]
Kind = Literal["conv", "dense", "add", "mul", "flatten"]


@dataclass(frozen=True)
class Node:
    """One layer. Its output goes by its name.

    `conv` has stride 1, odd sides and same-size zero padding; its weights are
    outputs × height × width × inputs. The weights of `dense` are outputs × inputs.
    """

    name: str
    kind: Kind
    inputs: tuple[str, ...]
    weights: Floats | None = None
    bias: Floats | None = None
    relu: bool = False

    def __call__(self, *inputs: Floats) -> Floats:
        result: Floats
        match self.kind:
            case "conv" | "dense":
                assert self.weights is not None and self.bias is not None
                matrix = self.weights.reshape(len(self.weights), -1)
                result = self.patches(inputs[0]) @ matrix.T + self.bias
            case "flatten":
                result = inputs[0].reshape(len(inputs[0]), prod(inputs[0].shape[1:]))
            case "add":
                result = inputs[0] + inputs[1]
            case "mul":
                result = inputs[0] * inputs[1]
            case _:
                assert_never(self.kind)
        return np.maximum(result, 0) if self.relu else result

    def patches(self, batch: Floats) -> Floats:
        """What each row of the weights multiplies, along the last axis."""
        if self.weights is None or self.kind == "dense":
            return batch
        _, height, width, depth = self.weights.shape
        padded = np.pad(batch, ((0, 0), (height // 2,) * 2, (width // 2,) * 2, (0, 0)))
        windows = sliding_window_view(padded, (height, width), axis=(1, 2))
        return np.moveaxis(windows, 3, -1).reshape(*batch.shape[:3], height * width * depth)


@dataclass(frozen=True)
class Graph:
    """Layers in running order. The last one gives one value per target."""

    inputs: Mapping[str, Shape]
    nodes: tuple[Node, ...]

    @property
    def shapes(self) -> dict[str, Shape]:
        """Of every tensor."""
        zeros = np.zeros((1, sum(map(prod, self.inputs.values()))))
        return {name: value.shape[1:] for name, value in self.trace(zeros).items()}

    def split(self, rows: Floats) -> dict[str, Floats]:
        """Cut rows that hold all the inputs end to end into the named tensors."""
        ends = np.cumsum([prod(shape) for shape in self.inputs.values()])
        parts = np.split(rows, ends[:-1], axis=1)
        return {
            name: part.reshape(len(rows), *shape)
            for (name, shape), part in zip(self.inputs.items(), parts, strict=True)
        }

    def trace(self, rows: Floats) -> dict[str, Floats]:
        """Every tensor, by name."""
        tensors = self.split(rows)
        for node in self.nodes:
            tensors[node.name] = node(*(tensors[name] for name in node.inputs))
        return tensors

    def __call__(self, rows: Floats) -> Floats:
        return np.concatenate([self.trace(batch)[self.nodes[-1].name] for batch in batches(rows)])


def batches(rows: np.ndarray, size: int = 1024) -> list[np.ndarray]:
    """Slices small enough that a day's beats never have all their patches in memory at once."""
    return np.array_split(rows, len(rows) // size + 1)
