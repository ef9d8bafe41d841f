"""Measuring a run, or anyone's `.tflite`, on a board's core."""

from pathlib import Path

from augpitn.boards.build import Toolchain
from augpitn.boards.description import Board, find_board
from augpitn.compiler.lowering import load_network
from augpitn.core.errors import InputError
from augpitn.device_sim.firmware_cost import FirmwareCost, bench_firmware
from augpitn.device_sim.network_cost import NetworkCost, bench_network
from augpitn.export.folder import open_export
from augpitn.runs.store import StoredRun

_MOST_BYTES = 1 << 26


class RunCost(NetworkCost):
    firmware: FirmwareCost


def bench_run(run: StoredRun, board: Board, toolchain: Toolchain = "zig") -> RunCost:
    export = open_export(run)
    network = bench_network(export.pipeline.network, board, toolchain)
    return RunCost(**dict(network), firmware=bench_firmware(run, export, board, toolchain))


def bench_tflite(
    path: str | Path, board: str | Path = "sim-m4", toolchain: Toolchain = "zig"
) -> NetworkCost:
    """Compile an integer `.tflite` for a board, check it bit for bit, and count what it costs."""
    described = find_board(board)
    try:
        if Path(path).stat().st_size > _MOST_BYTES:
            raise InputError(f"{path} is too big for any board: it has over {_MOST_BYTES >> 20} MB")
        content = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    return bench_network(load_network(content, str(path)), described, toolchain)
