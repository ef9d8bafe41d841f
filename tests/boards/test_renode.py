"""The nRF52840 DK's image, as it would be flashed, on Renode's model of that chip."""

from augpitn.boards.description import find_board
from augpitn.firmware import Firmware

from renode import renode

DK = find_board("nrf52840-dk")
# The firmware uses the UART without its DMA. Renode has no flash controller, and its flash takes
# any write: this stand-in is always ready, and erases a page when it has been enabled to.
ADDITIONS = """
uart0:
    easyDMA: false

nvmc: Python.PythonPeripheral @ sysbus 0x4001E000
    size: 0x1000
    script: '''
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
'''
    initable: true
"""


def test_a_loaded_model_survives_a_reset_and_computes_what_the_host_does(
    raw_run, table_run, raw_file, copy_of, tmp_path
):
    short = tmp_path / "short.csv"
    short.write_text("".join(raw_file.read_text().splitlines(keepends=True)[: 15 * 125]))
    run, image = copy_of(raw_run), Firmware.of().image(DK)
    with renode(image, tmp_path, "nrf52840", "uart0", ADDITIONS) as board:
        first = table_run.load(board.port)
        assert first.replaced is None
        assert run.load(board.port).replaced == first.identity
        board.do(f"machine Pause; sysbus ZeroRange {DK.chip.ram_origin} {DK.chip.ram_bytes}")
        board.do("machine Reset; start")
        validation = run.validate(short, port=board.port)
    assert validation.passed, validation.error
    assert validation.beats >= 10
