"""The nRF52840 DK's image, as it would be flashed, on Renode's model of that chip."""

import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

from augpitn.boards.description import find_board
from augpitn.export.folder import open_export
from augpitn.firmware import image_of

from programs import program

DK = find_board("nrf52840-dk")

# Renode has no flash controller, and its flash takes any write. This one is always ready, and
# erases a page when it has been enabled to.
FLASH_CONTROLLER = """\
READY, CONFIG, ERASEPAGE, ERASE_ENABLED = 0x400, 0x504, 0x508, 2
if request.IsInit:
    config = 0
elif request.IsRead:
    request.Value = {READY: 1, CONFIG: config}.get(request.Offset, 0)
elif request.Offset == CONFIG:
    config = request.Value
elif request.Offset == ERASEPAGE and config == ERASE_ENABLED:
    for offset in range(0, 4096, 4):
        self.GetMachine().SystemBus.WriteDoubleWord(request.Value + offset, 0xFFFFFFFF)
"""
FLASH_CONTROLLER_ENTRY = """
nvmc: Python.PythonPeripheral @ sysbus 0x4001E000
    size: 0x1000
    filename: "{folder}/nvmc.py"
"""
SCRIPT = """\
mach create
machine LoadPlatformDescription @platform.repl
emulation CreateUartPtyTerminal "port" "{folder}/port"
connector Connect sysbus.uart0 port
sysbus LoadHEX @firmware.hex
macro reset "sysbus.cpu VectorTableOffset 0"
runMacro $reset
logLevel 3
start
"""


class Renode:
    def __init__(self, process, folder):
        self._process, self.port = process, str(folder / "port")

    def do(self, command):
        """Give the monitor a command, and wait until it has been carried out."""
        print(f'{command}\npython "print(6 * 7 * 1001)"', file=self._process.stdin, flush=True)
        said = []
        for line in self._process.stdout:
            if "42042" in line:
                assert "error" not in "".join(said).lower(), "".join(said)
                return
            said.append(line)
        raise AssertionError("Renode ended:\n" + "".join(said))


def platform(prefix, folder):
    """Renode's own description of the chip, less a download, with the UART's DMA unused."""
    text = (prefix / "share/renode-cli/platforms/cpus/nrf52840.repl").read_text()
    text = re.sub(r".*ApplySVD.*\n", "", text).replace("easyDMA: true", "easyDMA: false")
    assert "://" not in text
    return text + FLASH_CONTROLLER_ENTRY.format(folder=folder)


@contextmanager
def renode(image, folder):
    """conda-forge's build, which need only be on the PATH: its environment is entered here."""
    prefix = Path(program("renode")).resolve().parents[1]
    environment = {"CONDA_PREFIX": prefix, "DOTNET_ROOT": prefix / "lib/dotnet", "TMPDIR": folder}
    (folder / "firmware.hex").write_bytes(image.files()["hex"])
    (folder / "nvmc.py").write_text(FLASH_CONTROLLER)
    (folder / "platform.repl").write_text(platform(prefix, folder))
    (folder / "board.resc").write_text(SCRIPT.format(folder=folder))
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


def test_the_image_computes_what_the_host_does(raw_run, raw_file, copy_of, tmp_path):
    short = tmp_path / "short.csv"
    short.write_text("".join(raw_file.read_text().splitlines(keepends=True)[: 15 * 125]))
    run = copy_of(raw_run)
    with renode(image_of(open_export(run.stored), DK), tmp_path) as board:
        validation = run.validate(short, port=board.port)
    assert validation.passed, validation.error
    assert validation.beats >= 10
