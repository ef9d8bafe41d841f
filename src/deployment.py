"""The half of a run's API that takes it to a board: export, firmware, loading and validation."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from threadpoolctl import threadpool_limits

from augpitn.boards.build import Toolchain
from augpitn.boards.description import find_board
from augpitn.boards.flash import Programmer
from augpitn.core.checks import unfinished
from augpitn.core.defaults import DEFAULT_BAUD, DEFAULT_NAME
from augpitn.core.errors import AugpitnError, DeviceError, require_choice
from augpitn.core.progress import Progress, quiet
from augpitn.device_sim.faults import Faults
from augpitn.device_sim.simulator import Simulator
from augpitn.endpoint import Endpoint
from augpitn.export.folder import Export, ExportSummary, Route, open_export
from augpitn.export.quantize import Precision
from augpitn.firmware import Build, Firmware, Flashed
from augpitn.firmware_bridge.attempts import save_attempt
from augpitn.firmware_bridge.device import Device
from augpitn.firmware_bridge.loading import Loaded
from augpitn.firmware_bridge.parity import check_parity
from augpitn.firmware_bridge.validation import Gate, Validation
from augpitn.firmware_bridge.wire import Trace
from augpitn.run_loader import load_run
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
        """Write `export/`: TFLite, ONNX, `model.bin`, and C whose symbols start `augpitn_NAME`."""
        from augpitn.export.exporter import export_run

        require_choice("--precision", precision, Precision)
        require_choice("--via", via, Route)
        # The matrices are small, and sums on one thread are the same on every run.
        with threadpool_limits(1):
            return export_run(self.stored, precision, via, name).summary

    def firmware(self, loading: bool = True) -> Firmware:
        """With this run compiled in."""
        return Firmware.of_export(open_export(self.stored), loading)

    def build(self, board: str | Path, toolchain: Toolchain = "zig") -> Build:
        """Write the board's images to `firmware/`."""
        return self.firmware().build(board, toolchain)

    def flash(
        self,
        board: str | Path,
        programmer: Programmer = Programmer(),
        port: str | None = None,
        toolchain: Toolchain = "zig",
    ) -> Flashed:
        """Build, write to the board, and ask it over its serial port which model it now holds."""
        return self.firmware().flash(board, programmer, port, toolchain)

    def simulate(
        self,
        board: str | Path = "sim-m4",
        image: StrPath | None = None,
        faults: Faults = Faults(),
        tcp: bool = False,
        play: StrPath | Source | None = None,
        speed: float = 1.0,
    ) -> Simulator:
        """See `Firmware.simulate`."""
        return self.firmware().simulate(board, image, faults, tcp, play, speed)

    def load(
        self, port: str | None = None, baud: int = DEFAULT_BAUD, progress: Progress = quiet
    ) -> Loaded:
        """Send the export to a running firmware, and read its identity back."""
        return load_run(self.folder, port, baud, progress)

    def connect(
        self,
        *,
        sim: str | Path | None = None,
        port: str | None = None,
        baud: int = DEFAULT_BAUD,
        trace: Trace | None = None,
    ) -> AbstractContextManager[Device]:
        """A device that holds this run's export. Any other is refused."""
        return _connect(Endpoint.of(sim, port, baud, trace), open_export(self.stored))

    def validate(
        self,
        recording: StrPath | Source,
        *,
        sim: str | Path | None = None,
        port: str | None = None,
        device: Device | None = None,
        baud: int = DEFAULT_BAUD,
        gate: Gate = Gate(),
        calibrate: StrPath | None = None,
        trace: Trace | None = None,
        progress: Progress = quiet,
    ) -> Validation:
        """Stream a recording through a simulator, a port or an open device, and save to `checks/`.

        `calibrate` is a file of cuff readings, each of which is handed over at its time.
        A failed check or a failed link raises nothing: see `passed` and `error`.
        """
        export = open_export(self.stored)
        if device and device.export.summary.identity != export.summary.identity:
            raise DeviceError(f"{device.port} holds another model than {self.folder}")
        if device:
            connection: AbstractContextManager[Device] = nullcontext(device)
            description = device.port
        else:
            endpoint = Endpoint.of(sim, port, baud, trace)
            connection, description = _connect(endpoint, export), str(endpoint)
        streamed = Source.of(recording).read(self.stored.model)
        readings = streamed.read_cuff(Path(calibrate)) if calibrate else None
        excerpt = self.stored.excerpt.beats
        typical = (excerpt[excerpt.usable] if excerpt.usable.any() else excerpt).values[-1]

        # From here on, however it ends, an earlier pass no longer stands.
        begun = Validation.begun(description, export.summary.identity, streamed.name)
        save_attempt(self.stored, begun)
        try:
            begun = begun.model_copy(update={"export_sha256": export.digest})
            validation, table = check_parity(
                connection, begun, export, streamed, typical, gate, readings, progress
            )
        except AugpitnError as error:
            save_attempt(
                self.stored, begun.ended([unfinished("validate", error)], error=str(error))
            )
            raise
        save_attempt(self.stored, validation, table)
        return validation

    def bench(self, board: str | Path = "sim-m4", toolchain: Toolchain = "zig") -> "RunCost":
        """Instructions, flash and RAM on the board's core, counted in an emulator."""
        from augpitn.bench import bench_run

        return bench_run(self.stored, find_board(board), toolchain)


@contextmanager
def _connect(endpoint: Endpoint, export: Export) -> Iterator[Device]:
    firmware = Firmware.of_export(export) if endpoint.sim else None
    with endpoint.open(partial(Device, export=export), firmware) as device:
        yield device
