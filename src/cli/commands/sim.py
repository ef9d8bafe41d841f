"""`augpitn sim`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import augpitn
from augpitn.cli import device_options, options
from augpitn.cli.output import fail, note, print_json
from augpitn.core.errors import DeviceError


def sim(
    run: device_options.CompiledIn = None,
    board: options.Board = "sim-m4",
    play: Annotated[
        Path | None, Option(metavar="RECORDING", help="What the emulated sensor measures.")
    ] = None,
    speed: Annotated[
        float, Option(metavar="X", help="Of that recording: 1 is real time, and 0 is full speed.")
    ] = 1.0,
    signal: options.Signal = None,
    rate: options.Rate = None,
    image: Annotated[Path | None, Option(metavar="ELF", help="Run this image instead.")] = None,
    tcp: Annotated[
        bool, Option("--tcp", help="Listen on a loopback socket:// instead of a pty.")
    ] = False,
    faults: Annotated[
        list[str] | None,
        Option(
            "--fault",
            metavar="NAME=VALUE",
            help="Spoil the link, the sensor or the power, as in corrupt=0.001. May be repeated.",
        ),
    ] = None,
    json: options.Json = False,
) -> None:
    """Leave an emulated board running on a serial port."""
    from augpitn.firmware import Firmware

    spoilt = augpitn.Faults.parse(faults or ())
    source = augpitn.Source(play, signal, rate) if play else None
    with Firmware.of(run).simulate(board, image, spoilt, tcp, source, speed) as simulator:
        if json:
            print_json({"port": simulator.port, "emulator": simulator.emulator_name})
        else:
            print(simulator.port, flush=True)
        note(
            f"{board} is running in {simulator.emulator_name}. Pass that port to `load`, "
            "`validate`, `record` or `monitor`. Ctrl-C stops it."
        )
        simulator.wait()
    fail(DeviceError("the emulated board has gone"), json_printed=json)
