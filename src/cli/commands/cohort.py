"""`augpitn cohort`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import augpitn
from augpitn.cli import options
from augpitn.cli.output import fail, print_json, progress_bar
from augpitn.core.errors import CheckError
from augpitn.core.recipe import Recipe
from augpitn.runs.layout import REPORT


def cohort(
    folder: options.Study,
    out: Annotated[
        Path, Option(metavar="DIR", help="Gets a run for each subject. A rerun resumes.")
    ],
    sim: Annotated[str, Option(metavar="BOARD", help="The emulator to validate in.")] = "sim-m4",
    prior: options.Prior = None,
    prior_from_others: Annotated[
        bool, Option("--prior-from-others", help="Give each subject a prior from the rest.")
    ] = False,
    jobs: options.Jobs = None,
    dask: options.Dask = None,
    targets: options.Targets = None,
    model: options.Model = "default",
    labels: options.LabelRule = "all",
    seed: options.Seed = 0,
    precision: options.Precision = "int8",
    signal: options.Signal = None,
    rate: options.Rate = None,
    json: options.Json = False,
) -> None:
    """Train, export and validate a folder of subjects."""
    from augpitn.cli.text.cohort import print_cohort

    recipe = Recipe(model, options.target_names(targets), labels, seed)
    with progress_bar() as progress:
        summary = augpitn.run_cohort(
            folder,
            out,
            recipe,
            prior=prior,
            prior_from_others=prior_from_others,
            precision=precision,
            sim=sim,
            signal=signal,
            rate_hz=rate,
            jobs=jobs,
            dask=dask,
            progress=progress,
        )
    if json:
        print_json(summary)
    else:
        print_cohort(summary)
        print(f"The report: {out / REPORT}")
    if failed := [subject.name for subject in summary.subjects if subject.error]:
        fail(
            CheckError(
                f"{len(failed)} of {len(summary.subjects)} subjects failed: {', '.join(failed)}"
            ),
            json_printed=json,
        )
