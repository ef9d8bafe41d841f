"""How commands speak: results on stdout, progress and errors on stderr."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

from augpitn.core.errors import AugpitnError
from augpitn.core.progress import Progress


def print_json(result: Any) -> None:
    from pydantic_core import to_json

    print(to_json(result, inf_nan_mode="null").decode(), flush=True)


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def fail(error: AugpitnError, json_printed: bool = False) -> NoReturn:
    note(f"error: {error}")
    if not json_printed:
        print_failure(str(error))
    sys.exit(error.exit_status)


def print_failure(cause: str) -> None:
    """With --json, stdout has its one object even when the command fails."""
    if "--json" in sys.argv:
        print(json.dumps({"passed": False, "error": cause}))


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1
) -> None:
    """The first columns are text, and the rest are figures."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for i, heading in enumerate(headings):
        table.add_column(heading, justify="left" if i < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*(cell(value) for value in row))
    # A log or a pipe has no width to fit.
    console = Console(
        markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200
    )
    with console.capture() as captured:
        console.print(table)
    print(*(line.rstrip() for line in captured.get().splitlines()), "", sep="\n")


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2f}"
    return f"{value:,}" if isinstance(value, int) else "-" if value is None else str(value)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
    )
    console = Console(stderr=True)
    with progress.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("Reading", total=1)
        yield lambda step, fraction: bar.update(
            task, description=step, completed=min(fraction, 0.999)
        )
