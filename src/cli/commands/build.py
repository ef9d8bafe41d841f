"""`augpitn build`."""

import augpitn
from augpitn.cli import options
from augpitn.cli.output import print_json, print_table


def build(
    run: options.RunFolder,
    board: options.Board,
    toolchain: options.Toolchain = "zig",
    json: options.Json = False,
) -> None:
    """Make a board's firmware image."""
    built = augpitn.Run(run).build(board, toolchain)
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
