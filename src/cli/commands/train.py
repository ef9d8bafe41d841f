"""`augpitn train`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import augpitn
from augpitn.cli import options
from augpitn.cli.output import note, print_json, progress_bar
from augpitn.core.recipe import Recipe, Teacher
from augpitn.core.targets import TARGETS


def train(
    recording: options.Recording,
    out: Annotated[Path, Option(metavar="RUN", help="The run folder to make or replace.")],
    prior: options.Prior = None,
    targets: options.Targets = None,
    model: options.Model = "default",
    labels: options.LabelRule = "all",
    seed: options.Seed = 0,
    teacher: Annotated[
        Teacher, Option(help="The operator that supervises an AugPITN.")
    ] = "pi-deeponet",
    beta: Annotated[float, Option(min=0, metavar="X", help="The weight of its supervision.")] = 1.0,
    signal: options.Signal = None,
    rate: options.Rate = None,
    reference: options.Reference = None,
    units_per_count: options.UnitsPerCount = None,
    json: options.Json = False,
) -> None:
    """Fit a personal model to a recording."""
    from augpitn.cli.text.accuracy import print_accuracy

    # In `--target sbp dbp`, the parser takes the later names for files.
    more = [p for p in recording if targets and str(p) in TARGETS and not p.exists()]
    recipe = Recipe(
        model,
        options.target_names([*(targets or ()), *map(str, more)]),
        labels,
        seed,
        teacher,
        beta,
    )
    source = augpitn.Source(
        [p for p in recording if p not in more], signal, rate, reference, units_per_count
    )
    with progress_bar() as progress:
        run = augpitn.Run.train(source, out, recipe, progress, prior=prior)
    origin, accuracy = run.stored.origin, run.accuracy
    for text in origin.notes:
        note(text)
    if json:
        print_json({"run": out, **dict(origin), **dict(accuracy), "warnings": accuracy.warnings})
    else:
        print(origin.summary)
        print(
            f"Trained on {origin.beats - origin.flagged_beats:,} of {origin.beats:,} beats, "
            f"into {out}."
        )
        for target, calibration in origin.calibration.items():
            print(f"{target.upper()} rests on {calibration}.")
        print_accuracy(accuracy)
