"""Each layer as calls of a kernel: the fields of its C struct, and the constants that they name."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import singledispatch
from typing import Any

import numpy as np

from augpitn.compiler import layers
from augpitn.compiler.add_line import Line, find_line
from augpitn.compiler.arena import OVERREAD
from augpitn.compiler.fixed_point import Rescale
from augpitn.compiler.layers import Layer, Piece
from augpitn.compiler.operators import Tensor
from augpitn.compiler.packing import pack
from augpitn.compiler.tiling import Tiling

Fields = Mapping[str, Any]
"""A C initialiser. Plain numbers belong to the shape, and a `Datum` to the model's values."""

# The shifts of an `augpitn_factor` for which each way of requantizing is defined.
_SHRINKING, _ANY_FACTOR, _WIDE_FACTOR = (0, 30), (-32, 30), (-8, 30)
# A shorter row of ADD or MUL would spend too much on starting its loop.
_SHORTEST_ROW = 32


@dataclass(frozen=True)
class Datum:
    """A number or an array that depends on the model's values, and so may come from a block."""

    data: np.ndarray
    limits: tuple[int, int] | None = None
    """For shifts: the least and the most that are safe."""
    shift_words: tuple[int, ...] = ()
    """The words of an array that hold shifts."""

    @classmethod
    def of(cls, value: Any, dtype: Any, limits: tuple[int, int] | None = None) -> "Datum":
        return cls(np.asarray(value).astype(dtype), limits)


@dataclass(frozen=True)
class Call:
    kernel: str
    """The C function, without the prefix."""
    fields: Fields
    inputs: tuple[Tensor, ...]

    @property
    def header(self) -> str:
        return "float" if self.kernel.endswith("quantize") else self.kernel


def calls_for(layer: Layer, tiling: Tiling | None, loadable: bool) -> list[Call]:
    if tiling:
        return [Call("conv", _conv(tiling, loadable), layer.inputs)]
    if isinstance(layer, layers.Rearrange):
        return [
            Call("rearrange", _piece(layer, piece), (tensor,))
            for tensor, piece in zip(layer.inputs, layer.pieces, strict=True)
        ]
    if isinstance(layer, layers.Add | layers.Mul) and not loadable:
        row, operands = _in_rows(layer)
        return [Call(layer.kernel, {**_fields(layer, loadable), **row}, operands)]
    return [Call(layer.kernel, _fields(layer, loadable), layer.inputs)]


