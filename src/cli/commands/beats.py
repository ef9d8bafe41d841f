"""`augpitn beats`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import augpitn
from augpitn.cli import options
from augpitn.cli.output import note, print_json


def beats(
    recording: options.Recording,
    out: Annotated[Path, Option(metavar="BEATS.csv", help="The beat table to write.")],
    signal: options.Signal = None,
    rate: options.Rate = None,
    reference: options.Reference = None,
    units_per_count: options.UnitsPerCount = None,
    json: options.Json = False,
) -> None:
    """Write any recording as a CSV table of beats."""
    read = augpitn.Source(recording, signal, rate, reference, units_per_count).write_beats(out)
    count, flagged = len(read.beats), int((read.beats.flags != 0).sum())
    for text in read.notes:
        note(text)
    if json:
        print_json(
            {
                "out": out,
                "beats": count,
                "flagged_beats": flagged,
                "summary": read.summary,
                "notes": read.notes,
            }
        )
    else:
        print(read.summary)
        print(f"Wrote {count:,} beats to {out}; {flagged:,} are flagged.")
