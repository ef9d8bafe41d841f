"""`augpitn bench`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import augpitn
from augpitn.cli import options
from augpitn.cli.output import fail, print_json
from augpitn.core.errors import CheckError, InputError


def bench(
    model: Annotated[
        Path, Argument(metavar="RUN|MODEL.tflite", help="An exported run, or any integer .tflite.")
    ],
    board: options.Board = "sim-m4",
    toolchain: options.Toolchain = "zig",
    json: options.Json = False,
) -> None:
    """Count a model's instructions, flash and RAM."""
    from augpitn.cli.text.cost import print_cost

    if not model.exists():
        raise InputError(f"{model} does not exist: name a run folder or a .tflite file")
    cost = (
        augpitn.Run(model).bench(board, toolchain)
        if model.is_dir()
        else augpitn.bench_tflite(model, board, toolchain)
    )
    if json:
        print_json(cost)
    else:
        print_cost(cost)
    if cost.mismatches:
        fail(CheckError("the compiled model differs from the integer reference"), json_printed=json)
