"""`augpitn reproduce`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import augpitn
from augpitn.cli import options
from augpitn.cli.output import note, print_json, progress_bar


def reproduce(
    recording: Annotated[
        Path | None,
        Argument(help="A beat table. By default the paper's own, from `augpitn datasets`."),
    ] = None,
    out: Annotated[Path, Option(metavar="DIR", help="Gets the tables and the figure.")] = Path(
        "augpitn-paper"
    ),
    seeds: Annotated[
        int | None, Option(min=1, metavar="N", help="By default 5, or 1 if quick.")
    ] = None,
    quick: Annotated[
        bool, Option("--quick", help="A tenth of the steps: checks only the machinery.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Rerun the paper's tables and figure."""
    from augpitn.cli.text.reproduction import print_reproduction
    from augpitn.recordings.datasets import fetch

    beats = augpitn.Source(recording or fetch("pitn_demo")).read().beats
    from augpitn.train.reproduce import reproduce as rerun

    with progress_bar() as progress:
        result = rerun(beats, out, quick, seeds, progress)
    if json:
        print_json(result)
    else:
        print_reproduction(result)
    if quick:
        note("--quick takes a tenth of the steps, so these figures do not test the paper.")
