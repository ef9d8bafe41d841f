"""What this computer has of the things that augpitn can use, and how to get the rest."""

import shutil
from collections.abc import Callable
from importlib.metadata import PackageNotFoundError, version

from augpitn.boards import flash_gdb
from augpitn.boards.build import GCC
from augpitn.boards.description import known_boards
from augpitn.core.errors import AugpitnError
from augpitn.core.schema import Schema
from augpitn.device_sim import qemu
from augpitn.firmware_bridge.ports import usb_ports
from augpitn.toolchain.driver import host_library


class Finding(Schema):
    name: str
    purpose: str
    required: bool
    found: str | None
    remedy: str


def examine() -> list[Finding]:
    reinstall, extra = "install augpitn again", 'pip install ".[{}]" in the checkout'
    identities = [identity for board in known_boards() for identity in board.usb]
    rows: list[tuple[str, str, bool, Callable[[str], str | None], str]] = [
        ("torch", "training", True, _package, reinstall),
        (
            "ziglang",
            "compiling C",
            True,
            _compiler,
            "install augpitn again, and check that AUGPITN_CACHE is writable",
        ),
        ("unicorn", "the sim- boards and bench", True, _package, reinstall),
        ("pyocd", "flashing through a probe", False, _package, reinstall),
        (
            "a GDB for Arm",
            "flash --gdb",
            False,
            lambda _: flash_gdb.find_gdb(),
            flash_gdb.HOW_TO_INSTALL,
        ),
        (qemu.PROGRAM, "mps3-an547, and real boards", False, shutil.which, qemu.HOW_TO_INSTALL),
        (
            GCC,
            "--toolchain gcc",
            False,
            shutil.which,
            "apt install gcc-arm-none-eabi, or Arm's own installer",
        ),
        (
            "tflite-micro",
            "a second check in export",
            False,
            _package,
            "PyPI has it only for Linux on x86-64",
        ),
        ("onnx2tf", "export --via onnx2tf", False, _package, extra.format("onnx2tf")),
        ("distributed", "cohort --dask", False, _package, extra.format("dask")),
        (
            "a board on USB",
            "flash, validate",
            False,
            lambda _: ", ".join(usb_ports(identities)),
            "connect one, or use --sim",
        ),
    ]
    return [
        Finding(
            name=name, purpose=purpose, required=required, found=find(name) or None, remedy=remedy
        )
        for name, purpose, required, find, remedy in rows
    ]


def _package(name: str) -> str | None:
    try:
        return version(name)
    except PackageNotFoundError:
        return None


def _compiler(name: str) -> str | None:
    """Installed is not enough: it has to make a library that loads."""
    try:
        host_library({"doctor.c": "int doctor(void) { return 1; }\n"}, "doctor")
    except (AugpitnError, OSError):
        return None
    return _package(name)
