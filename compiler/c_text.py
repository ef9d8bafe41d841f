"""The templates of the C library, and how Python values read as C."""

import textwrap
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from augpitn.compiler.add_line import find_line
from augpitn.compiler.layers import Transpose
from augpitn.toolchain.c_source import templates

_TEMPLATES = Path(__file__).with_name("templates")


def render(template: str, folder: Path = _TEMPLATES, /, **values: Any) -> str:
    return _environment(folder).get_template(f"{template}.j2").render(values)


@cache
def _environment(folder: Path) -> jinja2.Environment:
    environment = templates(folder)
    environment.filters |= {
        "elements": _elements,
        "fields": _fields,
        "line": find_line,
        "literal": _literal,
        "strides": _strides,
    }
    return environment


def _literal(value: Any) -> str:
    if isinstance(value, tuple | list):
        return f"{{{', '.join(map(_literal, value))}}}"
    return str(value).lower()


def _fields(record: Any) -> str:
    """A dataclass or a mapping as designated initialisers."""
    items = record if isinstance(record, dict) else asdict(record)
    return ", ".join(f".{name} = {_literal(value)}" for name, value in items.items())


def _elements(data: np.ndarray) -> str:
    """An array as the lines of an initialiser."""
    rows = data.tolist()
    text = " ".join(f"{_literal(row)},".replace(" ", "\0") for row in rows)
    return textwrap.fill(text, 92, break_on_hyphens=False).replace("\0", " ")


def _strides(step: Transpose) -> dict[str, list[int]]:
    shape, spare = step.inputs[0].shape, 4 - len(step.order)
    strides = [int(np.prod(shape[axis + 1 :])) for axis in step.order]
    return {"size": [1] * spare + list(step.output.shape), "stride": [0] * spare + strides}
