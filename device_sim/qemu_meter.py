"""Counting instructions in QEMU's mps3-an547, because Unicorn has no Helium.

With `-icount`, the machine's clock advances by a fixed step for each instruction, so a counter
that runs on that clock counts them. `c/meter.c` reads it around each call.
"""

import struct
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from enum import IntEnum
from pathlib import Path

from augpitn.boards.build import link
from augpitn.boards.image import Image
from augpitn.core.errors import DeviceError
from augpitn.device_sim.machine import POISON
from augpitn.device_sim.qemu import start_qemu
from augpitn.device_sim.timing import Cost
from augpitn.toolchain.c_source import constants_header, read_sources

# The meter lies in memories that the chip's description leaves out.
_CODE, _RAM, _SCRATCH = 0x0100_0000, 0x2100_0000, 0x0110_0000
# An instruction takes 2^7 ns, which is over two ticks of the counter, so rounding is exact.
_SHIFT = 7
_INSTRUCTION_US = 2**_SHIFT / 1000
_KNOWN_LOOP = bytes.fromhex("0138 fdd1 7047")  # 1: subs r0, #1; bne 1b; bx lr
_KNOWN_PASSES = 10_000


class Request(IntEnum):
    """What the host asks of the meter."""

    READ = 1
    WRITE = 2
    CALL = 3


class QemuMeter:
    """QEMU ends when this object is collected, or its process ends."""

    def __init__(self, image: Image) -> None:
        chip = image.chip
        sources = read_sources(Path(__file__).with_name("c")) | constants_header("meter", Request)
        meter = link(sources, chip.model_copy(update={"flash_origin": _CODE, "ram_origin": _RAM}))
        options = [
            *("-icount", f"shift={_SHIFT},sleep=off", "-serial", "null"),
            *("-semihosting-config", "enable=on,target=native"),
            # The core starts from the vectors at address 0, which the image then replaces.
            *("-kernel", "meter.bin", "-device", f"loader,file=meter.bin,addr={_CODE}"),
        ]
        stack = ExitStack()
        weakref.finalize(self, stack.close)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "meter.bin").write_bytes(meter.binary)
        self._qemu = stack.enter_context(start_qemu("mps3-an547", options, folder, subprocess.PIPE))
        stack.callback(self._qemu.kill)

        self._instructions = 0
        self._calibrate(meter.symbols["stack_top"] - 1024)
        self.write(chip.flash_origin, image.binary)
        self.write(chip.ram_origin, POISON * chip.ram_bytes)

    def read(self, address: int, count: int) -> bytes:
        self._send(Request.READ, address, count)
        return self._receive(count)

    def write(self, address: int, content: bytes) -> None:
        self._send(Request.WRITE, address, len(content), content=content)

    def call(self, address: int, arguments: Sequence[int], stack_top: int) -> int:
        value, ticks = self._time(address, arguments, stack_top)
        self._instructions += round(ticks / self._ticks_per_instruction) - self._overhead
        return value

    def _calibrate(self, stack_top: int) -> None:
        """Find the counter's rate, a whole number of MHz, and what the meter itself adds."""
        self.write(_SCRATCH, _KNOWN_LOOP)
        short, long = (self._time(_SCRATCH, [n], stack_top)[1] for n in (1, 1 + _KNOWN_PASSES))
        counter_mhz = round((long - short) / (2 * _KNOWN_PASSES * _INSTRUCTION_US))
        self._ticks_per_instruction = counter_mhz * _INSTRUCTION_US
        self._overhead = round(short / self._ticks_per_instruction) - len(_KNOWN_LOOP) // 2

    def _time(self, address: int, arguments: Sequence[int], stack_top: int) -> tuple[int, int]:
        """The function's result, and the counter's ticks meanwhile."""
        self._send(Request.CALL, address | 1, stack_top, *arguments)
        faulted, value, ticks = struct.unpack("<3I", self._receive(12))
        if faulted:
            raise DeviceError(f"faulted at {value:#010x}")
        return value, ticks

    def start_counting(self) -> None:
        self._instructions = 0

    def stop_counting(self) -> Cost:
        return Cost(self._instructions, None)

    def _send(self, *words: int, content: bytes = b"") -> None:
        assert self._qemu.stdin
        request = struct.pack(f"<{len(words)}I", *words).ljust(28, b"\0")
        # If QEMU has ended, the next reply says why.
        with suppress(BrokenPipeError):
            self._qemu.stdin.write(request + content)
            self._qemu.stdin.flush()

    def _receive(self, count: int) -> bytes:
        assert self._qemu.stdout and self._qemu.stderr
        if len(reply := self._qemu.stdout.read(count)) < count:
            raise DeviceError(
                f"stopped QEMU: {' '.join(self._qemu.stderr.read().decode().split())}"
            )
        return reply
