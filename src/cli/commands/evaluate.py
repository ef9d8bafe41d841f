"""`augpitn evaluate`."""

from typing import Annotated

from typer import Option

import augpitn
from augpitn.cli import options
from augpitn.cli.junit import failing_in, write_junit
from augpitn.cli.output import fail, note, print_json
from augpitn.core.errors import CheckError


def evaluate(
    run: options.RunFolder,
    recording: options.Recording,
    reference: options.Reference = None,
    calibrate: options.Calibrate = None,
    engine: options.Engine = "float",
    max_mae: Annotated[
        float | None, Option(metavar="MMHG", help="Fail if any pressure's MAE is above this.")
    ] = None,
    min_coverage: Annotated[
        float | None,
        Option(metavar="SHARE", help="Fail if the intervals hold less than this, such as 0.85."),
    ] = None,
    beat_holding: Annotated[
        bool, Option("--beat-holding", help="Fail unless it is shown to beat the calibration.")
    ] = False,
    junit: options.Junit = None,
    signal: options.Signal = None,
    rate: options.Rate = None,
    json: options.Json = False,
) -> None:
    """Score a run on a later recording, beside holding the calibration."""
    from augpitn.cli.text.accuracy import print_accuracy

    source = augpitn.Source(recording, signal, rate, reference)
    with failing_in(junit, "evaluate", (*source.inputs, *filter(None, [calibrate]))):
        limits = augpitn.Limits(max_mae, min_coverage, beat_holding)
        found = augpitn.Run(run).evaluate(source, engine, calibrate, limits)
    write_junit(junit, "evaluate", found.checks)
    for text in found.notes:
        note(text)
    if json:
        print_json({**dict(found), "warnings": found.warnings})
    else:
        print(
            f"Of {found.beats:,} beats, {found.answered_beats:,} have a pressure and "
            f"{found.unflagged_beats:,} have no flag."
        )
        print_accuracy(found)
    for check in found.checks:
        if not check.passed:
            fail(CheckError(f"{check.name}: {check.detail}"), json_printed=json)
