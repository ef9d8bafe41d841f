"""An exported run on a board: building, flashing and connecting."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from augpitn.boards.build import STACK_BYTES, Toolchain, build_firmware
from augpitn.boards.description import Board, known_boards
from augpitn.boards.flash import Programmer, flash_image
from augpitn.boards.image import Image
from augpitn.core.defaults import DEFAULT_BAUD
from augpitn.core.errors import DeviceError, InputError
from augpitn.core.schema import Schema
from augpitn.device_sim.simulator import Simulator, emulator_name
from augpitn.export.folder import Export
from augpitn.firmware_bridge.device import Device
from augpitn.firmware_bridge.ports import only_usb_port
from augpitn.firmware_bridge.wire import Trace, Wire
from augpitn.runs.layout import FIRMWARE, replace_written

# A board that has just been flashed may drop off USB and come back.
_REAPPEAR_S = 5.0


class Build(Schema):
    board: str
    files: dict[str, Path]
    """By suffix."""
    flash_bytes: int
    flash_limit_bytes: int
    ram_bytes: int
    ram_limit_bytes: int


class Flashed(Schema):
    board: str
    identity: str
    verified: bool
    """Whether the device has answered with the new model's identity and intact constants."""
    port: str | None


def image_of(export: Export, board: Board, toolchain: Toolchain = "zig") -> Image:
    return build_firmware(export.library, export.summary.name, board, toolchain)


def build(export: Export, board: Board, toolchain: Toolchain) -> Build:
    image, folder = image_of(export, board, toolchain), export.folder.parent / FIRMWARE / board.name
    files = image.files()
    replace_written(folder, {f"firmware.{suffix}": content for suffix, content in files.items()})
    return Build(
        board=board.name,
        files={suffix: folder / f"firmware.{suffix}" for suffix in files},
        flash_bytes=len(image.binary),
        flash_limit_bytes=board.chip.flash_bytes,
        ram_bytes=image.static_ram_bytes + STACK_BYTES,
        ram_limit_bytes=board.chip.ram_bytes,
    )


def flash(
    export: Export, board: Board, programmer: Programmer, port: str | None, toolchain: Toolchain
) -> Flashed:
    if not board.uart:
        raise InputError(
            f"{board.name} is virtual, so there is nothing to flash: use `augpitn sim`"
        )
    port = port or only_usb_port(board.usb)
    flash_image(image_of(export, board, toolchain), board, programmer)
    if port := port or only_usb_port(board.usb):
        try:
            with closing(_open_when_back(port, board.baud)) as wire:
                Device(wire, export)
        except DeviceError as error:
            raise DeviceError(f"the image was written, but {error}") from error
    return Flashed(
        board=board.name, identity=export.summary.identity, verified=bool(port), port=port
    )


def _open_when_back(port: str, baud: int) -> Wire:
    deadline = time.monotonic() + _REAPPEAR_S
    while True:
        try:
            return Wire(port, baud)
        except DeviceError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.25)


@dataclass(frozen=True)
class Endpoint:
    """Where a device is: in a simulator that starts for the occasion, or on a port."""

    sim: Board | None
    port: str
    baud: int = DEFAULT_BAUD
    trace: Trace | None = None

    @classmethod
    def of(cls, sim: Board | None, port: str | None, baud: int, trace: Trace | None) -> "Endpoint":
        """With neither, the port is that of the one known board on USB."""
        if sim and port:
            raise InputError("pass either --sim or --port, not both")
        if not sim and not (
            port := port or only_usb_port([u for b in known_boards() for u in b.usb])
        ):
            raise InputError("no known board is on USB: pass --port PORT, or --sim sim-m4")
        return cls(sim, port or "", baud, trace)

    def __str__(self) -> str:
        return f"{self.sim.name}, emulated in {emulator_name(self.sim)}" if self.sim else self.port

    @contextmanager
    def connect(self, export: Export) -> Iterator[Device]:
        with ExitStack() as stack:
            port = self.port
            if self.sim:
                port = stack.enter_context(Simulator(self.sim, image_of(export, self.sim))).port
            yield Device(stack.enter_context(closing(Wire(port, self.baud, self.trace))), export)
