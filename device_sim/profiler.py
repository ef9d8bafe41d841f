"""Calling an image's functions in an emulator, and counting what they cost."""

import struct

from augpitn.boards.image import Image
from augpitn.core.errors import DeviceError
from augpitn.device_sim.machine import MACHINES, POISON
from augpitn.device_sim.qemu_meter import QemuMeter
from augpitn.device_sim.timing import Cost
from augpitn.device_sim.unicorn_meter import UnicornMeter

_STACK_ALIGNMENT = 16


class Profiler:
    """An image as it is when `main` starts."""

    def __init__(self, image: Image) -> None:
        self._image, chip, symbols = image, image.chip, image.symbols
        self._meter = UnicornMeter(image) if chip.core.unicorn_model else QemuMeter(image)
        self.read, self.write = self._meter.read, self._meter.write
        self.start_counting = self._meter.start_counting
        self.stop_counting = self._meter.stop_counting
        self._stack_top = chip.ram_origin + chip.ram_bytes
        data = self.read(symbols["data_image"], symbols["data_end"] - symbols["data_start"])
        self.write(chip.ram_origin, bytes(image.static_ram_bytes))
        self.write(symbols["data_start"], data)

    def read_words(self, address: int, count: int) -> tuple[int, ...]:
        return struct.unpack(f"<{count}I", self.read(address, 4 * count))

    def reserve(self, content: bytes) -> int:
        """Put an argument above the stack, and return its address."""
        self._stack_top -= -(-len(content) // _STACK_ALIGNMENT) * _STACK_ALIGNMENT
        self.write(self._stack_top, content)
        return self._stack_top

    def stub(self, function: str) -> None:
        """Make a function return at once, to leave it out of a count."""
        instruction = MACHINES[self._image.chip.core.architecture].RETURN
        self.write(self._image.symbols[function] & ~1, instruction)

    def call(self, function: str, *arguments: int) -> int:
        """With up to four arguments. Returns the function's result, as an unsigned word."""
        words = [value & 0xFFFF_FFFF for value in arguments]
        try:
            return self._meter.call(self._image.symbols[function], words, self._stack_top)
        except DeviceError as error:
            raise DeviceError(f"{function} {error}") from error

    def measure(self, function: str, *arguments: int) -> Cost:
        self.start_counting()
        self.call(function, *arguments)
        return self.stop_counting()

    @property
    def stack_bytes(self) -> int:
        """The deepest that any call has gone."""
        start = self._image.chip.ram_origin + self._image.static_ram_bytes
        used = len(self.read(start, self._stack_top - start).lstrip(POISON))
        return -(-used // 4) * 4
