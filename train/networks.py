"""The paper's two architectures, each of which folds into the graph that export reads."""

from math import prod

import torch
from torch import Tensor, nn
from torch.nn import functional

from augpitn.core.context_config import ContextConfig
from augpitn.core.graph import Graph, Kind, Node

KERNEL_SIDES = (1, 3)


class Architecture(nn.Module):
    """Maps features and a folded waveform, channels last, to one value per target."""

    def __init__(self, context: ContextConfig) -> None:
        super().__init__()
        self.shapes = context.input_shapes
        self.feature_size, self.waveform_size = map(prod, self.shapes.values())

    def nodes(self) -> list[Node]:
        raise NotImplementedError

    def graph(self) -> Graph:
        return Graph(self.shapes, tuple(self.nodes()))


class Inception(nn.Module):
    """The mean of parallel convolutions of several sizes, which is itself one convolution."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.scales = nn.ModuleList(nn.Conv2d(inputs, outputs, side) for side in KERNEL_SIDES)

    def merged(self) -> tuple[Tensor, Tensor]:
        weights: list[Tensor] = []
        biases: list[Tensor] = []
        for side, scale in zip(KERNEL_SIDES, self.scales, strict=True):
            margin = (max(KERNEL_SIDES) - side) // 2
            weights.append(functional.pad(scale.get_parameter("weight"), [margin] * 4))
            biases.append(scale.get_parameter("bias"))
        return torch.stack(weights).mean(0), torch.stack(biases).mean(0)

    def forward(self, image: Tensor) -> Tensor:
        channels_first = image.permute(0, 3, 1, 2)
        return functional.conv2d(channels_first, *self.merged(), padding="same").permute(0, 2, 3, 1)

    def node(self, name: str, source: str, relu: bool = False) -> Node:
        weight, bias = self.merged()
        return _weighted(name, "conv", source, weight.permute(0, 2, 3, 1), bias, relu)


class Rounding(nn.Module):
    """While training, noise of this many int8 steps of the tensor's range.

    The range carries a gradient, so the network also learns to keep its outliers small.
    """

    def __init__(self, steps: float) -> None:
        super().__init__()
        self.share = steps / 128

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self.share):
            return values
        return values + self.share * values.abs().amax() * torch.randn_like(values)


class TemporalBlock(nn.Module):
    """x + TemporalBlock(x): multi-scale convolutions over the folded beat, and the residual."""

    def __init__(self, channels: int, hidden: int, rounding: Rounding) -> None:
        super().__init__()
        self.expand = Inception(channels, hidden)
        self.reduce = Inception(hidden, channels)
        self.rounding = rounding

    def forward(self, image: Tensor) -> Tensor:
        change: Tensor = self.rounding(self.reduce(self.expand(image).relu()))
        return image + change

    def nodes(self, source: str) -> list[Node]:
        return [
            self.expand.node("expand", source, relu=True),
            self.reduce.node("reduce", "expand"),
            Node("block", "add", (source, "reduce")),
        ]


class Pitn(Architecture):
    """A temporal block, then a regression head conditioned on the physiological features."""

    def __init__(
        self,
        context: ContextConfig,
        targets: int,
        channels: int,
        widths: tuple[int, int],
        noise_steps: float = 0.0,
    ) -> None:
        super().__init__(context)
        self.rounding = Rounding(noise_steps)
        self.block = TemporalBlock(context.timescales, channels, self.rounding)
        self.project = nn.Linear(self.waveform_size, widths[0])
        self.condition = nn.Linear(self.feature_size, widths[0])
        self.hidden = nn.Linear(*widths)
        self.output = nn.Linear(widths[1], targets)

    def embed(self, features: Tensor, representation: Tensor) -> Tensor:
        projected = self.rounding(self.project(self.rounding(representation.flatten(1))))
        joined = self.rounding((projected + self.condition(features)).relu())
        embedding: Tensor = self.rounding(self.hidden(joined).relu())
        return embedding

    def forward(self, features: Tensor, waveform: Tensor) -> Tensor:
        pressure: Tensor = self.output(self.embed(features, self.block(waveform)))
        return pressure

    def nodes(self) -> list[Node]:
        return [
            *self.block.nodes("waveform"),
            Node("flat", "flatten", ("block",)),
            _dense("project", "flat", self.project),
            _dense("condition", "features", self.condition),
            Node("joined", "add", ("project", "condition"), relu=True),
            _dense("embedding", "joined", self.hidden, relu=True),
            _dense("pressure", "embedding", self.output),
        ]


class DeepONet(Architecture):
    """Equation 5: a sum of products of a branch on the waveform and a trunk on the features."""

    def __init__(self, context: ContextConfig, targets: int, width: int) -> None:
        super().__init__(context)
        self.branch_hidden = nn.Linear(self.waveform_size, width)
        self.branch = nn.Linear(width, width)
        self.trunk_hidden = nn.Linear(self.feature_size, width)
        self.trunk = nn.Linear(width, width)
        self.output = nn.Linear(width, targets)

    def forward(self, features: Tensor, waveform: Tensor) -> Tensor:
        branch = self.branch(self.branch_hidden(waveform.flatten(1)).relu())
        trunk = self.trunk(self.trunk_hidden(features).relu())
        pressure: Tensor = self.output(branch * trunk)
        return pressure

    def nodes(self) -> list[Node]:
        return [
            Node("flat", "flatten", ("waveform",)),
            _dense("branch_hidden", "flat", self.branch_hidden, relu=True),
            _dense("branch", "branch_hidden", self.branch),
            _dense("trunk_hidden", "features", self.trunk_hidden, relu=True),
            _dense("trunk", "trunk_hidden", self.trunk),
            Node("products", "mul", ("branch", "trunk")),
            _dense("pressure", "products", self.output),
        ]


def _dense(name: str, source: str, layer: nn.Linear, relu: bool = False) -> Node:
    return _weighted(name, "dense", source, layer.weight, layer.bias, relu)


def _weighted(name: str, kind: Kind, source: str, weight: Tensor, bias: Tensor, relu: bool) -> Node:
    weights, biases = (tensor.detach().numpy().copy() for tensor in (weight, bias))
    return Node(name, kind, (source,), weights, biases, relu)
