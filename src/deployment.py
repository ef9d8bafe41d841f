"""The half of a run's API that takes it to a board: export, firmware and validation."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from threadpoolctl import threadpool_limits

from augpitn import firmware
from augpitn.boards.build import Toolchain
from augpitn.boards.description import find_board
from augpitn.boards.flash import Programmer
from augpitn.boards.image import Image
from augpitn.core.defaults import DEFAULT_BAUD, DEFAULT_NAME
from augpitn.core.errors import AugpitnError, DeviceError, require_choice
from augpitn.core.progress import Progress, quiet
from augpitn.device_sim.faults import Faults
from augpitn.device_sim.simulator import Simulator
from augpitn.export.folder import ExportSummary, Route, open_export
from augpitn.export.quantize import Precision
from augpitn.firmware_bridge.attempts import save_attempt
from augpitn.firmware_bridge.device import Device
from augpitn.firmware_bridge.parity import check_parity
from augpitn.firmware_bridge.protocol import device_sources
from augpitn.firmware_bridge.validation import Gate, Validation, unfinished
from augpitn.firmware_bridge.wire import Trace
from augpitn.runs.store import open_run
from augpitn.source import Source, StrPath

if TYPE_CHECKING:
    from augpitn.bench import RunCost


class Deployment:
    """A board is one of the known names, or a `.toml` file."""

    def __init__(self, folder: StrPath) -> None:
        self.folder = Path(folder)
        self.stored = open_run(self.folder)

    def export(
        self, precision: Precision = "int8", via: Route = "direct", name: str = DEFAULT_NAME
    ) -> ExportSummary:
        """Write `export/`: TFLite, ONNX and the C library, whose symbols start `augpitn_NAME`."""
        from augpitn.export.exporter import export_run

        require_choice("--precision", precision, Precision)
        require_choice("--via", via, Route)
        # The matrices are small, and sums on one thread are the same on every run.
        with threadpool_limits(1):
            return export_run(self.stored, precision, via, name, device_sources()).summary

    def build(self, board: str | Path, toolchain: Toolchain = "zig") -> firmware.Build:
        """Write the board's images to `firmware/`."""
        return firmware.build(open_export(self.stored), find_board(board), toolchain)

    def flash(
        self,
        board: str | Path,
        programmer: Programmer = Programmer(),
        port: str | None = None,
        toolchain: Toolchain = "zig",
    ) -> firmware.Flashed:
        """Build, write to the board, and ask it over its serial port which model it now holds."""
        return firmware.flash(
            open_export(self.stored), find_board(board), programmer, port, toolchain
        )

    def simulate(
        self,
        board: str | Path = "sim-m4",
        image: StrPath | None = None,
        faults: Faults = Faults(),
        tcp: bool = False,
    ) -> Simulator:
        """Start the firmware, or the ELF `image`, in an emulator. Use it in a `with` block."""
        described = find_board(board)
        if image:
            return Simulator(described, Image.read(Path(image), described.chip), faults, tcp)
        return Simulator(
            described, firmware.image_of(open_export(self.stored), described), faults, tcp
        )

    def connect(
        self,
        *,
        sim: str | Path | None = None,
        port: str | None = None,
        baud: int = DEFAULT_BAUD,
        trace: Trace | None = None,
    ) -> AbstractContextManager[Device]:
        """A device that holds this run's export. Any other is refused."""
        endpoint = firmware.Endpoint.of(find_board(sim) if sim else None, port, baud, trace)
        return endpoint.connect(open_export(self.stored))

    def validate(
        self,
        recording: StrPath | Source,
        *,
        sim: str | Path | None = None,
        port: str | None = None,
        device: Device | None = None,
        baud: int = DEFAULT_BAUD,
        gate: Gate = Gate(),
        trace: Trace | None = None,
        progress: Progress = quiet,
    ) -> Validation:
        """Stream a recording through a simulator, a port or an open device, and save to `checks/`.

        A failed check or a failed link raises nothing: see `passed` and `error`.
        """
        export = open_export(self.stored)
        if device and device.export.summary.identity != export.summary.identity:
            raise DeviceError(f"{device.port} holds another model than {self.folder}")
        if device:
            connection: AbstractContextManager[Device] = nullcontext(device)
            description = device.port
        else:
            endpoint = firmware.Endpoint.of(find_board(sim) if sim else None, port, baud, trace)
            connection, description = endpoint.connect(export), str(endpoint)
        beats = Source.of(recording).read(self.stored.model)
        begun = Validation.begun(description, export.summary.identity, beats.name)
        save_attempt(self.stored, begun)
        try:
            begun = begun.model_copy(update={"export_sha256": export.digest})
            validation, table = check_parity(connection, begun, export, beats, gate, progress)
        except AugpitnError as error:
            save_attempt(self.stored, begun.ended([unfinished(error)], error=str(error)))
            raise
        save_attempt(self.stored, validation, table)
        return validation

    def bench(self, board: str | Path = "sim-m4", toolchain: Toolchain = "zig") -> "RunCost":
        """Instructions, flash and RAM on the board's core, counted in an emulator."""
        from augpitn.bench import bench_run

        return bench_run(self.stored, find_board(board), toolchain)
