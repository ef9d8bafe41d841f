"""The virtual boards: an image in Unicorn with the peripherals of `boards/virtual_chip.py`."""

import math
import select
import socket
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any, Literal

import unicorn

from augpitn.boards.image import Image
from augpitn.boards.virtual_chip import BASE, Interrupt, Register
from augpitn.device_sim.faults import Faults
from augpitn.device_sim.machine import Machine, power_on
from augpitn.device_sim.max30009 import Max30009
from augpitn.device_sim.nor_flash import NorFlash, PowerCut
from augpitn.device_sim.playback import Playback
from augpitn.frontend.sensors.max30009 import HIGHEST_RATE_HZ, LOWEST_RATE_HZ

Upset = Literal["reset", "fault", "hang"]

_NOWHERE = 0xDEAD_0000
# How soon a sleeping board notices that it has been reset or closed.
_LONGEST_WAIT_S = 0.05


class VirtualBoard:
    """Runs in a thread, so that it cannot outlive its process. Its UART is a socket."""

    def __init__(
        self, image: Image, faults: Faults = Faults(), play: Playback | None = None
    ) -> None:
        self._image = image
        self.flash = NorFlash(image, faults)
        self.sensor = Max30009(play, faults)
        self.uart, self._line = socket.socketpair()
        self._planned: Upset | None = None
        self._stopping: Upset | None = None
        self._closed = False
        self._booted = threading.Event()
        self._actions: dict[int, Callable[[int], int | None]] = {
            Register.RECEIVE: self._receive,
            Register.TRANSMIT: lambda count: self._line.sendall(self._buffer(count)),
            Register.SPI_EXCHANGE: self._exchange,
            Register.ALARM: self._set_alarm,
            Register.FLASH_ERASE: lambda _: self._change_flash(self.flash.erase),
            Register.FLASH_PROGRAM: lambda count: self._change_flash(
                self.flash.program, self._buffer(count)
            ),
        }
        self._machine = self._power_on()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def upset(self, kind: Upset) -> None:
        """Takes effect when bytes next arrive, which are then lost."""
        self._planned = kind

    def reset(self) -> None:
        """Reset the processor but not the sensor, and return when it is starting again."""
        self._booted.clear()
        self._stopping = "reset"
        while self._thread.is_alive() and not self._booted.wait(_LONGEST_WAIT_S):
            if self._stopping:
                self._machine.core.emu_stop()

    def read(self, address: int, count: int) -> bytes:
        return self._machine.read(address, count)

    def close(self) -> None:
        self._closed = True
        self.uart.close()
        while self._thread.is_alive():
            self._machine.core.emu_stop()
            self._thread.join(_LONGEST_WAIT_S)
        self._line.close()

    def _power_on(self) -> Machine:
        machine = power_on(self._image)
        machine.write(self.flash.addresses.start, self.flash.content)
        machine.core.mmio_map(BASE, 4096, self._on_read, None, self._on_write, None)
        self._registers: dict[int, int] = defaultdict(int)
        if (play := self.sensor.play) and LOWEST_RATE_HZ <= play.rate_hz <= HIGHEST_RATE_HZ:
            self._registers[Register.SENSOR_RATE_MILLIHZ] = round(1000 * play.rate_hz)
        self._started, self._alarm = time.monotonic(), math.inf
        return machine

    def _run(self) -> None:
        address, faulted = self._machine.enter_reset(), False
        while not self._closed:
            try:
                self._machine.run(address)
                address = self._machine.pc
                self._sleep()
            except unicorn.UcError:
                if faulted:
                    return  # A fault in the fault handler locks a real core up too.
                try:
                    address, faulted = self._machine.enter_fault(), True
                except unicorn.UcError:
                    return  # So does a stack that has no room for the registers.
            stopping, self._stopping = self._stopping, None
            if stopping == "reset":
                self._machine = self._power_on()
                address, faulted = self._machine.enter_reset(), False
                self._booted.set()
            elif stopping == "fault":
                address = _NOWHERE
            elif stopping == "hang":
                return

    def _sleep(self) -> None:
        """The core is at a WFI, which any enabled interrupt ends."""
        enabled = self._registers[Register.INTERRUPT_ENABLE]
        lines = [self._line] if enabled & Interrupt.UART else []
        due = self._alarm if enabled & Interrupt.TIMER else math.inf
        while not (self._closed or self._stopping):
            wait_s = min(due - time.monotonic(), _LONGEST_WAIT_S)
            if enabled & Interrupt.SENSOR:
                wait_s = min(wait_s, self.sensor.seconds_to_interrupt())
            if wait_s <= 0 or select.select(lines, [], [], wait_s)[0]:
                return

    def _stop(self, reason: Upset) -> None:
        self._stopping = reason
        self._machine.core.emu_stop()

    def _on_read(self, core: unicorn.Uc, offset: int, size: int, data: Any) -> int:
        if offset == Register.MILLISECONDS:
            return int(1000 * (time.monotonic() - self._started)) & 0xFFFF_FFFF
        if offset == Register.SENSOR_MILLISECONDS:
            return self.sensor.read_clock_ms() & 0xFFFF_FFFF
        return self._registers[offset]

    def _on_write(self, core: unicorn.Uc, offset: int, size: int, value: int, data: Any) -> None:
        self._registers[offset] = value
        # Unicorn runs on for a few instructions after it is stopped, and they must do nothing.
        if offset in self._actions and not self._stopping:
            try:
                self._registers[Register.MOVED] = self._actions[offset](value) or 0
            except OSError:
                self._stop("hang")

    def _buffer(self, count: int) -> bytes:
        return self.read(self._registers[Register.BUFFER], count)

    def _receive(self, count: int) -> int:
        if not select.select([self._line], [], [], 0)[0]:
            return 0
        received = self._line.recv(count)
        planned, self._planned = self._planned, None
        if planned or not received:
            self._stop(planned or "hang")
            return 0
        self._machine.write(self._registers[Register.BUFFER], received)
        return len(received)

    def _exchange(self, count: int) -> int:
        received = self.sensor.exchange(self._buffer(count))
        self._machine.write(self._registers[Register.BUFFER], received)
        return count

    def _set_alarm(self, milliseconds: int) -> None:
        self._alarm = time.monotonic() + milliseconds / 1000

    def _change_flash(self, operation: Callable[..., None], *data: bytes) -> None:
        try:
            operation(self._registers[Register.FLASH_ADDRESS], *data)
        except PowerCut:
            self._stop("reset")
        self._machine.write(self.flash.addresses.start, self.flash.content)
