"""Flashing through a GDB server, such as OpenOCD's, pyOCD's or J-Link's, with the user's GDB.

Each server speaks its own dialect of the remote protocol, and GDB is the one client that all of
them are tested with.
"""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from augpitn.boards.image import Image
from augpitn.core.errors import DeviceError, InputError, ToolchainError

HOW_TO_INSTALL = "apt install gdb-multiarch, or put Arm's arm-none-eabi-gdb on the PATH"
_PROGRAMS = ("arm-none-eabi-gdb", "gdb-multiarch", "gdb")
_ADDRESS = re.compile(r"(?P<host>[\w.-]*|\[[0-9a-fA-F:]+\]):(?P<port>\d{1,5})", re.ASCII)
_TIMEOUT_S = 300
_SETTINGS = ("set tcp auto-retry off", "set tcp connect-timeout 5", "set remotetimeout 5")
# Servers name their resets differently, and each declines the others' commands. OpenOCD and pyOCD
# take the first of these, J-Link the first two, and QEMU the last.
_RESET_AND_RUN = ("monitor reset", "monitor go", "monitor system_reset")
_RESET_AND_HALT = "monitor reset halt"


def flash_with_gdb(image: Image, address: str) -> None:
    """Write the image, read it back, and restart the chip."""
    connect, load = f"target remote tcp:{_host_and_port(address)}", "load firmware.hex"
    if not (gdb := find_gdb()):
        raise ToolchainError(f"--gdb needs a GDB for Arm, and none was found: {HOW_TO_INSTALL}")
    # GDB is given no program to debug, or it would read that file in place of a chip that is gone.
    dumps = [f"dump binary memory {at:x}.bin {at} {at + len(data)}" for at, data in image.spans]
    # pyOCD answers from a cache of what was written until the chip has been reset.
    commands = [connect, _RESET_AND_HALT, load, _RESET_AND_HALT, *dumps, *_RESET_AND_RUN, "detach"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "firmware.hex").write_bytes(image.files()["hex"])
        errors = _run(gdb, [*_SETTINGS, *commands], folder)
        needed = {connect: "reach", load: "write to flash through"}
        for command, action in (needed | dict.fromkeys(dumps, "read flash back through")).items():
            if command in errors:
                raise DeviceError(
                    f"GDB could not {action} the server at {address} ({errors[command]}): check "
                    "that it is running, for this chip, and that the chip is not locked"
                )
        if any(Path(folder, f"{at:x}.bin").read_bytes() != data for at, data in image.spans):
            raise DeviceError(
                f"flash does not read back as written: check that the server at {address} is set "
                "up for this chip's flash, and that the flash is not write-protected"
            )


def find_gdb() -> str | None:
    """A plain `gdb` may know only the host's processor, so each one is asked."""
    for program in filter(None, map(shutil.which, _PROGRAMS)):
        question = [program, "--nx", "--batch", "--eval-command", "set architecture arm"]
        if subprocess.run(question, capture_output=True, check=False).returncode == 0:
            return program
    return None


def _host_and_port(address: str) -> str:
    """Nothing else may reach GDB, which would take it for a command."""
    parts = _ADDRESS.fullmatch(address)
    if not parts or not 0 < int(parts["port"]) < 2**16:
        raise InputError(f"--gdb {address!r} is no address: give HOST:PORT, such as localhost:3333")
    return f"{parts['host'] or 'localhost'}:{parts['port']}"


def _run(gdb: str, commands: list[str], folder: str) -> dict[str, str]:
    """Run every command, and return the complaint about each one that failed.

    GDB's exit status covers only its last command. Its machine interface answers each by number.
    """
    try:
        output = subprocess.run(
            [gdb, "--nx", "--quiet", "--interpreter=mi"],
            input="".join(f"{number}{command}\n" for number, command in enumerate(commands)),
            cwd=folder,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_TIMEOUT_S,
            check=False,
        ).stdout
    except subprocess.TimeoutExpired as error:
        raise DeviceError(f"GDB has not finished in {_TIMEOUT_S} s: restart its server") from error
    errors = dict.fromkeys(commands, f"{Path(gdb).name} ended early")
    for number, message in re.findall(r'^(\d+)\^\w+(?:,msg="(.*?)\.?")?(?:,.*)?$', output, re.M):
        command = commands[int(number)]
        errors[command] = re.sub(r"\\n|\\", " ", message)
    return {command: message for command, message in errors.items() if message}
