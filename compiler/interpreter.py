"""The integer reference: NumPy that gives TFLite Micro's results, bit for bit."""

from collections.abc import Sequence
from functools import singledispatch
from math import prod

import numpy as np

from augpitn.compiler.layers import (
    Add,
    Conv,
    Layer,
    MaxPool,
    Mul,
    Network,
    Reshape,
    Transpose,
    Window,
)
from augpitn.compiler.operators import Tensor
from augpitn.core.arrays import Ints


def trace(network: Network, inputs: Sequence[Ints]) -> dict[Tensor, Ints]:
    """Every activation, as cases × elements, for inputs of that form."""
    values = dict(zip(network.inputs, inputs, strict=True))
    for layer in network.layers:
        operands = [
            values[tensor]
            if tensor.data is None
            else np.tile(tensor.data.ravel(), (len(inputs[0]), 1))
            for tensor in layer.inputs
        ]
        values[layer.output] = run_layer(layer, *operands)
    return values


def run_layer(layer: Layer, *operands: Ints) -> Ints:
    result = _compute(layer, *(operand.astype(np.int64) for operand in operands))
    flat = result.reshape(len(result), prod(result.shape[1:]))
    return np.clip(flat, *layer.clamp).astype(layer.output.dtype)


def probing_inputs(network: Network, cases: int, seed: int = 0) -> list[Ints]:
    """Inputs that no recording gives: both rails, a random mix of the rails, then uniform noise."""
    rng = np.random.default_rng(seed)
    inputs = []
    for tensor in network.inputs:
        low, high = tensor.limits
        rails = np.full((3, tensor.size), [[low], [high], [low]])
        rails[2, rng.random(tensor.size) < 0.5] = high
        noise = rng.integers(low, high, (cases, tensor.size), endpoint=True)
        inputs.append(np.concatenate([rails, noise])[:cases].astype(tensor.dtype))
    return inputs


def _taps(window: Window, images: Ints, padding: int) -> Ints:
    """Cases × pixels × taps × depth."""
    rows, columns = window.rows, window.columns
    images = images.reshape(len(images), rows.size, columns.size, window.depth)
    # Every tap outside the image reads the one padded row or column at the end.
    padded = np.pad(images, ((0, 0), (0, 1), (0, 1), (0, 0)), constant_values=padding)
    y, x = (np.clip(axis.taps, -1, axis.size) for axis in (rows, columns))
    gathered = padded[:, y[:, None, :, None], x[None, :, None, :]]
    return gathered.reshape(len(images), window.pixels, window.taps, window.depth)


@singledispatch
def _compute(layer: Layer, *operands: Ints) -> Ints:
    raise NotImplementedError(layer.kind)


@_compute.register
def _conv(layer: Conv, images: Ints) -> Ints:
    taps = _taps(layer.window, images - layer.inputs[0].zero_point, padding=0)
    # Doubles hold these sums exactly, and have the fast matrix product.
    patches = taps.reshape(-1, layer.weights.shape[1]).astype(np.float64)
    sums = (patches @ layer.weights.T).astype(np.int64) + layer.bias
    scaled = layer.rescale.wide(sums) if layer.output.dtype == np.int16 else layer.rescale(sums)
    return scaled.reshape(len(images), layer.output.size) + layer.output.zero_point


@_compute.register
def _max_pool(layer: MaxPool, images: Ints) -> Ints:
    return np.asarray(_taps(layer.window, images, padding=layer.output.limits[0]).max(axis=2))


@_compute.register
def _add(layer: Add, *operands: Ints) -> Ints:
    first, second = (
        rescale((operand - tensor.zero_point) << layer.headroom)
        for operand, tensor, rescale in zip(
            operands, layer.inputs, layer.input_rescales, strict=True
        )
    )
    return layer.rescale(first + second) + layer.output.zero_point


@_compute.register
def _mul(layer: Mul, first: Ints, second: Ints) -> Ints:
    product = (first - layer.inputs[0].zero_point) * (second - layer.inputs[1].zero_point)
    return layer.rescale(product) + layer.output.zero_point


@_compute.register
def _transpose(layer: Transpose, values: Ints) -> Ints:
    shaped = values.reshape(len(values), *layer.inputs[0].shape)
    return shaped.transpose(0, *(axis + 1 for axis in layer.order))


@_compute.register
def _reshape(layer: Reshape, values: Ints) -> Ints:
    return values
