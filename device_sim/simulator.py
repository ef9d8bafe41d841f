"""An image running in its board's emulator, behind a serial port."""

from contextlib import ExitStack, closing
from types import TracebackType

from augpitn.boards.description import Board, Qemu
from augpitn.boards.image import Image
from augpitn.core.errors import InputError
from augpitn.device_sim.cable import Cable
from augpitn.device_sim.faults import Faults
from augpitn.device_sim.playback import Playback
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
        self,
        board: Board,
        image: Image,
        faults: Faults = Faults(),
        tcp: bool = False,
        play: Playback | None = None,
    ) -> None:
        self.emulator_name = emulator_name(board)
        if isinstance(board.emulator, Qemu) and (play or faults.need_a_virtual_board):
            raise InputError(
                f"{board.name} runs in QEMU, with no sensor and only the cable's faults: "
                "use sim-m4, sim-m0, sim-m33 or sim-rv32"
            )
        with ExitStack() as stack:
            emulator = (
                QemuBoard(board.emulator, image)
                if isinstance(board.emulator, Qemu)
                else VirtualBoard(image, faults, play)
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
