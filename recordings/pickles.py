"""The pandas pickles that the PITN and Sel et al. tables are published as.

A pickle names the functions that rebuild it. Here only NumPy's array constructors are real. The
pandas names become inert holders of their arguments, so no code in a file is ever run, and the
result does not depend on the pandas version.
"""

import pickle
from io import BufferedIOBase
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from augpitn.core.errors import InputError


class _Held:
    """Stands in for a pandas object."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


def _array_from_buffer(buffer: bytes, dtype: Any, shape: Any, order: Any) -> Any:
    return np.frombuffer(buffer, dtype).reshape(shape, order=order)


def _empty_array(*_: Any) -> Any:
    return np.empty(0)


_ALLOWED: dict[str, Any] = {
    "builtins.slice": slice,
    "numpy.dtype": np.dtype,
    "numpy.ndarray": _Held,
    "numpy.core.multiarray._reconstruct": _empty_array,
    "numpy.core.numeric._frombuffer": _array_from_buffer,
    "pandas._libs.internals._unpickle_block": _Held,
    "pandas.core.frame.DataFrame": _Held,
    "pandas.core.indexes.base.Index": _Held,
    "pandas.core.indexes.base._new_Index": _Held,
    "pandas.core.indexes.range.RangeIndex": _Held,
    "pandas.core.internals.managers.BlockManager": _Held,
}


class _AllowListUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        qualified = f"{module.replace('numpy._core', 'numpy.core')}.{name}"
        if qualified not in _ALLOWED:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, which is not allowed")
        return _ALLOWED[qualified]


def read_pickled_frame(path: Path, file: BufferedIOBase) -> pd.DataFrame:
    """The table in a pickle, with the waveform of each beat spread over `x0` to `xN`."""
    try:
        blocks, (headings, _) = _AllowListUnpickler(file).load().state["_mgr"].arguments
        names = headings.arguments[1]["data"]
        columns: dict[str, Any] = {}
        for block in blocks:
            values, places, _ = block.arguments
            for name, cells in zip(names[places], values, strict=True):
                columns |= _spread(str(name), cells)
        return pd.DataFrame(columns)
    except Exception as error:  # A damaged pickle can raise anything.
        cause = error if isinstance(error, pickle.UnpicklingError) else "it holds no table of beats"
        raise InputError(f"{path} cannot be read as a pickle ({cause}): save it as CSV") from None


def _spread(name: str, cells: Any) -> dict[str, Any]:
    matrix = np.stack([np.ravel(cell) for cell in cells])
    if matrix.shape[1] == 1:
        return {name: matrix[:, 0]}
    return {f"x{number}": column for number, column in enumerate(matrix.T)}
