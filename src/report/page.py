"""Filling in a page. Every value is escaped, so that users' text stays text."""

from pathlib import Path
from typing import Any

import jinja2

from augpitn.scoring.metrics import CAVEAT, grade_text


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {"figure": _figure, "grade": grade_text}
    return environment.get_template(f"{template}.html.j2").render(values, caveat=CAVEAT)


def _figure(value: float | None, spec: str = "z.2f") -> str:
    return "–" if value is None else format(value, spec)
