"""`augpitn predict`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

import augpitn
from augpitn.cli import options
from augpitn.cli.output import print_json


def predict(
    run: options.RunFolder,
    recording: options.Recording,
    out: Annotated[Path, Option(metavar="OUT.csv", help="One row per beat.")],
    engine: Annotated[
        Literal["float", "int"], Option(help="int is what a device gives, and needs an export.")
    ] = "float",
    signal: options.Signal = None,
    rate: options.Rate = None,
    reference: options.Reference = None,
    json: options.Json = False,
) -> None:
    """Write a pressure for every beat of a recording."""
    from augpitn.core.files import write_file
    from augpitn.runs.layout import require_safe_output

    source, opened = augpitn.Source(recording, signal, rate, reference), augpitn.Run(run)
    table = opened.predict(source, engine)
    require_safe_output(out, *source.inputs)
    write_file(out, table.to_csv(index=False, float_format="%.3f", lineterminator="\n"))
    flagged = int((table["flags"] != "").sum())
    if json:
        print_json({"out": out, "engine": engine, "beats": len(table), "flagged_beats": flagged})
    else:
        print(f"Wrote {len(table):,} beats to {out}; {flagged:,} are flagged.")
