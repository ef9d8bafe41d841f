"""Random integer networks: any shapes, scales and zero points that TFLite allows."""

from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

from augpitn.compiler.operators import SAME, VALID, Operator, OperatorGraph, Tensor, constant

LOADABLE_KINDS = ("CONV_2D", "FULLY_CONNECTED", "MAX_POOL_2D", "ADD", "MUL", "TRANSPOSE")
INT16_KINDS = (
    *LOADABLE_KINDS,
    "DEPTHWISE_CONV_2D",
    "AVERAGE_POOL_2D",
    "MEAN",
    "PAD",
    "CONCATENATION",
)
KINDS = (*INT16_KINDS, "SOFTMAX", "LOGISTIC", "TANH", "QUANTIZE")
_WITH_ACTIVATION = ("CONV_2D", "FULLY_CONNECTED", "POOL_2D", "ADD", "MUL")


class Builder:
    """Grows a graph whose activations stay lively, so that a wrong sum shows in the output."""

    def __init__(self, seed, bits=8, ties=False, shape=None):
        self.rng, self.ties = np.random.default_rng(seed), ties
        self.dtype, self.bits = np.dtype(f"int{bits}"), bits
        shape = shape or (
            1,
            self.pick(1, 2, 3, 5, 8),
            self.pick(1, 2, 4, 6, 7, 11),
            self.channels(),
        )
        self.operators, self.tensors = [], []
        self.input = self.activation(shape, 0.02)

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def channels(self):
        return self.pick(1, 2, 3, 4, 5, 7, 8, 12, 13, 16, 19, 36)

    def scale(self, about):
        """Powers of two put many results exactly between two integers."""
        value = about * 2 ** self.rng.uniform(-1.5, 1.5, np.shape(about))
        return np.atleast_1d(2 ** np.round(np.log2(value)) if self.ties else value).astype("f4")

    def activation(self, shape, about=None, like=None):
        zero = self.pick(-128, 0, 127, *self.rng.integers(-100, 100, 5)) if self.bits == 8 else 0
        scales, zero = (like.scales, like.zero_point) if like else (self.scale(about), int(zero))
        self.tensors.append(Tensor(f"t{len(self.tensors)}", shape, self.dtype, scales, zero))
        return self.tensors[-1]

    def emit(self, kind, inputs, output, **options):
        if kind.endswith(_WITH_ACTIVATION):
            options.setdefault("fusedActivationFunction", self.pick(0, 0, 0, 1, 1, 2, 3))
        self.operators.append(Operator(kind, tuple(inputs), output, options))
        return output

    def weighted(self, kind, source, weight_shape, output_shape, **options):
        channels = output_shape[-1]
        elements = int(np.prod(weight_shape)) // channels
        # Tiny weights call for a factor above one, which takes the kernels' general path.
        peak = self.pick(127, 127, 127, 127, 1)
        data = self.rng.integers(-peak - (peak > 1), peak, weight_shape, np.int8, endpoint=True)
        scales = self.scale(np.full(self.pick(1, channels, channels), 1 / peak / elements**0.5))
        weights = constant("w", data, scales)
        limit = peak * 2 ** (self.bits - 1)
        bias = self.rng.integers(-limit, limit, channels).astype("i4" if self.bits == 8 else "i8")
        inputs = [source, weights, constant("b", bias, scales * source.scales)]
        return self.emit(kind, inputs, self.activation(output_shape, source.scale), **options)

    def window(self, source, dilates):
        options, sides, kernel = {"padding": self.pick(SAME, SAME, VALID)}, [], []
        for axis, size in zip("HW", source.shape[1:3], strict=True):
            taps, stride = self.pick(1, 2, 3, 3, 4, 5, 7), self.pick(1, 1, 1, 2, 3)
            dilation = self.pick(1, 1, 1, 2) if dilates else 1
            span = (taps - 1) * dilation + 1
            if options["padding"] == VALID and span > size:
                taps, dilation, span = size, 1, size
            options[f"stride{axis}"] = stride
            options |= {f"dilation{axis}Factor": dilation} if dilates else {}
            sides.append((size - (span if options["padding"] == VALID else 1)) // stride + 1)
            kernel.append(taps)
        return options, sides, kernel

    def add_layer(self, kind, broadcasts=False):
        source = self.tensors[-1]
        depth, channels = source.shape[-1], self.channels()
        if kind == "CONV_2D":
            options, sides, kernel = self.window(source, dilates=True)
            self.weighted(
                kind, source, (channels, *kernel, depth), (1, *sides, channels), **options
            )
        elif kind == "DEPTHWISE_CONV_2D":
            options, sides, kernel = self.window(source, dilates=True)
            options["depthMultiplier"] = self.pick(1, 1, 1, 1, 2, 3)
            channels = depth * options["depthMultiplier"]
            self.weighted(kind, source, (1, *kernel, channels), (1, *sides, channels), **options)
        elif kind == "FULLY_CONNECTED":
            elements = self.pick(source.size, source.size, depth)
            rows = source.size // elements
            flat = self.weighted(kind, source, (channels, elements), (rows, channels))
            shape = constant("shape", np.array([1, 1, rows, channels], np.int32))
            self.emit(
                "RESHAPE", [flat, shape], self.activation(tuple(shape.data.tolist()), like=flat)
            )
        elif kind.endswith("POOL_2D"):
            options, sides, (height, width) = self.window(source, dilates=False)
            output = self.activation((1, *sides, depth), like=source)
            self.emit(kind, [source], output, filterHeight=height, filterWidth=width, **options)
        elif kind == "TRANSPOSE":
            order = np.array([0, *self.rng.permutation([1, 2, 3])], np.int32)
            output = self.activation(tuple(source.shape[axis] for axis in order), like=source)
            self.emit(kind, [source, constant("order", order)], output)
        elif kind == "MEAN":
            axes = self.pick([1, 2], [1, 2], [1], [2], [-1], [2, 3])
            shape = np.zeros(source.shape).mean(tuple(axes), keepdims=True).shape
            output = self.activation(shape, source.scale / 2, like=self.pick(None, None, source))
            self.emit(kind, [source, constant("axes", np.int32(axes))], output, keepDims=True)
        elif kind == "PAD":
            widths = np.int32([[0, 0], *self.rng.integers(3, size=(3, 2))])
            shape = tuple((source.shape + widths.sum(axis=1)).tolist())
            self.emit(kind, [source, constant("p", widths)], self.activation(shape, like=source))
        elif kind == "CONCATENATION":
            axis = self.pick(1, 2, 3, -1)
            shape = list(source.shape)
            shape[axis] = self.pick(1, 3)
            data = self.rng.integers(*source.limits, shape).astype(self.dtype)
            parts = [source, replace(source, name="c", shape=data.shape, data=data), source]
            shape[axis] += 2 * source.shape[axis]
            self.emit(kind, parts, self.activation(tuple(shape), like=source), axis=axis)
        elif kind in ("SOFTMAX", "LOGISTIC", "TANH"):
            scale, zero = (1 / 128, 0) if kind == "TANH" else (1 / 256, -128)
            like = replace(source, scales=np.float32([scale]), zero_point=zero)
            options = {"beta": self.pick(1.0, 1.0, 0.3, 20.0)} if kind == "SOFTMAX" else {}
            self.emit(kind, [source], self.activation(source.shape, like=like), **options)
        elif kind == "QUANTIZE":
            self.emit(kind, [source], self.activation(source.shape, source.scale))
        else:
            data = self.rng.integers(*source.limits, (1, 1, 1, depth)).astype(self.dtype)
            fixed = Tensor("c", data.shape, self.dtype, self.scale(source.scale), 0, data)
            other = self.pick(fixed, *(t for t in self.tensors if t.shape == source.shape))
            if broadcasts:
                other = self.add_layer("MEAN").tensors[-1]
            about = (
                max(source.scale, other.scale)
                if kind == "ADD"
                else source.scale * other.scale * 2 ** (self.bits - 2)
            )
            self.emit(kind, [source, other], self.activation(source.shape, about))
        return self

    def with_ends(self, dtype):
        """Take the input and give the output as float32 or uint8."""
        first, last = self.input, self.tensors[-1]
        real = dtype == "float32"

        def outer(inner):
            scales = np.float32([]) if real else self.scale(inner.scale)
            zero = 0 if real else int(self.rng.integers(256))
            return Tensor(f"{inner.name}_{dtype}", inner.shape, np.dtype(dtype), scales, zero)

        self.input = outer(first)
        self.operators.insert(0, Operator("QUANTIZE", (self.input,), first))
        self.tensors.append(self.emit("DEQUANTIZE" if real else "QUANTIZE", [last], outer(last)))
        return self

    def graph(self, every_output=False):
        outputs = [op.output for op in self.operators] if every_output else self.tensors[-1:]
        return OperatorGraph((self.input,), tuple(self.operators), tuple(outputs))


def random_network(seed, most_layers, kinds=None):
    rng = np.random.default_rng(seed)
    builder = Builder(seed, int(rng.choice([8, 8, 8, 16])), ties=rng.random() < 0.5)
    choices = kinds or ("DEPTHWISE_CONV_2D", *(KINDS if builder.bits == 8 else INT16_KINDS))
    for _ in range(rng.integers(1, most_layers, endpoint=True)):
        if builder.tensors[-1].size < 2000 or not builder.operators:
            kind = builder.pick("CONV_2D", "CONV_2D", *choices)
            builder.add_layer(kind, broadcasts=not kinds and rng.random() < 0.3)
    if not kinds and rng.random() < 0.2:
        builder.with_ends(builder.pick("float32", "uint8") if builder.bits == 8 else "float32")
    return builder


def networks(most_layers, kinds=None):
    return st.builds(
        random_network, st.integers(0, 2**32 - 1), st.just(most_layers), st.just(kinds)
    )
