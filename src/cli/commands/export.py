"""`augpitn export`."""

from typing import Annotated, Literal

from typer import Option

import augpitn
from augpitn.cli import options
from augpitn.cli.output import print_json
from augpitn.core.defaults import DEFAULT_NAME


def export(
    run: options.RunFolder,
    precision: options.Precision = "int8",
    via: Annotated[
        Literal["direct", "onnx2tf"], Option(help="onnx2tf needs that extra.")
    ] = "direct",
    name: Annotated[
        str,
        Option(
            "--name", metavar="NAME", help="Names the C symbols, so that models can share an image."
        ),
    ] = DEFAULT_NAME,
    json: options.Json = False,
) -> None:
    """Quantize, and write TFLite, ONNX and a C library."""
    from augpitn.cli.text.export import print_export

    summary = augpitn.Run(run).export(precision, via, name)
    if json:
        print_json(summary)
    else:
        print(f"Exported model {summary.identity} to {run / 'export'}.")
        print_export(summary)
