"""The paper's two architectures, each of which folds into the graph that export reads."""

from math import prod

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from augpitn.core.context_config import ContextConfig
from augpitn.core.graph import Graph, Node
from augpitn.core.student import pitn_nodes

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

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        weight, bias = self.merged()
        return _arrays(weight.permute(0, 2, 3, 1), bias)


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


class Pitn(Architecture):
    """A temporal block, then a regression head conditioned on the physiological features."""

    def __init__(
        self,
        context: ContextConfig,
        targets: int,
        channels: int,
        widths: tuple[int, int],
        noise_steps: float = 0.0,
        outputs: int = 0,
    ) -> None:
        """The graph is padded to `outputs`, so that its shape does not follow the targets."""
        super().__init__(context)
        self.outputs = outputs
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
        dense = {"project": self.project, "condition": self.condition, "embedding": self.hidden}
        layers = {name: _arrays(layer.weight, layer.bias) for name, layer in dense.items()}
        layers |= {"expand": self.block.expand.arrays(), "reduce": self.block.reduce.arrays()}
        weights, bias = _arrays(self.output.weight, self.output.bias)
        spare = (0, max(self.outputs - len(bias), 0))
        layers["pressure"] = np.pad(weights, (spare, (0, 0))), np.pad(bias, spare)
        return list(pitn_nodes(layers))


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
    return Node(name, "dense", (source,), *_arrays(layer.weight, layer.bias), relu)


def _arrays(weight: Tensor, bias: Tensor) -> tuple[np.ndarray, np.ndarray]:
    return weight.detach().numpy().copy(), bias.detach().numpy().copy()
