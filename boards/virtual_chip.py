"""The peripherals of the virtual boards, as both their firmware and their emulator see them."""

from enum import IntEnum, IntFlag

BASE = 0x4000_0000


class Register(IntEnum):
    """For a transfer, set BUFFER, write a length to its register, and read how many bytes MOVED."""

    BUFFER = 0x00
    RECEIVE = 0x04
    TRANSMIT = 0x08
    MOVED = 0x0C
    MILLISECONDS = 0x10
    ALARM = 0x14
    """Raises the timer's interrupt this many milliseconds from now."""
    INTERRUPT_ENABLE = 0x18
    FLASH_ADDRESS = 0x1C
    FLASH_ERASE = 0x20
    """Any write erases the block at FLASH_ADDRESS."""
    FLASH_PROGRAM = 0x24
    """A transfer to FLASH_ADDRESS."""
    SPI_EXCHANGE = 0x28
    """A transfer to the sensor, with its chip select held, which overwrites the buffer."""
    SENSOR_MILLISECONDS = 0x2C
    """The sensor's clock, which is ahead of the board's when a recording is played fast."""
    SENSOR_RATE_MILLIHZ = 0x30
    """The rate of the recording that is played, or 0."""


class Interrupt(IntFlag):
    """What can end a WFI instruction."""

    UART = 1
    TIMER = 2
    SENSOR = 4