def _in_rows(layer: Layer) -> tuple[Fields, tuple[Tensor, ...]]:
    """The fields of `augpitn_row`, and the inputs with each constant cut down to one row."""
    size, inputs = layer.output.size, layer.inputs
    constants = [tensor.data.ravel() for tensor in inputs if tensor.data is not None]
    for length in np.flatnonzero(size % np.arange(1, size // 2 + 1) == 0) + 1 if constants else ():
        rows = [data.reshape(-1, length) for data in constants]
        if length >= _SHORTEST_ROW and all(np.all(data == data[0]) for data in rows):
            first, second = (tensor.data is not None for tensor in inputs)
            cut = (
                t if t.data is None else replace(t, data=t.data.ravel()[:length]) for t in inputs
            )
            return {"row": {"length": int(length), "first": first, "second": second}}, tuple(cut)
    return {}, inputs


def _zero(tensor: Tensor) -> Datum | int:
    return 0 if tensor.dtype == np.int16 else Datum.of(tensor.zero_point, np.int8)


def _range(layer: Layer, loadable: bool, shrinks: bool = False) -> Fields:
    """Limits that are those of the integer type, as a ReLU's usually is, belong to the shape."""
    output = layer.output
    low, high = (
        end if end == limit else Datum.of(end, output.dtype)
        for end, limit in zip(layer.clamp, output.limits, strict=True)
    )
    zero = _zero(output)
    if layer.relu and (output.zero_point == output.limits[0] or output.dtype == np.int16):
        zero = low = output.zero_point
    relu = layer.relu or (not loadable and layer.clamp[0] >= output.zero_point)
    return {"zero": zero, "low": low, "high": high, "relu": relu, "shrinks": shrinks}


def _factor(rescale: Rescale, shrinks: bool = False) -> Fields:
    multiplier, shift = rescale.for_c
    return {
        "multiplier": Datum.of(multiplier, np.uint32),
        "shift": Datum.of(shift, np.int8, _SHRINKING if shrinks else _ANY_FACTOR),
    }


def _conv(tiling: Tiling, loadable: bool) -> Fields:
    conv, window, source = tiling.conv, tiling.window, tiling.conv.inputs[0]
    shrinks = conv.bits == 8 and conv.rescale.shrinks
    limits = _WIDE_FACTOR if conv.bits == 16 else _SHRINKING if shrinks else _ANY_FACTOR
    strip = asdict(tiling.strip)
    if window.padded:
        # A loadable block has the same length however its strips are cut.
        columns = window.columns
        widest = (columns.outputs - 1) * columns.stride + columns.span
        pixels = (widest if loadable else tiling.span) if window.rows.padded else 1
        zeros = np.full(
            pixels * window.depth + OVERREAD // source.dtype.itemsize, source.zero_point
        )
        strip["padding"] = Datum.of(zeros, source.dtype)
    multipliers, shifts = (np.unique(field) for field in conv.rescale.for_c)
    shared = not loadable and len(multipliers) == len(shifts) == 1
    factor = {"shared": {"multiplier": multipliers.item(0), "shift": shifts.item(0)}}
    stream = pack(tiling, with_factors=not shared)
    return {
        "window": asdict(window),
        "channels": len(conv.weights),
        "range": {**_range(conv, loadable, shrinks), **(factor if shared else {})},
        "tile": asdict(tiling.tile),
        "strip": strip,
        "stream": Datum(stream.words, limits, tuple(stream.shifts)),
    }


def _piece(layer: layers.Rearrange, piece: Piece) -> Fields:
    fields = {"size": piece.size, "from": piece.source, "to": piece.target, "offset": piece.offset}
    if isinstance(layer, layers.Pad):
        return fields | {"filled": layer.output.size, "zero": _zero(layer.output)}
    return fields


@singledispatch
def _fields(layer: Layer, loadable: bool) -> Fields:
    raise NotImplementedError(layer.kind)


@_fields.register
def _pool(layer: layers.Pool, loadable: bool) -> Fields:
    fields: dict[str, Any] = {
        "kind": f"AUGPITN_POOL_{layer.method}",
        "window": asdict(layer.window.simplified),
        "range": _range(layer, loadable),
    }
    if isinstance(layer, layers.Mean):
        fields |= {
            "start": -layer.inputs[0].zero_point * layer.window.taps,
            "multiplier": int(layer.rescale.multiplier),
            "shift": int(layer.rescale.shift),
        }
    return fields


@_fields.register
def _add(layer: layers.Add, loadable: bool) -> Fields:
    first, second = (
        {"zero": _zero(tensor), "factor": _factor(rescale)}
        for tensor, rescale in zip(layer.inputs, layer.input_rescales, strict=True)
    )
    shrinks = layer.rescale.shrinks and not loadable
    fields = {
        "size": layer.output.size,
        "headroom": layer.headroom,
        "first": first,
        "second": second,
        "factor": _factor(layer.rescale, shrinks),
        "range": _range(layer, loadable, shrinks),
    }
    if layer.output.dtype == np.int8:
        line = asdict(find_line(layer) or Line(0, 0, 0, 0))
        fields["line"] = {name: Datum.of(value, np.int32) for name, value in line.items()} | {
            "shift": Datum.of(line["shift"], np.int8, _SHRINKING)
        }
    return fields


@_fields.register
def _mul(layer: layers.Mul, loadable: bool) -> Fields:
    shrinks = layer.rescale.shrinks and not loadable
    return {
        "size": layer.output.size,
        "first_zero": _zero(layer.inputs[0]),
        "second_zero": _zero(layer.inputs[1]),
        "factor": _factor(layer.rescale, shrinks),
        "range": _range(layer, loadable, shrinks),
    }


@_fields.register
def _lookup(layer: layers.Lookup, loadable: bool) -> Fields:
    return {"size": layer.output.size, "table": Datum.of(layer.table, np.uint8)}


@_fields.register
def _softmax(layer: layers.Softmax, loadable: bool) -> Fields:
    depth = layer.output.shape[-1]
    return {
        "rows": layer.output.size // depth,
        "depth": depth,
        "count": len(layer.exponentials),
        "exponentials": Datum.of(layer.exponentials, np.int32),
    }


@_fields.register(layers.Quantize)
@_fields.register(layers.Dequantize)
def _float(layer: Layer, loadable: bool) -> Fields:
    integers = layer.output if isinstance(layer, layers.Quantize) else layer.inputs[0]
    multiplier, shift = Rescale.by(1 / integers.scale).for_c
    return {
        "size": integers.size,
        "zero": integers.zero_point,
        "scale": integers.scale,
        "per_scale": {"multiplier": int(multiplier), "shift": int(shift)},
    }
