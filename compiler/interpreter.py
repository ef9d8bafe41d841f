"""The integer reference: NumPy that gives TFLite Micro's results, bit for bit."""

from collections.abc import Sequence
from functools import singledispatch
from math import prod

import numpy as np

from augpitn.compiler import layers
from augpitn.compiler.fixed_point import multiply_high, shift_right
from augpitn.compiler.gemmlowp import one_over_one_plus
from augpitn.compiler.layers import Add, Conv, Layer, Mul, Network, Window
from augpitn.compiler.operators import Tensor
from augpitn.core.arrays import Floats, Ints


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


def output_bytes(network: Network, inputs: Sequence[Ints]) -> Ints:
    """Cases × the bytes of every output, which may differ in type."""
    values = trace(network, inputs)
    return np.hstack([np.ascontiguousarray(values[t]).view(np.uint8) for t in network.outputs])


def run_layer(layer: Layer, *operands: Ints) -> Ints:
    """Cases × elements, from operands of that form."""
    wide = (values if values.dtype.kind == "f" else values.astype(np.int64) for values in operands)
    result = _compute(layer, *wide)
    flat = result.reshape(len(result), prod(result.shape[1:]))
    if layer.output.dtype.kind != "f":
        flat = np.clip(flat, *layer.clamp)
    return flat.astype(layer.output.dtype)


def probing_inputs(network: Network, cases: int, seed: int = 0) -> list[Ints]:
    """Inputs that no recording gives: both rails, a random mix of the rails, then uniform noise."""
    rng = np.random.default_rng(seed)
    inputs = []
    for tensor in network.inputs:
        real = tensor.dtype.kind == "f"
        readers = (layer.output for layer in network.layers if tensor in layer.inputs)
        integers = next(readers) if real else tensor
        low, high = integers.limits
        rails = np.full((3, tensor.size), [[low], [high], [low]])
        rails[2, rng.random(tensor.size) < 0.5] = high
        noise = rng.integers(low, high, (cases, tensor.size), endpoint=True)
        values = np.concatenate([rails, noise])[:cases]
        if real:
            # Between the steps, on the ties, and a little past the rails.
            values = integers.dequantize(values + rng.integers(-4, 5, values.shape) / 4)
        inputs.append(values.astype(tensor.dtype))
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
def _compute(layer: Layer, *operands: np.ndarray) -> np.ndarray:
    raise NotImplementedError(layer.kind)


def accumulate(layer: Conv, images: Ints) -> Ints:
    """Cases × pixels × channels: the sums, without their biases."""
    centred = images.astype(np.int32) - layer.inputs[0].zero_point
    taps = _taps(layer.window, centred, padding=0)
    if layer.depthwise:
        return np.asarray(np.einsum("nptc,ct->npc", taps, layer.weights))
    # Doubles hold these sums exactly, and have the fast matrix product.
    patches = taps.reshape(-1, layer.weights.shape[1]).astype(np.float64)
    sums = (patches @ layer.weights.T).astype(np.int64)
    return sums.reshape(len(images), layer.window.pixels, len(layer.weights))


@_compute.register
def _conv(layer: Conv, images: Ints) -> Ints:
    sums = accumulate(layer, images) + layer.bias
    scaled = layer.rescale.wide(sums) if layer.output.dtype == np.int16 else layer.rescale(sums)
    return scaled + layer.output.zero_point


@_compute.register
def _max_pool(layer: layers.MaxPool, images: Ints) -> Ints:
    return np.asarray(_taps(layer.window, images, padding=layer.output.limits[0]).max(axis=2))


@_compute.register
def _average_pool(layer: layers.AveragePool, images: Ints) -> Ints:
    sums = _taps(layer.window, images, padding=0).sum(axis=2)
    counts = _taps(layer.window, np.ones((1, images.shape[1]), np.int64), padding=0).sum(axis=2)
    return np.asarray(np.sign(sums) * ((np.abs(sums) + counts // 2) // counts))


@_compute.register
def _mean(layer: layers.Mean, values: Ints) -> Ints:
    sums = _taps(layer.window, values - layer.inputs[0].zero_point, padding=0).sum(axis=2)
    return layer.rescale(sums) + layer.output.zero_point


@_compute.register
def _lookup(layer: layers.Lookup, values: Ints) -> Ints:
    return np.asarray(layer.table[values % 256])


@_compute.register
def _softmax(layer: layers.Softmax, values: Ints) -> Ints:
    rows = values.reshape(-1, layer.output.shape[-1])
    table = np.pad(layer.exponentials, (0, 256))
    exponentials = table[rows.max(axis=1, keepdims=True) - rows]
    sums = shift_right(exponentials, 12).sum(axis=1, keepdims=True)  # In Q12.
    bits = np.frexp(sums)[1].astype(np.int64)
    reciprocals = one_over_one_plus((sums << (32 - bits)) - 2**31)
    shares = shift_right(multiply_high(reciprocals, exponentials), bits + 3)
    return shares.reshape(values.shape) + layer.output.zero_point


@_compute.register
def _quantize(layer: layers.Quantize, values: Floats) -> Ints:
    with np.errstate(over="ignore"):
        steps = (values.astype(np.float32) / layer.output.scales[0]).astype(np.float64)
    steps = np.nan_to_num(steps, nan=-np.inf).clip(-(2**16), 2**16)
    return np.asarray(np.trunc(steps + np.copysign(0.5, steps)), np.int64) + layer.output.zero_point


@_compute.register
def _dequantize(layer: layers.Dequantize, values: Ints) -> Floats:
    return layer.inputs[0].dequantize(values)


@_compute.register
def _pad(layer: layers.Pad, values: Ints) -> Ints:
    shape = layer.inputs[0].shape
    after = np.subtract(layer.output.shape, shape) - layer.before
    widths = [(0, 0), *zip(layer.before, after, strict=True)]
    shaped = values.reshape(len(values), *shape)
    return np.pad(shaped, widths, constant_values=layer.output.zero_point)


@_compute.register
def _concatenation(layer: layers.Concatenation, *operands: Ints) -> Ints:
    shaped = [
        values.reshape(len(values), *tensor.shape)
        for values, tensor in zip(operands, layer.inputs, strict=True)
    ]
    return np.concatenate(shaped, axis=layer.axis + 1)


@_compute.register
def _broadcast(layer: layers.Broadcast, values: Ints) -> Ints:
    return np.broadcast_to(values.reshape(-1, *layer.source), (len(values), *layer.target))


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
def _transpose(layer: layers.Transpose, values: Ints) -> Ints:
    shaped = values.reshape(len(values), *layer.inputs[0].shape)
    return shaped.transpose(0, *(axis + 1 for axis in layer.order))


@_compute.register
def _reshape(layer: layers.Reshape, values: Ints) -> Ints:
    return values
