"""`augpitn prior`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import augpitn
from augpitn.cli import options
from augpitn.cli.output import note, print_json, print_table, progress_bar


def prior(
    study: options.Study,
    out: Annotated[Path, Option(metavar="PRIOR", help="The file to write.")],
    jobs: options.Jobs = None,
    dask: options.Dask = None,
    signal: options.Signal = None,
    rate: options.Rate = None,
    json: options.Json = False,
) -> None:
    """Learn from a study how a change in the pulse maps to a change in pressure."""
    with progress_bar() as progress:
        made = augpitn.make_prior(
            study, out, signal=signal, rate_hz=rate, jobs=jobs, dask=dask, progress=progress
        )
    for name, cause in made.left_out.items():
        note(f"{name} is left out: {cause}")
    targets = made.prior.targets
    if json:
        figures = {name: own.model_dump(exclude={"weights"}) for name, own in targets.items()}
        return print_json(
            {
                "out": out,
                "sha256": made.prior.digest,
                "people": made.prior.people,
                "targets": figures,
                "left_out": made.left_out,
            }
        )
    print(f"Wrote a prior from {made.prior.people:,} people to {out}.\n")
    print_table(
        ("", "people", "SD within a person", "left unexplained"),
        [
            (name.upper(), own.people, f"{own.change_sd:.1%}", f"{own.residual_sd:.1%}")
            for name, own in targets.items()
        ],
    )
    return print("What is left unexplained is measured on people whom the fit was not given.")
