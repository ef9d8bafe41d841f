"""The templates of the C library, and how Python values read as C."""

import textwrap
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from augpitn.toolchain.c_source import templates

_TEMPLATES = Path(__file__).with_name("templates")
_WIDTH = 92


def render(template: str, folder: Path = _TEMPLATES, /, **values: Any) -> str:
    return _environment(folder).get_template(f"{template}.j2").render(values)


@cache
def _environment(folder: Path) -> jinja2.Environment:
    environment = templates(folder)
    environment.filters |= {"elements": _elements, "fields": _fields, "literal": _literal}
    return environment


def _literal(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'.{name} = {_literal(item)}' for name, item in value.items())}}}"
    if isinstance(value, tuple | list):
        return f"{{{', '.join(map(_literal, value))}}}"
    if isinstance(value, float):
        return f"{np.format_float_scientific(np.float32(value))}f"
    return value if isinstance(value, str) else str(value).lower()


def _fields(fields: Mapping[str, Any], width: int = _WIDTH) -> str:
    """Designated initialisers, one to a line, with those that are too long opened up."""
    lines = []
    for name, value in fields.items():
        line = f".{name} = {_literal(value)},"
        if len(line) > width and isinstance(value, Mapping):
            inner = _fields(value, width - 4)
            if not any(isinstance(item, Mapping) for item in value.values()):
                # Plain numbers share their lines.
                unbroken = inner.replace(" ", "\0")
                inner = textwrap.fill(unbroken, width - 4, break_on_hyphens=False).replace(
                    "\0", " "
                )
            line = f".{name} = {{\n{textwrap.indent(inner, ' ' * 4)}\n}},"
        lines.append(line)
    return "\n".join(lines)


def _elements(data: np.ndarray) -> str:
    """An array as the lines of an initialiser."""
    spell = "{:#010x}".format if data.dtype == np.uint32 else _literal
    items = [f"{spell(value)}," for value in data.tolist()]
    count = _WIDTH // (max(map(len, items)) + 1)
    return "\n".join(" ".join(items[i : i + count]) for i in range(0, len(items), count))
