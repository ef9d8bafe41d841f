"""`augpitn validate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import augpitn
from augpitn.cli import options
from augpitn.cli.output import fail, note, print_json, progress_bar
from augpitn.core.defaults import DEFAULT_BAUD, PARITY_MAX_MMHG, PARITY_RMSE_MMHG
from augpitn.core.errors import CheckError, DeviceError


def validate(
    run: options.RunFolder,
    recording: options.Recording,
    sim: Annotated[
        str | None, Option(metavar="BOARD", help="Run the firmware in this board's emulator.")
    ] = None,
    port: options.Port = None,
    baud: Annotated[
        int, Option(min=300, max=50_000_000, metavar="N", help="The port's rate.")
    ] = DEFAULT_BAUD,
    max_rmse: Annotated[
        float, Option(min=0, metavar="MMHG", help="The gate on device against float.")
    ] = PARITY_RMSE_MMHG,
    max_error: Annotated[
        float, Option(min=0, metavar="MMHG", help="The same, for the worst beat.")
    ] = PARITY_MAX_MMHG,
    junit: Annotated[
        Path | None, Option(metavar="FILE", help="Write the checks as JUnit XML.")
    ] = None,
    trace: Annotated[bool, Option("--trace", help="Show the bytes on stderr.")] = False,
    signal: options.Signal = None,
    rate: options.Rate = None,
    reference: options.Reference = None,
    json: options.Json = False,
) -> None:
    """Stream a recording through a device, and prove parity."""
    from augpitn.cli.text.validation import print_validation
    from augpitn.core.files import write_file
    from augpitn.firmware_bridge.validation import Check, junit_xml
    from augpitn.runs.layout import require_safe_output

    source = augpitn.Source(recording, signal, rate, reference)
    if junit:
        require_safe_output(junit, *source.inputs)
        # If this run ends early, CI must not read the last one's pass.
        unfinished = Check(name="validate", passed=False, detail="it did not finish: see its log")
        write_file(junit, junit_xml([unfinished]))
    with progress_bar() as progress:
        validation = augpitn.Run(run).validate(
            source,
            sim=sim,
            port=port,
            baud=baud,
            gate=augpitn.Gate(max_rmse, max_error),
            trace=(lambda way, data: note(f"{way} {data.hex(' ')}")) if trace else None,
            progress=progress,
        )
    if junit:
        write_file(junit, junit_xml(validation.checks))
    if json:
        print_json(validation)
    elif validation.beats or not validation.error:
        print_validation(validation)
    if validation.error:
        kept = (
            f" ({validation.beats:,} beats are kept in {run / 'checks'})"
            if validation.beats
            else ""
        )
        fail(DeviceError(validation.error + kept), json_printed=json)
    for check in validation.checks:
        if not check.passed:
            fail(CheckError(f"{check.name}: {check.detail}"), json_printed=json)
