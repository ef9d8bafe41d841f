"""C sources in memory: those shipped in the package, and headers made from Python enums."""

from collections.abc import Mapping
from enum import Enum
from pathlib import Path

import jinja2
import numpy as np
from numpy.typing import ArrayLike

from augpitn.core.flags import POOR_QUALITY, Flag

Sources = Mapping[str, str]
"""The text of each file, by file name."""


def read_sources(folder: Path, pattern: str = "*.[ch]") -> dict[str, str]:
    return {path.name: path.read_text("utf-8", "replace") for path in sorted(folder.glob(pattern))}


def templates(folder: Path) -> jinja2.Environment:
    """Templates for source code. They escape nothing, so they take no text from users."""
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


class Struct:
    """A C struct and its NumPy twin. A member is a name, a dtype, a shape and a comment."""

    def __init__(
        self, name: str, doc: str, *members: tuple[str, str, tuple[int, ...], str]
    ) -> None:
        self.name, self.doc, self.members = name, doc, members
        self.dtype = np.dtype([member[:3] for member in members], align=True)

    def record(self, values: Mapping[str, ArrayLike]) -> np.ndarray:
        """Each value is rounded, and limited to its member's range. The other members are zero."""
        record = np.zeros((), self.dtype)
        for name, value in values.items():
            limits = np.iinfo(self.dtype[name].base)
            record[name] = np.clip(np.rint(np.asarray(value, float)), limits.min, limits.max)
        return record


def constants_header(name: str, *types: type[Enum] | Struct, **constants: int) -> dict[str, str]:
    """A header that gives C the constants, enums and structs that Python defines."""
    structs = [each for each in types if isinstance(each, Struct)]
    enums = [each for each in types if each not in structs]
    template = templates(Path(__file__).parent).get_template("constants.h.j2")
    return {
        f"{name}.h": template.render(name=name, enums=enums, structs=structs, constants=constants)
    }


def flags_header() -> dict[str, str]:
    return constants_header("augpitn_flags", Flag, poor_quality=int(POOR_QUALITY))
