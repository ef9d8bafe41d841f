"""`augpitn flash`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

import augpitn
from augpitn.cli import device_options, options
from augpitn.cli.output import print_json


def flash(
    board: options.Board,
    run: device_options.CompiledIn = None,
    port: options.Port = None,
    method: Annotated[
        Literal["pyocd", "drive", "gdb"] | None, Option(help="By default, the board's own.")
    ] = None,
    probe: Annotated[
        str | None, Option(metavar="ID", help="The debug probe, if there are several.")
    ] = None,
    unlock: Annotated[
        bool, Option("--unlock", help="Erase the whole chip if it is locked.")
    ] = False,
    drive: Annotated[
        Path | None, Option(metavar="FOLDER", help="Where the board's drive is mounted.")
    ] = None,
    gdb: Annotated[str | None, Option(metavar="HOST:PORT", help="A running GDB server.")] = None,
    no_loading: device_options.NoLoading = False,
    toolchain: options.Toolchain = "zig",
    json: options.Json = False,
) -> None:
    """Put the firmware on a board, and verify it."""
    from augpitn.firmware import Firmware

    programmer = augpitn.Programmer(method, probe, unlock, drive, gdb)
    flashed = Firmware.of(run, not no_loading).flash(board, programmer, port, toolchain)
    if json:
        print_json(flashed)
    elif flashed.verified:
        holds = f"model {flashed.identity}" if flashed.identity else "no model, ready for `load`"
        print(f"{flashed.board} flashed and verified: {flashed.port} reports {holds}.")
    else:
        print(
            f"{flashed.board} flashed, not verified: no serial port was found. Pass --port to "
            "verify."
        )
