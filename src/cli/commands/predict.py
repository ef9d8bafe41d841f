"""`augpitn predict`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import augpitn
from augpitn.cli import options
from augpitn.cli.output import note, print_json
from augpitn.core.errors import InputError


def predict(
    run: options.RunFolder,
    recording: options.Recording,
    out: Annotated[Path, Option(metavar="OUT.csv", help="One row per beat.")],
    engine: options.Engine = "float",
    calibrate: options.Calibrate = None,
    signal: options.Signal = None,
    rate: options.Rate = None,
    reference: Annotated[list[Path] | None, Option(hidden=True)] = None,
    json: options.Json = False,
) -> None:
    """Write a pressure and its 90% interval for every clean beat of a recording."""
    from augpitn.core.files import write_file
    from augpitn.runs.layout import require_safe_output

    if reference:
        raise InputError(
            "predict has no use for --reference: hand the model the readings with --calibrate, "
            "or score it against them with `augpitn evaluate`"
        )
    source, opened = augpitn.Source(recording, signal, rate), augpitn.Run(run)
    table = opened.predict(source, engine, calibrate)
    require_safe_output(out, *source.inputs, *filter(None, [calibrate]))
    write_file(out, table.to_csv(index=False, float_format="%.3f", lineterminator="\n"))
    flagged = int((table["flags"] != "").sum())
    blank = int(table[opened.stored.model.names[0]].isna().sum())
    for text in table.attrs["notes"]:
        note(text)
    if json:
        counts = {"beats": len(table), "flagged_beats": flagged, "blank_beats": blank}
        print_json({"out": out, "engine": engine, **counts, "notes": table.attrs["notes"]})
    else:
        print(
            f"Wrote {len(table):,} beats to {out}; {flagged:,} are flagged, of which {blank:,} "
            "have too poor a signal for a pressure."
        )
