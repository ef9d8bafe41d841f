"""The drivers of the parts that only Renode has."""

import time
from contextlib import contextmanager

import serial

from augpitn.frontend.sensors.port import SensorStatus

from ports import Call, Ports, ports_image
from renode import renode


@contextmanager
def in_renode(name, folder, *platform):
    with (
        renode(ports_image(name), folder, *platform) as board,
        serial.Serial(board.port, timeout=30) as line,
    ):
        # The firmware's first word may have been sent before the port was open.
        ports = Ports(line)
        while not line.in_waiting:
            board.do("machine Reset")
            time.sleep(0.5)
        ports.send(Call.SLEEP, 50)
        while ports.words(1) == (Call.RESET,):
            pass
        yield ports, board


def test_the_stm32s_flash_controller_works_in_renode(tmp_path):
    with in_renode("nucleo-f411re", tmp_path, "stm32f4", "usart2") as (ports, board):
        written = ports.check_flash(ports_image("nucleo-f411re"))
        board.do("machine Reset")
        ports.booted()
        assert {offset: ports.read(offset, 32) for offset in written} == written


def test_the_nrf52s_spi_carries_the_sensors_identity_in_renode(tmp_path):
    """Renode has no MAX30009. Its stand-in sends zeros, except for what it is given."""
    additions = "uart0: { easyDMA: false }\nchip: Mocks.DummySPISlave @ spi2\n"
    with in_renode("nrf52840-dk", tmp_path, "nrf52840", "uart0", additions) as (ports, board):
        assert ports.start(5)[0] == SensorStatus.MISSING
        # Four writes stop the chip, and the fifth transfer reads the identity.
        for byte in [0] * 14 + [0x42]:
            board.do(f"sysbus.spi2.chip EnqueueValue {byte}")
        assert ports.start(5)[0] == SensorStatus.BAD_RATE
