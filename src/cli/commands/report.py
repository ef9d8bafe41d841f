"""`augpitn report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import augpitn
from augpitn.cli import options
from augpitn.cli.output import print_json


def report(
    run: options.RunFolder,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="By default, report.html in the run.")
    ] = None,
    board: options.Board = "sim-m4",
    json: options.Json = False,
) -> None:
    """Write a run's HTML report."""
    path = augpitn.Run(run).report(out, board)
    if json:
        print_json({"report": path})
    else:
        print(path)
