"""`augpitn sim`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import augpitn
from augpitn.cli import options
from augpitn.cli.output import fail, note, print_json
from augpitn.core.errors import DeviceError


def sim(
    run: options.RunFolder,
    board: options.Board = "sim-m4",
    image: Annotated[
        Path | None, Option(metavar="ELF", help="Run this image instead of the run's own.")
    ] = None,
    tcp: Annotated[
        bool, Option("--tcp", help="Listen on a loopback socket:// instead of a pty.")
    ] = False,
    faults: Annotated[
        list[str] | None,
        Option(
            "--fault",
            metavar="NAME=VALUE",
            help="Spoil the link, as in corrupt=0.001. May be repeated.",
        ),
    ] = None,
    json: options.Json = False,
) -> None:
    """Leave an emulated board running on a serial port."""
    with augpitn.Run(run).simulate(
        board, image, augpitn.Faults.parse(faults or ()), tcp
    ) as simulator:
        if json:
            print_json({"port": simulator.port, "emulator": simulator.emulator_name})
        else:
            print(simulator.port, flush=True)
        note(
            f"{board} is running in {simulator.emulator_name}, for `augpitn validate --port`. "
            "Ctrl-C stops it."
        )
        simulator.wait()
    fail(DeviceError("the emulated board has gone"), json_printed=json)
