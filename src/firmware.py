"""Firmware for a board: building it, flashing it, and running it in an emulator."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from math import inf
from pathlib import Path

from augpitn.boards.build import SLOT_BYTES, STACK_BYTES, Toolchain, build_firmware
from augpitn.boards.description import Board, find_board
from augpitn.boards.flash import Programmer, flash_image
from augpitn.boards.image import Image
from augpitn.compiler.c_library import CompiledModel, compile_tflite
from augpitn.core.defaults import DEFAULT_NAME
from augpitn.core.errors import DeviceError, InputError
from augpitn.core.schema import Schema
from augpitn.core.sensor import Sensor
from augpitn.device_sim.faults import Faults
from augpitn.device_sim.simulator import Simulator
from augpitn.export.folder import Export, open_export
from augpitn.export.library import empty_library, flash_port, network_link
from augpitn.firmware_bridge.connection import Connection
from augpitn.firmware_bridge.device import require_model
from augpitn.firmware_bridge.network_parity import require_network
from augpitn.firmware_bridge.ports import only_usb_port
from augpitn.firmware_bridge.session import Greeting
from augpitn.firmware_bridge.wire import Wire
from augpitn.playing import playback_of
from augpitn.runs.layout import FIRMWARE, replace_written
from augpitn.runs.store import open_run
from augpitn.source import Source, StrPath
from augpitn.toolchain.c_source import Sources

# A board that has just been flashed may drop off USB and come back.
_REAPPEAR_S = 5.0
# More than any firmware takes, apart from its model.
_CODE_BYTES = 64 * 1024


class Build(Schema):
    board: str
    files: dict[str, Path]
    """By suffix."""
    flash_bytes: int
    """Without the slots."""
    flash_limit_bytes: int
    ram_bytes: int
    ram_limit_bytes: int


class Flashed(Schema):
    board: str
    identity: str | None
    """None for the firmware that holds nobody."""
    verified: bool
    """Whether the device has answered that it holds just what was flashed."""
    port: str | None


@dataclass(frozen=True)
class Firmware:
    """Make one with `Firmware.of`. A board is one of the known names, or a `.toml` file."""

    library: Sources = field(repr=False)
    macros: dict[str, int | str]
    slot_bytes: int
    identity: str | None
    require: Callable[[str, Greeting], None] = field(repr=False)
    """Raises unless the device on that port runs this firmware."""
    folder: Path = Path(FIRMWARE)
    sensor: Sensor | None = None

    @classmethod
    def of(cls, model: StrPath | None = None, loading: bool = True) -> "Firmware":
        """With an exported run or a `.tflite` compiled in, or else holding nobody until `load`."""
        if model is None:
            if not loading:
                raise InputError("without loading, a firmware needs a model: name a run")
            library = empty_library()
            macros: dict[str, int | str] = {"model": f"augpitn_{DEFAULT_NAME}_model", "loading": 1}
            return cls(library.sources, macros, SLOT_BYTES, None, partial(_nobody, library.shape))
        if Path(model).is_file():
            return cls.of_network(compile_tflite(Path(model), DEFAULT_NAME))
        return cls.of_export(open_export(open_run(Path(model))), loading)

    @classmethod
    def of_export(cls, export: Export, loading: bool = True) -> "Firmware":
        file = export.model_file
        return cls(
            export.library,
            {"model": f"augpitn_{export.summary.name}_model", "loading": int(loading)},
            max(SLOT_BYTES, loading * file.slot_bytes),
            file.identity,
            partial(require_model, file=file),
            export.folder.parent / FIRMWARE,
            export.pipeline.model.sensor,
        )

    @classmethod
    def of_network(cls, model: CompiledModel) -> "Firmware":
        return cls(
            {**model.sources, **network_link(), **flash_port()},
            {"network": f"augpitn_{DEFAULT_NAME}_network"},
            0,
            model.identity,
            partial(require_network, model=model),
        )

    def image(self, board: Board, toolchain: Toolchain = "zig") -> Image:
        """A model that fits the board only once is compiled in, and its slots keep calibrations."""
        fits = 3 * self.slot_bytes <= board.chip.flash_bytes - _CODE_BYTES
        slot_bytes = self.slot_bytes if fits else min(self.slot_bytes, SLOT_BYTES)
        return build_firmware(
            self.library, None, board, toolchain, slot_bytes=slot_bytes, macros=self.macros
        )

    def build(
        self, board: str | Path, toolchain: Toolchain = "zig", out: StrPath | None = None
    ) -> Build:
        """Write the board's images to `out`, or else to `firmware/BOARD`, in the run if any."""
        described = find_board(board)
        image, folder = self.image(described, toolchain), Path(out or self.folder / described.name)
        files = image.files()
        replace_written(folder, {f"firmware.{suffix}": data for suffix, data in files.items()})
        return Build(
            board=described.name,
            files={suffix: folder / f"firmware.{suffix}" for suffix in files},
            flash_bytes=image.flash_bytes,
            flash_limit_bytes=described.chip.flash_bytes,
            ram_bytes=image.static_ram_bytes + STACK_BYTES,
            ram_limit_bytes=described.chip.ram_bytes,
        )

    def flash(
        self,
        board: str | Path,
        programmer: Programmer = Programmer(),
        port: str | None = None,
        toolchain: Toolchain = "zig",
    ) -> Flashed:
        """Build, write to the board, and ask it over its serial port what it now holds."""
        described = find_board(board)
        if not described.uart:
            raise InputError(
                f"{described.name} is virtual, so there is nothing to flash: use `augpitn sim`"
            )
        port = port or only_usb_port(described.usb)
        flash_image(self.image(described, toolchain), described, programmer)
        if port := port or only_usb_port(described.usb):
            try:
                with (
                    closing(_open_when_back(port, described.baud)) as wire,
                    closing(Connection(wire)) as connection,
                ):
                    self.require(port, connection.greeting)
            except DeviceError as error:
                raise DeviceError(f"the image was written, but {error}") from error
        return Flashed(board=described.name, identity=self.identity, verified=bool(port), port=port)

    def simulate(
        self,
        board: str | Path | Board = "sim-m4",
        image: StrPath | None = None,
        faults: Faults = Faults(),
        tcp: bool = False,
        play: StrPath | Source | None = None,
        speed: float = 1.0,
    ) -> Simulator:
        """Start the firmware, or the ELF `image`, in an emulator. Use it in a `with` block.

        Its sensor measures the recording `play`, at `speed` times real time. 0 is full speed.
        """
        described = board if isinstance(board, Board) else find_board(board)
        if not speed >= 0:
            raise InputError(f"--speed is {speed:g}: give 1 for real time, or 0 for full speed")
        playback = playback_of(Source.of(play), self.sensor, speed or inf) if play else None
        elf = Image.read(Path(image), described.chip) if image else self.image(described)
        return Simulator(described, elf, faults, tcp, playback)


def _nobody(shape: str, port: str, greeting: Greeting) -> None:
    if greeting.identity or greeting.shape != shape:
        raise DeviceError(f"{port} runs another firmware: check that it is the board's port")


def _open_when_back(port: str, baud: int) -> Wire:
    deadline = time.monotonic() + _REAPPEAR_S
    while True:
        try:
            return Wire(port, baud)
        except DeviceError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.25)
