"""C sources in memory: those shipped in the package, and headers made from Python enums."""

from collections.abc import Mapping
from enum import Enum
from pathlib import Path

import jinja2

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


def constants_header(name: str, *enums: type[Enum], **constants: int) -> dict[str, str]:
    """A header that gives C the constants that Python defines."""
    template = templates(Path(__file__).parent).get_template("constants.h.j2")
    return {f"{name}.h": template.render(name=name, enums=enums, constants=constants)}


def flags_header() -> dict[str, str]:
    return constants_header("augpitn_flags", Flag, poor_quality=int(POOR_QUALITY))
