"""A real board's image, exactly as it would be flashed, in QEMU."""

import ctypes
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from augpitn.boards.description import Qemu
from augpitn.boards.image import Image
from augpitn.core.errors import DeviceError, ToolchainError

PROGRAM = "qemu-system-arm"
HOW_TO_INSTALL = "apt install qemu-system-arm, or brew install qemu"
_START_TIMEOUT_S = 20
_PR_SET_PDEATHSIG = 1


class QemuBoard:
    """Without an image its flash is blank, for a debugger named in `options` to fill."""

    def __init__(self, qemu: Qemu, image: Image | None, options: Sequence[str] = ()) -> None:
        with socket.create_server(("127.0.0.1", 0)) as server, ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            command = ["-serial", "null"] * qemu.serial
            command += ["-serial", f"tcp:127.0.0.1:{server.getsockname()[1]},nodelay=on", *options]
            if image:
                (folder / "firmware.bin").write_bytes(image.binary)
                command += ["-kernel", "firmware.bin"]
            self._process = start_qemu(qemu.machine, command, folder, subprocess.DEVNULL)
            stack.enter_context(self._process)
            stack.callback(self._process.kill)
            self.uart = stack.enter_context(self._accept(server))
            self.close = stack.pop_all().close

    def _accept(self, server: socket.socket) -> socket.socket:
        server.settimeout(0.1)
        for _ in range(10 * _START_TIMEOUT_S):
            try:
                uart, _ = server.accept()
            except TimeoutError:
                if self._process.poll() is not None:
                    break
            else:
                uart.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                return uart
        self._process.kill()
        complaint = " ".join(self._process.communicate()[1].decode().split())
        raise DeviceError(f"{PROGRAM} did not start: {complaint}")


def start_qemu(
    machine: str, options: Sequence[str], folder: Path, stdio: int
) -> "subprocess.Popen[bytes]":
    if not (program := shutil.which(PROGRAM)):
        raise ToolchainError(f"{PROGRAM} is not on the PATH: {HOW_TO_INSTALL}")
    return subprocess.Popen(
        [program, "-machine", machine, "-display", "none", "-monitor", "none", *options],
        cwd=folder,
        stdin=stdio,
        stdout=stdio,
        stderr=subprocess.PIPE,
        preexec_fn=_die_with_parent if sys.platform == "linux" else None,
    )


def _die_with_parent() -> None:
    """Have Linux end QEMU even if this process is killed outright."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
