"""Choosing how an image gets onto a board."""

from dataclasses import dataclass
from pathlib import Path

from augpitn.boards.description import Board, FlashMethod
from augpitn.boards.flash_drive import flash_to_drive
from augpitn.boards.flash_gdb import flash_with_gdb
from augpitn.boards.image import Image
from augpitn.core.errors import InputError


@dataclass(frozen=True)
class Programmer:
    """Each field belongs to one method, and so chooses it. With none, the board's own is used."""

    method: FlashMethod | None = None
    probe: str | None = None
    """All or part of a debug probe's unique ID."""
    unlock: bool = False
    """Allow a mass erase to open a locked chip."""
    drive: Path | None = None
    gdb: str | None = None
    """HOST:PORT"""

    def method_for(self, board: Board) -> FlashMethod:
        implied: dict[FlashMethod, object] = {
            "pyocd": self.probe or self.unlock,
            "drive": self.drive,
            "gdb": self.gdb,
        }
        methods = {method for method, given in implied.items() if given or method == self.method}
        if len(methods) > 1:
            raise InputError(
                f"the options ask for {' and '.join(sorted(methods))} at once: choose one way "
                "to flash"
            )
        return methods.pop() if methods else board.flash


def flash_image(image: Image, board: Board, programmer: Programmer) -> None:
    method = programmer.method_for(board)
    if method == "gdb":
        if not programmer.gdb:
            raise InputError(
                "flashing through a GDB server needs its address: pass --gdb HOST:PORT"
            )
        flash_with_gdb(image, programmer.gdb)
    elif method == "drive":
        if not board.drive:
            raise InputError(f"{board.name} has no drive to copy to: use --method pyocd or --gdb")
        flash_to_drive(image, board.drive, programmer.drive)
    else:
        from augpitn.boards.flash_pyocd import flash_with_pyocd  # pyOCD is slow to import.

        flash_with_pyocd(image, board, programmer.probe, programmer.unlock)
