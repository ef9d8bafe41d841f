"""`augpitn validate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import augpitn
from augpitn.cli import device_options, options
from augpitn.cli.output import fail, note, print_json, progress_bar
from augpitn.core.defaults import DEFAULT_BAUD, PARITY_MAX_MMHG, PARITY_RMSE_MMHG
from augpitn.core.errors import CheckError, DeviceError, InputError


def validate(
    model: device_options.RunOrModel,
    recording: Annotated[
        list[Path] | None,
        Argument(metavar="[RECORDING]", help="For a run: a beat table or a raw waveform."),
    ] = None,
    sim: Annotated[
        str | None, Option(metavar="BOARD", help="Run the firmware in this board's emulator.")
    ] = None,
    port: options.Port = None,
    baud: device_options.Baud = DEFAULT_BAUD,
    calibrate: options.Calibrate = None,
    max_rmse: Annotated[
        float, Option(min=0, metavar="MMHG", help="The gate on device against float.")
    ] = PARITY_RMSE_MMHG,
    max_error: Annotated[
        float, Option(min=0, metavar="MMHG", help="The same, for the worst beat.")
    ] = PARITY_MAX_MMHG,
    junit: options.Junit = None,
    trace: Annotated[bool, Option("--trace", help="Show the bytes on stderr.")] = False,
    signal: options.Signal = None,
    rate: options.Rate = None,
    reference: options.Reference = None,
    json: options.Json = False,
) -> None:
    """Prove that a device gives exactly the host's results, for a run or for any .tflite."""
    from augpitn.any_model import validate_tflite
    from augpitn.cli.junit import failing_in, write_junit
    from augpitn.cli.text.validation import print_network_validation, print_validation
    from augpitn.firmware_bridge.validation import Validation

    source = augpitn.Source(recording or [], signal, rate, reference)
    tracer = (lambda way, data: note(f"{way} {data.hex(' ')}")) if trace else None
    inputs = (model, *source.inputs, *filter(None, [calibrate]))
    with failing_in(junit, "validate", inputs), progress_bar() as progress:
        gate = augpitn.Gate(max_rmse, max_error)
        is_tflite = model.is_file() or (model.suffix == ".tflite" and not model.exists())
        if is_tflite and (source != augpitn.Source([]) or calibrate or gate != augpitn.Gate()):
            raise InputError("a .tflite is tested on random inputs: give only the board or port")
        validation = (
            validate_tflite(model, sim=sim, port=port, baud=baud, trace=tracer, progress=progress)
            if is_tflite
            else augpitn.Run(model).validate(
                source,
                sim=sim,
                port=port,
                baud=baud,
                gate=gate,
                calibrate=calibrate,
                trace=tracer,
                progress=progress,
            )
        )
    write_junit(junit, "validate", validation.checks)
    beats = validation.beats if isinstance(validation, Validation) else 0
    if json:
        print_json(validation)
    elif not isinstance(validation, Validation):
        print_network_validation(validation)
    elif beats or not validation.error:
        print_validation(validation)
    if validation.error:
        kept = f" ({beats:,} beats are kept in {model / 'checks'})" if beats else ""
        fail(DeviceError(validation.error + kept), json_printed=json)
    for check in validation.checks:
        if not check.passed:
            fail(CheckError(f"{check.name}: {check.detail}"), json_printed=json)
