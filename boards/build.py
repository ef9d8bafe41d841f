"""Cross-compiling a C library into an image for a board."""

import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from augpitn.boards import virtual_chip
from augpitn.boards.description import Board, Chip
from augpitn.boards.image import Image
from augpitn.core.errors import InputError, ToolchainError, require_choice
from augpitn.frontend.sensors.port import sensor_sources
from augpitn.toolchain.c_source import Sources, constants_header, read_sources, templates
from augpitn.toolchain.driver import Compiler, compile_c, zig

Toolchain = Literal["zig", "gcc"]
Macros = Mapping[str, int | str]

STACK_BYTES = 816
"""What the firmware may use. A test holds it to that, with room for an interrupt."""
SLOT_BYTES = 16 * 1024
GCC = "arm-none-eabi-gcc"
# Slots start no lower than this, so that they stay in one place while the code changes.
_CODE_BYTES = 32 * 1024
_FIRMWARE = Path(__file__).with_name("firmware")
# What no sample or beat passes through is built as small as possible, not merely small.
_RARELY_RUN = re.compile(r"(?!augpitn).*\.c|augpitn_(frame|link|load|max30009|session|store).*\.c")
_SMALLEST = """\
#pragma clang attribute push(__attribute__((minsize)), apply_to = function)
#line 1
{}
#pragma clang attribute pop
"""
_FLAGS = (
    *("-Os", "-fomit-frame-pointer", "-fno-unwind-tables", "-I."),
    *("-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections", "-T", "memory.ld"),
)


def build_firmware(
    library: Sources,
    name: str | None,
    board: Board,
    toolchain: Toolchain = "zig",
    *,
    slot_bytes: int = SLOT_BYTES,
    macros: Macros | None = None,
) -> Image:
    """The library behind the protocol, with its model called `name` if that is linked in.

    `macros` go into `board.h`, and a `main.c` in the library replaces the usual one.
    What does not fit the board is refused.
    """
    chip = board.chip
    macros = {**(macros or {}), **({"model": f"augpitn_{name}_model"} if name else {})}
    sources = {**sensor_sources(), **_firmware_sources(chip), **library}
    if toolchain == "zig":
        rare = filter(_RARELY_RUN.fullmatch, sources)
        sources |= {file: _SMALLEST.format(sources[file]) for file in rare}
    code_bytes = _CODE_BYTES
    while True:
        slots = _place_slots(board, code_bytes, slot_bytes)
        image = link({**sources, **_headers(board, slots, macros)}, chip, toolchain, slots)
        code_bytes = image.flash_bytes
        require_fit(board, code_bytes, image.static_ram_bytes + STACK_BYTES)
        if chip.flash_origin + code_bytes <= slots.start:
            return image.sealed() if chip.sealed_boot else image


def build_network(library: Sources, board: Board, toolchain: Toolchain = "zig") -> Image:
    """A network with nothing around it, to be measured."""
    sources = read_sources(_FIRMWARE, "string.[ch]") | read_sources(_FIRMWARE, "bench.c")
    return link({**sources, **library}, board.chip, toolchain)


def require_fit(board: Board, flash_bytes: int, ram_bytes: int) -> None:
    chip = board.chip
    for memory, needed, limit in (
        ("flash", flash_bytes, chip.flash_bytes),
        ("RAM", ram_bytes, chip.ram_bytes),
    ):
        if needed > limit:
            raise InputError(
                f"the model is too big for {board.name}: it needs {needed:,} bytes of {memory}, "
                f"and the board has {limit:,}"
            )


def link(
    sources: Sources, chip: Chip, toolchain: Toolchain = "zig", slots: range = range(0)
) -> Image:
    """Any sources that define `reset`, placed in a chip's memory."""
    require_choice("--toolchain", toolchain, Toolchain)
    core = chip.core
    if toolchain == "zig":
        compiler, target = zig(), [*core.zig_flags, "-fbuiltin", "-g1", "-Wl,-e,reset"]
    elif core.gcc_flags is None:
        raise InputError(f"{GCC} cannot compile for {chip.cpu}: use the default toolchain")
    else:
        compiler, target = _gcc(), [*core.gcc_flags, "-mthumb", "-nostdlib", "-lgcc"]
    script = templates(_FIRMWARE).get_template("memory.ld.j2").render(chip=chip, slots=slots)
    elf = compile_c(compiler, {**sources, "memory.ld": script}, [*_FLAGS, *target], "firmware.elf")
    return Image(elf.read_bytes(), chip)


def _place_slots(board: Board, code_bytes: int, slot_bytes: int) -> range:
    """The addresses of the first blocks past the code that make two equal slots."""
    chip = board.chip
    for region in chip.flash_blocks:
        free = region[len(range(region.start, chip.flash_origin + code_bytes, region.step)) :]
        blocks = 2 * -(-slot_bytes // region.step)
        if len(free) >= blocks:
            return free[:blocks]
    raise InputError(
        f"the model is too big for {board.name}: its {chip.flash_bytes:,} bytes of flash have no "
        f"room for two slots of {slot_bytes:,} after {code_bytes:,} for the code"
    )


def _firmware_sources(chip: Chip) -> dict[str, str]:
    unused = {"bench.c", "startup_arm.c", "startup_riscv.c"}
    unused -= {f"startup_{chip.core.architecture}.c"}
    unused |= {"events.c"} if chip.virtual else set()
    portable = {file: text for file, text in read_sources(_FIRMWARE).items() if file not in unused}
    return portable | read_sources(chip.folder)


def _headers(board: Board, slots: range, extra: Macros) -> dict[str, str]:
    macros: dict[str, int | str] = {
        **extra,
        **board.chip.macros,
        "baud": board.baud,
        "slots_address": f"{slots.start:#x}u",
        "slots_bytes": f"{slots.stop - slots.start}u",
        "block_bytes": f"{slots.step}u",
    }
    if board.uart:
        macros |= {"uart": board.uart.number, "uart_irq": board.uart.irq}
    if board.spi:
        macros["spi"] = board.spi.number
    if board.sensor:
        macros |= board.sensor.macros
    if board.chip.virtual:
        macros["virtual"] = 1
    for role, (port, number) in board.pins.items():
        macros |= {f"{role}_port": port, f"{role}_pin": number}
    enums = virtual_chip.Register, virtual_chip.Interrupt
    return {
        "board.h": templates(_FIRMWARE).get_template("board.h.j2").render(macros=macros),
        **constants_header("virtual_chip", *enums, sim_base=virtual_chip.BASE),
    }


def _gcc() -> Compiler:
    if not (program := shutil.which(GCC)):
        raise ToolchainError(f"{GCC} is not on the PATH: install it, or use the default toolchain")
    banner = subprocess.run([program, "--version"], capture_output=True, text=True, check=False)
    return Compiler((program,), banner.stdout)
