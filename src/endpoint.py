"""Where a device is: on a port, or in a simulator that starts for the occasion."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from augpitn.boards.description import Board, find_board, known_boards
from augpitn.core.defaults import DEFAULT_BAUD
from augpitn.core.errors import InputError
from augpitn.firmware_bridge.connection import Connection
from augpitn.firmware_bridge.ports import only_usb_port
from augpitn.firmware_bridge.wire import Trace, Wire

if TYPE_CHECKING:
    from augpitn.firmware import Firmware

_Connection = TypeVar("_Connection", bound=Connection)


@dataclass(frozen=True)
class Endpoint:
    sim: Board | None
    port: str
    baud: int = DEFAULT_BAUD
    trace: Trace | None = None

    @classmethod
    def of(
        cls, sim: str | Path | None, port: str | None, baud: int, trace: Trace | None = None
    ) -> "Endpoint":
        """With neither, the port is that of the one known board on USB."""
        if sim and port:
            raise InputError("pass either --sim or --port, not both")
        if not sim and not (
            port := port or only_usb_port([u for b in known_boards() for u in b.usb])
        ):
            raise InputError(
                "no known board is on USB: pass --port PORT, or try a simulator such as sim-m4"
            )
        return cls(find_board(sim) if sim else None, port or "", baud, trace)

    def __str__(self) -> str:
        if not self.sim:
            return self.port
        from augpitn.device_sim.simulator import emulator_name

        return f"{self.sim.name}, emulated in {emulator_name(self.sim)}"

    @contextmanager
    def open(
        self, connect: Callable[[Wire], _Connection], firmware: "Firmware | None" = None
    ) -> Iterator[_Connection]:
        """`firmware` is what a simulator runs."""
        with ExitStack() as stack:
            port = self.port
            if self.sim and firmware:
                port = stack.enter_context(firmware.simulate(self.sim)).port
            wire = stack.enter_context(closing(Wire(port, self.baud, self.trace)))
            yield stack.enter_context(closing(connect(wire)))
