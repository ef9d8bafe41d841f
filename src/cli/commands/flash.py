"""`augpitn flash`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

import augpitn
from augpitn.cli import options
from augpitn.cli.output import print_json


def flash(
    run: options.RunFolder,
    board: options.Board,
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
    toolchain: options.Toolchain = "zig",
    json: options.Json = False,
) -> None:
    """Put the firmware on a board, and verify it."""
    programmer = augpitn.Programmer(method, probe, unlock, drive, gdb)
    flashed = augpitn.Run(run).flash(board, programmer, port, toolchain)
    if json:
        print_json(flashed)
    elif flashed.verified:
        print(
            f"{flashed.board} flashed and verified: {flashed.port} reports model "
            f"{flashed.identity}."
        )
    else:
        print(
            f"{flashed.board} flashed, not verified: no serial port was found. Pass --port to "
            "verify."
        )
