"""`augpitn export`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

import augpitn
from augpitn.cli import device_options, options
from augpitn.cli.output import print_json
from augpitn.core.defaults import DEFAULT_NAME
from augpitn.core.errors import InputError


def export(
    model: device_options.RunOrModel,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where a .tflite's C library goes.")
    ] = None,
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
    """Write a run's TFLite, ONNX, model.bin and C library, or any .tflite's C library."""
    if model.is_file() or model.suffix == ".tflite":
        if (precision, via) != ("int8", "direct"):
            raise InputError("a .tflite is already quantized: leave out --precision and --via")
        return _export_tflite(model, out, name, json)
    if out:
        raise InputError(f"a run is exported into {model / 'export'}: leave out --out")
    from augpitn.cli.text.export import print_export

    summary = augpitn.Run(model).export(precision, via, name)
    if json:
        print_json(summary)
    else:
        print(f"Exported model {summary.identity} to {model / 'export'}.")
        print_export(summary)
    return None


def _export_tflite(model: Path, out: Path | None, name: str, json: bool) -> None:
    from augpitn.any_model import export_tflite

    if not out:
        raise InputError(f"the C library of {model} needs a folder: pass --out DIR")
    exported = export_tflite(model, out, name)
    if json:
        print_json(exported)
    else:
        print(f"Exported model {exported.identity} to {out}: include augpitn_{name}.h.")
        print(f"Operators: {', '.join(exported.operators)}; {exported.macs:,} MACs.")
