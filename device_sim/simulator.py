"""An image running in its board's emulator, behind a serial port."""

from contextlib import ExitStack, closing
from types import TracebackType

from augpitn.boards.description import Board, Qemu
from augpitn.boards.image import Image
from augpitn.core.errors import InputError
from augpitn.device_sim.cable import Cable
from augpitn.device_sim.faults import Faults
from augpitn.device_sim.plugs import SocketPlug, SystemPlug
from augpitn.device_sim.qemu import QemuBoard
from augpitn.device_sim.virtual_board import VirtualBoard


def emulator_name(board: Board) -> str:
    if board.emulator is None:
        raise InputError(f"{board.name} has no emulator: flash a real one and pass --port")
    return f"QEMU {board.emulator.machine}" if isinstance(board.emulator, Qemu) else "Unicorn"


class Simulator:
    """Runs from its creation until it is closed, or its `with` block ends."""

    def __init__(
        self, board: Board, image: Image, faults: Faults = Faults(), tcp: bool = False
    ) -> None:
        self.emulator_name = emulator_name(board)
        upsets = (
            faults.boot_s or faults.reset_at or (faults.fault_at, faults.hang_at) != (None, None)
        )
        if upsets and isinstance(board.emulator, Qemu):
            raise InputError("resets, faults and hangs can be injected only on the sim- boards")
        with ExitStack() as stack:
            emulator = (
                QemuBoard(board.emulator, image)
                if isinstance(board.emulator, Qemu)
                else VirtualBoard(image, faults)
            )
            self.emulator = stack.enter_context(closing(emulator))
            plug = SocketPlug() if tcp else SystemPlug()
            upset = emulator.upset if isinstance(emulator, VirtualBoard) else lambda _: None
            self._cable = stack.enter_context(closing(Cable(plug, emulator.uart, faults, upset)))
            self.port = plug.port
            self.close = stack.pop_all().close

    def wait(self) -> None:
        self._cable.wait()

    def __enter__(self) -> "Simulator":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()
