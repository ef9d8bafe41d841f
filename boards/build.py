"""Cross-compiling a C library into an image for a board."""

import re
import shutil
import subprocess
from pathlib import Path
from typing import Literal

from augpitn.boards import virtual_uart
from augpitn.boards.description import Board
from augpitn.boards.image import Image
from augpitn.core.errors import InputError, ToolchainError, require_choice
from augpitn.frontend.sensors.port import sensor_sources
from augpitn.toolchain.c_source import Sources, constants_header, read_sources, templates
from augpitn.toolchain.driver import Compiler, compile_c, zig

Toolchain = Literal["zig", "gcc"]

STACK_BYTES = 640
"""What the firmware may use. A test holds it to that, with room for an interrupt."""
GCC = "arm-none-eabi-gcc"
_FIRMWARE = Path(__file__).with_name("firmware")
_FLAGS = (
    *("-Os", "-mthumb", "-fomit-frame-pointer", "-fno-unwind-tables", "-I."),
    *("-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections", "-T", "memory.ld"),
)


def build_firmware(
    library: Sources, name: str, board: Board, toolchain: Toolchain = "zig"
) -> Image:
    """The library's model called `name`, behind the protocol. Refuses what does not fit."""
    unused = {"bench.c"} if board.uart else {"bench.c", "receive.c"}
    firmware = {file: text for file, text in read_sources(_FIRMWARE).items() if file not in unused}
    sources = {**sensor_sources(), **library, **firmware}
    sources |= read_sources(board.chip.folder) | _headers(board, name)
    image = _link(sources, board, toolchain)
    require_fit(board, len(image.binary), image.static_ram_bytes + STACK_BYTES)
    return image.sealed() if board.chip.sealed_boot else image


def build_network(library: Sources, board: Board, toolchain: Toolchain = "zig") -> Image:
    """A network with nothing around it, to be measured."""
    sources = read_sources(_FIRMWARE, "string.[ch]") | read_sources(_FIRMWARE, "bench.c")
    return _link({**library, **sources}, board, toolchain)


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


def _headers(board: Board, name: str) -> dict[str, str]:
    macros: dict[str, int | str] = {"model": f"augpitn_{name}_model", **board.chip.macros}
    if board.uart:
        macros |= {"baud": board.baud, "uart": board.uart.number, "uart_irq": board.uart.irq}
        macros |= _pin_macros("tx", board.tx) | _pin_macros("rx", board.rx)
    return {
        "board.h": templates(_FIRMWARE).get_template("board.h.j2").render(macros=macros),
        **constants_header("virtual_uart", virtual_uart.Register, sim_base=virtual_uart.BASE),
    }


def _pin_macros(role: str, pin: str) -> dict[str, int]:
    """From a name such as `P1.08`, `PA2` or `GP0`."""
    port, number = re.findall(r"P(\d\.|[A-Z]|)(\d+)$", pin)[0]
    index = ord(port) - ord("A") if port.isalpha() else int(port[:1] or 0)
    return {f"{role}_port": index, f"{role}_pin": int(number)}


def _link(sources: Sources, board: Board, toolchain: Toolchain) -> Image:
    require_choice("--toolchain", toolchain, Toolchain)
    cpu = board.chip.cpu
    if toolchain == "zig":
        compiler = zig()
        target = [
            "-target",
            "thumb-freestanding-eabi",
            f"-mcpu={cpu.replace('-', '_')}",
            "-fbuiltin",
            "-g1",
            "-Wl,-e,reset",
        ]
    else:
        compiler, target = _gcc(), [f"-mcpu={cpu}", "-nostdlib", "-lgcc"]
    script = templates(_FIRMWARE).get_template("memory.ld.j2").render(chip=board.chip)
    elf = compile_c(compiler, {**sources, "memory.ld": script}, [*_FLAGS, *target], "firmware.elf")
    return Image(elf.read_bytes(), board.chip)


def _gcc() -> Compiler:
    if not (program := shutil.which(GCC)):
        raise ToolchainError(f"{GCC} is not on the PATH: install it, or use the default toolchain")
    banner = subprocess.run([program, "--version"], capture_output=True, text=True, check=False)
    return Compiler((program,), banner.stdout)
