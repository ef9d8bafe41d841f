"""`augpitn datasets`."""

from typing import Annotated

from typer import Argument

from augpitn.cli import options
from augpitn.cli.output import print_json
from augpitn.core.errors import InputError


def datasets(
    names: Annotated[
        list[str] | None, Argument(help="pitn_demo, sel_demo, or by default both.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Download the two published demo tables."""
    from augpitn.recordings.datasets import DATASETS, fetch

    paths, problems = {}, []
    for name in names or DATASETS:
        try:
            paths[name] = fetch(name)
        except InputError as error:
            problems.append(str(error))
            continue
        if not json:
            print(
                f"{name}: {DATASETS[name].description}. From {DATASETS[name].credit}.\n  "
                f"{paths[name]}"
            )
    if problems:
        raise InputError("\nerror: ".join(problems))
    if json:
        print_json(paths)
