"""The thread that carries bytes between a plug and an emulator, with faults on the way."""

import select
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from augpitn.device_sim.faults import Faults, FaultyLine
from augpitn.device_sim.plugs import Plug
from augpitn.device_sim.virtual_board import Upset

_IDLE_S = 0.05


class Cable:
    def __init__(
        self, plug: Plug, uart: socket.socket, faults: Faults, upset: Callable[[Upset], None]
    ) -> None:
        self._plug, self._uart, self._faults, self._upset = plug, uart, faults, upset
        self._to_board, self._to_host = (
            FaultyLine(faults, "to board"),
            FaultyLine(faults, "to host"),
        )
        self._for_board: deque[tuple[float, bytes]] = deque()
        self._for_host: deque[tuple[float, bytes]] = deque()
        self._sent, self._deaf_until = 0, 0.0
        self._connected, self._ended = True, threading.Event()
        uart.setblocking(False)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def wait(self) -> None:
        """Until the emulator ends or the port vanishes."""
        # Not `join`: interrupted, it takes the thread for ended, and `close` would not wait.
        while not self._ended.wait(0.2):
            pass

    def close(self) -> None:
        self._connected = False
        self._thread.join()

    def _run(self) -> None:
        with suppress(ConnectionError):
            while self._connected:
                due = [
                    queue[0][0] - time.monotonic()
                    for queue in (self._for_board, self._for_host)
                    if queue
                ]
                plug, uart = self._plug.fileno(), self._uart.fileno()
                ready, _, _ = select.select([plug, uart], [], [], max(min(due, default=_IDLE_S), 0))
                if plug in ready and (data := self._plug.read()):
                    self._from_host(data)
                if uart in ready:
                    data = self._uart.recv(4096)
                    self._connected &= bool(data)
                    self._carry(self._to_host, self._for_host, data)
                self._deliver(self._for_board, self._uart.send)
                self._deliver(self._for_host, self._plug.write)
        self._plug.close()
        self._ended.set()

    def _from_host(self, data: bytes) -> None:
        faults, passed = self._faults, range(self._sent, self._sent + len(data))
        self._sent = passed.stop
        if 0 in passed:
            self._deaf_until = time.monotonic() + faults.boot_s
        resets = any(position in passed for position in faults.reset_at) or (
            0 in passed and faults.boot_s > 0
        )
        if resets or 0 in passed:
            self._carry(self._to_host, self._for_host, faults.boot_text.encode())
        if resets:
            self._upset("reset")
        if faults.fault_at is not None and faults.fault_at in passed:
            self._upset("fault")
        if faults.hang_at is not None and faults.hang_at in passed:
            self._upset("hang")
        if faults.vanish_at is not None and faults.vanish_at in passed:
            self._connected = False
        if time.monotonic() >= self._deaf_until:
            self._carry(self._to_board, self._for_board, data)

    def _carry(self, line: FaultyLine, queue: deque[tuple[float, bytes]], data: bytes) -> None:
        garbled = self._faults.baud > 0 and not self._plug.opened_at(self._faults.baud)
        queue.extend(line.carry(data, time.monotonic(), garbled))

    def _deliver(self, queue: deque[tuple[float, bytes]], write: Callable[[bytes], object]) -> None:
        while queue and queue[0][0] <= time.monotonic():
            # A board that has stopped listening loses bytes, as a UART would.
            with suppress(BlockingIOError):
                write(queue.popleft()[1])
