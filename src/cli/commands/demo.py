"""`augpitn demo`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from augpitn.cli import options
from augpitn.cli.output import fail, note, print_json, progress_bar
from augpitn.core.errors import CheckError


def demo(
    out: Annotated[Path, Option(metavar="DIR", help="Where the recording and the run go.")] = Path(
        "augpitn-demo"
    ),
    json: options.Json = False,
) -> None:
    """Run the whole chain on a synthetic subject."""
    from augpitn.cli.text.accuracy import print_accuracy
    from augpitn.cli.text.cost import print_cost
    from augpitn.cli.text.export import print_export
    from augpitn.cli.text.validation import print_validation
    from augpitn.demo import run_demo

    note(
        "The subject is synthetic and the board is emulated: this shows the chain, not "
        "accuracy on people."
    )
    with progress_bar() as progress:
        shown = run_demo(out, progress)
    if json:
        print_json({"synthetic": True, "passed": shown.validation.passed, **dict(shown)})
    else:
        print(f"\n== train, on the synthetic recording {shown.recording}\n")
        print_accuracy(shown.accuracy)
        print("\n== export\n")
        print_export(shown.export)
        print("\n== validate\n")
        print_validation(shown.validation)
        print("\n== bench\n")
        print_cost(shown.cost)
        print(f"\nThe report: {shown.report}")
    if not shown.validation.passed:
        fail(CheckError("the emulated board failed validation"), json_printed=json)
