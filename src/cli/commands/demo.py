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
    """Record, train, load and monitor, with a synthetic subject and an emulated board."""
    from augpitn.cli.text.accuracy import print_accuracy
    from augpitn.cli.text.cost import print_cost
    from augpitn.cli.text.export import print_export
    from augpitn.cli.text.loading import print_loaded
    from augpitn.cli.text.screens import print_monitored, print_recorded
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
        print("\n== record, from a board that holds nobody\n")
        print_recorded(shown.recorded)
        print(f"\n== train, with the synthetic pressure in {shown.recording}\n")
        print_accuracy(shown.accuracy)
        print("\n== export\n")
        print_export(shown.export)
        print("\n== load\n")
        print_loaded(shown.loaded)
        print("\n== validate\n")
        print_validation(shown.validation)
        print("\n== monitor, on a later signal and with one cuff reading\n")
        print_monitored(shown.monitored)
        later = shown.later
        print(
            f"On {later.clean_beats} clean beats, the board's SBP has an RMSE of "
            f"{later.rmse_mmhg:.1f} mmHg, and {later.within_interval:.0%} of its 90% intervals "
            "hold the subject's."
        )
        print("\n== bench\n")
        print_cost(shown.cost)
        print(f"\nThe report: {shown.report}")
    if not shown.validation.passed:
        fail(CheckError("the emulated board failed validation"), json_printed=json)
