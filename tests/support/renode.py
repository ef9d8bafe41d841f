"""A board's HEX file on Renode's own model of its chip, with the UART on a pseudo-terminal."""

import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

from programs import program

SCRIPT = """\
mach create
machine LoadPlatformDescription @platform.repl
emulation CreateUartPtyTerminal "port" "{folder}/port"
include @cable.py
sysbus LoadHEX @firmware.hex
macro reset "sysbus.cpu VectorTableOffset {origin}"
runMacro $reset
logLevel 3
start
"""
# Renode's own connector hands the UART a whole burst in no time, which overflows a buffer that is
# ample at any baud rate. This one delivers bytes at 115200 baud, on the chip's clock.
CABLE = """\
from collections import deque

externals = emulationManager.CurrentEmulation.ExternalsManager.Externals
(port,) = [external for external in externals if hasattr(external, "WriteChar")]
uart, waiting = monitor.Machine["sysbus.{uart}"], deque()

def deliver():
    if waiting:
        uart.WriteChar(waiting.popleft())

line = monitor.Machine.ObtainManagedThread(deliver, 115200 // 10)
port.CharReceived += lambda byte: waiting.append(byte)
uart.CharReceived += port.WriteChar
line.Start()
"""


class Renode:
    def __init__(self, process, folder):
        self._process, self.port = process, str(folder / "port")

    def do(self, command):
        """Give the monitor a command, and return what it has said by the time that it is done."""
        # The monitor echoes what it is told, so the mark of the end is something that it computes.
        print(f'{command}\npython "print(111111 * 7)"', file=self._process.stdin, flush=True)
        said = ""
        for line in self._process.stdout:
            if "777777" in line:
                assert "There was an error" not in said, said
                return said
            said += line
        raise AssertionError(f"Renode ended:\n{said}")


@contextmanager
def renode(image, folder, chip, uart, additions=""):
    """`chip` names one of Renode's descriptions, and `additions` are appended to it.

    This is conda-forge's build. It need only be on the PATH: its environment is entered here.
    """
    prefix = Path(program("renode")).resolve().parents[1]
    platform = (prefix / f"share/renode-cli/platforms/cpus/{chip}.repl").read_text()
    # ApplySVD downloads the registers' names for the log. Its block must keep some command.
    platform = re.sub(r"ApplySVD.*", "LogAllPeripheralsAccess false", platform)
    assert "://" not in platform
    (folder / "platform.repl").write_text(f"{platform}\n{additions}")
    (folder / "firmware.hex").write_bytes(image.files()["hex"])
    script = SCRIPT.format(folder=folder, origin=hex(image.chip.flash_origin))
    (folder / "cable.py").write_text(CABLE.format(uart=uart))
    (folder / "board.resc").write_text(script)
    environment = {"CONDA_PREFIX": prefix, "DOTNET_ROOT": prefix / "lib/dotnet", "TMPDIR": folder}
    with subprocess.Popen(
        ["renode", "--console", "--disable-gui", "--plain", "--config", folder / "config"],
        cwd=folder,
        env=os.environ | environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            board = Renode(process, folder)
            board.do("include @board.resc")
            yield board
        finally:
            process.kill()
