"""Working out, at compile time, the shapes that Keras leaves to be computed from the batch size."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from augpitn.compiler.operators import Operator, OperatorGraph, Tensor
from augpitn.core.errors import InputError


def fold_shapes(graph: OperatorGraph) -> dict[int, Operator]:
    """The operators that are left, by their numbers, with constants for the folded results."""
    known: dict[Tensor, Tensor] = {}
    left = {}
    for number, operator in enumerate(graph.operators):
        operator = replace(operator, inputs=tuple(known.get(t, t) for t in operator.inputs))
        output, arrays = operator.output, [tensor.data for tensor in operator.inputs]
        constant = output.dtype.itemsize >= 4 and all(array is not None for array in arrays)
        try:
            if operator.kind == "SHAPE":
                data = np.array(operator.inputs[0].shape)
            elif operator.kind in _FOLDS and output.dtype.kind == "i" and constant:
                data = _FOLDS[operator.kind](operator, *arrays)
            elif operator.kind in ("PACK", "STRIDED_SLICE"):
                raise InputError(
                    f"operator {number} ({operator.kind}) is supported only on shapes: slice or "
                    "stack the data outside the model, and give it each part as an input"
                )
            else:
                left[number] = operator
                continue
            known[output] = replace(output, data=data.astype(output.dtype).reshape(output.shape))
        except (KeyError, IndexError, ValueError, TypeError) as error:
            raise InputError(f"operator {number} ({operator.kind}) is malformed") from error
    return left


def _strided_slice(operator: Operator, values: np.ndarray, *bounds: np.ndarray) -> np.ndarray:
    """A shape has one axis, so only the lowest bit of each mask counts."""
    (begin,), (end,), (stride,) = bounds
    begin = None if operator.options["beginMask"] & 1 else begin
    if operator.options["shrinkAxisMask"] & 1:
        return np.asarray(values[begin or 0])
    return values[begin : None if operator.options["endMask"] & 1 else end : stride]


_FOLDS: dict[str, Callable[..., np.ndarray]] = {
    "CONCATENATION": lambda operator, *parts: np.concatenate(parts, operator.options["axis"]),
    "EXPAND_DIMS": lambda _, values, *__: values,
    "PACK": lambda operator, *parts: np.stack(parts, operator.options["axis"]),
    "RESHAPE": lambda _, values, *__: values,
    "SQUEEZE": lambda _, values: values,
    "STRIDED_SLICE": _strided_slice,
}
