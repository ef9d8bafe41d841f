"""Random integer networks: any shapes, scales and zero points that TFLite allows."""

import numpy as np
from hypothesis import strategies as st

from augpitn.compiler.operators import SAME, VALID, Operator, OperatorGraph, Tensor, constant

KINDS = ("CONV_2D", "FULLY_CONNECTED", "MAX_POOL_2D", "ADD", "MUL", "TRANSPOSE")


class Builder:
    """Grows a graph whose activations stay lively, so that a wrong sum shows in the output."""

    def __init__(self, seed, bits=8, ties=False, shape=None):
        self.rng, self.ties = np.random.default_rng(seed), ties
        self.dtype, self.bits = np.dtype(f"int{bits}"), bits
        shape = shape or (1, self.pick(1, 2, 3, 5, 8), self.pick(1, 2, 4, 7, 11), self.channels())
        self.operators, self.tensors = [], []
        self.input = self.activation(shape, 0.02)

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def channels(self):
        return self.pick(1, 2, 3, 4, 5, 7, 8, 12, 13, 36)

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
        if kind not in ("RESHAPE", "TRANSPOSE"):
            options.setdefault("fusedActivationFunction", self.pick(0, 0, 0, 1, 1, 2, 3))
        self.operators.append(Operator(kind, tuple(inputs), output, options))
        return output

    def weighted(self, kind, source, weight_shape, output_shape, **options):
        channels, elements = weight_shape[0], int(np.prod(weight_shape[1:]))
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
            taps, stride = self.pick(1, 2, 3, 3, 5), self.pick(1, 1, 1, 2, 3)
            dilation = self.pick(1, 1, 1, 2) if dilates else 1
            span = (taps - 1) * dilation + 1
            if options["padding"] == VALID and span > size:
                taps, dilation, span = size, 1, size
            options[f"stride{axis}"] = stride
            options |= {f"dilation{axis}Factor": dilation} if dilates else {}
            sides.append((size - (span if options["padding"] == VALID else 1)) // stride + 1)
            kernel.append(taps)
        return options, sides, kernel

    def add_layer(self, kind):
        source = self.tensors[-1]
        depth, channels = source.shape[-1], self.channels()
        if kind == "CONV_2D":
            options, sides, kernel = self.window(source, dilates=True)
            self.weighted(
                kind, source, (channels, *kernel, depth), (1, *sides, channels), **options
            )
        elif kind == "FULLY_CONNECTED":
            elements = self.pick(source.size, source.size, depth)
            rows = source.size // elements
            flat = self.weighted(kind, source, (channels, elements), (rows, channels))
            shape = constant("shape", np.array([1, 1, rows, channels], np.int32))
            self.emit(
                "RESHAPE", [flat, shape], self.activation(tuple(shape.data.tolist()), like=flat)
            )
        elif kind == "MAX_POOL_2D":
            options, sides, (height, width) = self.window(source, dilates=False)
            output = self.activation((1, *sides, depth), like=source)
            self.emit(kind, [source], output, filterHeight=height, filterWidth=width, **options)
        elif kind == "TRANSPOSE":
            order = np.array([0, *self.rng.permutation([1, 2, 3])], np.int32)
            output = self.activation(tuple(source.shape[axis] for axis in order), like=source)
            self.emit(kind, [source, constant("order", order)], output)
        else:
            data = self.rng.integers(*source.limits, (1, 1, 1, depth)).astype(self.dtype)
            fixed = Tensor("c", data.shape, self.dtype, self.scale(source.scale), 0, data)
            other = self.pick(fixed, *(t for t in self.tensors if t.shape == source.shape))
            about = (
                max(source.scale, other.scale)
                if kind == "ADD"
                else source.scale * other.scale * 2 ** (self.bits - 2)
            )
            self.emit(kind, [source, other], self.activation(source.shape, about))
        return self

    def graph(self, every_output=False):
        outputs = [op.output for op in self.operators] if every_output else self.tensors[-1:]
        return OperatorGraph((self.input,), tuple(self.operators), tuple(outputs))


@st.composite
def networks(draw, most_layers):
    builder = Builder(
        draw(st.integers(0, 2**32 - 1)), draw(st.sampled_from([8, 8, 16])), draw(st.booleans())
    )
    for _ in range(builder.rng.integers(1, most_layers, endpoint=True)):
        builder.add_layer(builder.pick("CONV_2D", *KINDS))
    return builder
