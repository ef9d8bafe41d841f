"""The default recipe's network, which has the same shape for every wearer."""

from math import prod

import numpy as np

from augpitn.core.context_config import TIMESCALES, ContextConfig
from augpitn.core.graph import Graph, Node
from augpitn.core.targets import TARGETS

CHANNELS = 4
"""Of the temporal block. The kernels like fours."""
WIDTHS = 24, 32
OUTPUTS = len(TARGETS)


def pitn_nodes(layers: dict[str, tuple[np.ndarray, np.ndarray]]) -> tuple[Node, ...]:
    """A PITN of any size, from each layer's weights and bias."""
    return (
        Node("expand", "conv", ("waveform",), *layers["expand"], relu=True),
        Node("reduce", "conv", ("expand",), *layers["reduce"]),
        Node("block", "add", ("waveform", "reduce")),
        Node("flat", "flatten", ("block",)),
        Node("project", "dense", ("flat",), *layers["project"]),
        Node("condition", "dense", ("features",), *layers["condition"]),
        Node("joined", "add", ("project", "condition"), relu=True),
        Node("embedding", "dense", ("joined",), *layers["embedding"], relu=True),
        Node("pressure", "dense", ("embedding",), *layers["pressure"]),
    )


def untrained_student() -> Graph:
    """With random weights, for building the firmware that holds nobody."""
    inputs = ContextConfig(window=1, resolution=()).input_shapes
    features, waveform = map(prod, inputs.values())
    shapes = {
        "expand": (CHANNELS, 3, 3, TIMESCALES),
        "reduce": (TIMESCALES, 3, 3, CHANNELS),
        "project": (WIDTHS[0], waveform),
        "condition": (WIDTHS[0], features),
        "embedding": WIDTHS[::-1],
        "pressure": (OUTPUTS, WIDTHS[1]),
    }
    generator = np.random.default_rng(0)
    layers = {
        name: (generator.normal(0, prod(shape[1:]) ** -0.5, shape), np.zeros(shape[0]))
        for name, shape in shapes.items()
    }
    return Graph(inputs, pitn_nodes(layers))
