"""Boards and chips, as their TOML files describe them."""

import re
import tomllib
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, ValidationError

from augpitn.boards.cores import CORES, Core
from augpitn.boards.sensor_settings import SensorSettings
from augpitn.core.defaults import DEFAULT_BAUD
from augpitn.core.errors import InputError
from augpitn.core.schema import Schema, first_problem

_HERE = Path(__file__).parent
FlashMethod = Literal["pyocd", "drive", "gdb"]


class Uart(Schema):
    number: int
    irq: int
    tx: str
    rx: str
    """Regular expressions for the pins that it can use."""


class Spi(Schema):
    number: int
    pins: str
    """A regular expression for the pins that it can use, which the three below may narrow."""
    sck: str = ".*"
    mosi: str = ".*"
    miso: str = ".*"

    def can_use(self, pins: dict[str, str]) -> bool:
        return all(
            re.fullmatch(self.pins, pin) and re.fullmatch(getattr(self, role, ".*"), pin)
            for role, pin in pins.items()
        )


class FlashRegion(Schema):
    """Flash that is erased in blocks of one size."""

    kb: int
    block_kb: int


class Chip(Schema):
    folder: Path
    cpu: str
    """A key of `CORES`."""
    flash_origin: int
    flash_regions: tuple[FlashRegion, ...]
    """They follow one another from the origin."""
    ram_origin: int = 0x2000_0000
    ram_kb: int
    uarts: tuple[Uart, ...] = ()
    spis: tuple[Spi, ...] = ()
    macros: dict[str, int] = Field(default_factory=dict)
    pyocd_target: str | None = None
    uf2_family: int | None = None
    sealed_boot: bool = False
    """Whether the boot ROM wants a CRC at the end of the first 256 bytes."""

    @property
    def virtual(self) -> bool:
        """Whether its peripherals are those of `virtual_chip`, which only Unicorn has."""
        return self.folder.name == "sim"

    @property
    def core(self) -> Core:
        return CORES[self.cpu]

    @property
    def flash_kb(self) -> int:
        return sum(region.kb for region in self.flash_regions)

    @property
    def flash_blocks(self) -> list[range]:
        """For each region, the addresses at which its blocks start."""
        regions, start = [], self.flash_origin
        for region in self.flash_regions:
            regions.append(range(start, start + 1024 * region.kb, 1024 * region.block_kb))
            start = regions[-1].stop
        return regions

    @property
    def flash_bytes(self) -> int:
        return 1024 * self.flash_kb

    @property
    def ram_bytes(self) -> int:
        return 1024 * self.ram_kb


class Drive(Schema):
    labels: tuple[str, ...]
    format: Literal["hex", "bin", "uf2"]


class Qemu(Schema):
    machine: Annotated[str, Field(pattern=r"^[\w.-]+$")]
    serial: Annotated[int, Field(ge=0, le=15)] = 0
    """Which of the machine's serial ports the UART is."""


class Board(Schema):
    name: str
    chip: Chip
    tx: str = ""
    rx: str = ""
    baud: Annotated[int, Field(ge=9600, le=1_000_000)] = DEFAULT_BAUD
    usb: tuple[Annotated[str, Field(pattern=r"^[0-9a-f]{4}:[0-9a-f]{4}$")], ...] = ()
    """Vendor and product of its serial port. Of several on one device, the first is the UART."""
    flash: FlashMethod = "pyocd"
    drive: Drive | None = None
    emulator: Literal["unicorn"] | Qemu | None = None
    sensor: SensorSettings | None = None
    tested: str = "only built"

    @property
    def pins(self) -> dict[str, tuple[int, int]]:
        """The port and the number of each pin in use, by its role."""
        names = {"tx": self.tx, "rx": self.rx} if self.uart else {}
        names |= self.sensor.pins if self.sensor and self.spi else {}
        return {role: _port_and_number(name) for role, name in names.items()}

    @property
    def spi(self) -> Spi | None:
        return next(
            (s for s in self.chip.spis if self.sensor and s.can_use(self.sensor.pins)), None
        )

    @property
    def uart(self) -> Uart | None:
        usable = (
            u
            for u in self.chip.uarts
            if re.fullmatch(u.tx, self.tx) and re.fullmatch(u.rx, self.rx)
        )
        return next(usable, None)


@cache
def chips() -> dict[str, Chip]:
    return {
        name: Chip(folder=path.parent, **fields)
        for path in sorted(_HERE.glob("chips/*/chip.toml"))
        for name, fields in tomllib.loads(path.read_text("utf-8")).items()
    }


def known_boards() -> list[Board]:
    return [_read(path) for path in sorted(_HERE.glob("descriptions/*.toml"))]


def find_board(name: str | Path) -> Board:
    """One of the package's boards, or the one in the user's own description file."""
    if Path(name).suffix == ".toml":
        return _read(Path(name))
    boards = {board.name: board for board in known_boards()}
    if name not in boards:
        raise InputError(f"there is no board {name}: use {', '.join(boards)} or a .toml file")
    return boards[str(name)]


def _port_and_number(pin: str) -> tuple[int, int]:
    """From a name such as `P1.08`, `PA2` or `GP0`."""
    port, number = re.findall(r"P(\d\.|[A-Z]|)(\d+)$", pin)[0]
    return ord(port) - ord("A") if port.isalpha() else int(port[:1] or 0), int(number)


def _read(path: Path) -> Board:
    try:
        fields = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read the board in {path}: {error}") from error
    known = chips()
    if str(fields.get("chip")) not in known:
        raise InputError(f"{path}: chip must be one of {', '.join(known)}")
    try:
        board = Board.model_validate({**fields, "name": path.stem, "chip": known[fields["chip"]]})
    except ValidationError as error:
        raise InputError(f"{path}: {first_problem(error)}") from error
    if board.chip.uarts and board.uart is None:
        raise InputError(
            f"{path}: no UART of {fields['chip']} has tx = {board.tx!r} and rx = {board.rx!r}"
        )
    if board.sensor and not (board.spi or board.chip.virtual):
        pins = ", ".join(f"{role} = {pin!r}" for role, pin in board.sensor.pins.items())
        problem = f"no SPI with {pins}" if board.chip.spis else "no SPI driver for a sensor"
        raise InputError(f"{path}: {fields['chip']} has {problem}")
    for (role, pin), (other, same) in combinations(board.pins.items(), 2):
        if pin == same:
            raise InputError(f"{path}: {role} and {other} are the same pin")
    if board.emulator == "unicorn" and not board.chip.virtual:
        raise InputError(f"{path}: Unicorn runs only the virtual chips: name a QEMU machine")
    if board.drive and board.drive.format == "uf2" and board.chip.uf2_family is None:
        raise InputError(f"{path}: {fields['chip']} takes no UF2 files")
    return board
