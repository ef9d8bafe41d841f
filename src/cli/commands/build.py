"""`augpitn build`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from augpitn.cli import device_options, options
from augpitn.cli.output import print_json, print_table


def build(
    board: options.Board,
    run: device_options.CompiledIn = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="By default firmware/BOARD, in the run if any.")
    ] = None,
    no_loading: device_options.NoLoading = False,
    toolchain: options.Toolchain = "zig",
    json: options.Json = False,
) -> None:
    """Make a board's firmware image."""
    from augpitn.firmware import Firmware

    built = Firmware.of(run, not no_loading).build(board, toolchain, out)
    if json:
        return print_json(built)
    sizes = (
        ("flash", built.flash_bytes, built.flash_limit_bytes),
        ("RAM", built.ram_bytes, built.ram_limit_bytes),
    )
    print_table(
        (built.board, "bytes", "of", "used"), [(*row, f"{row[1] / row[2]:.1%}") for row in sizes]
    )
    return print(*built.files.values(), sep="\n")
