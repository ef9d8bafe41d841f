"""Measuring a run, or anyone's `.tflite`, on a board's core."""

from pathlib import Path

from augpitn.boards.build import Toolchain
from augpitn.boards.description import Board, find_board
from augpitn.compiler.lowering import load_network
from augpitn.compiler.tflite_file import read_model_file
from augpitn.device_sim.firmware_cost import FirmwareCost, bench_firmware
from augpitn.device_sim.network_cost import NetworkCost, bench_network
from augpitn.export.folder import open_export
from augpitn.runs.store import StoredRun


class RunCost(NetworkCost):
    firmware: FirmwareCost


def bench_run(run: StoredRun, board: Board, toolchain: Toolchain = "zig") -> RunCost:
    export = open_export(run)
    network = bench_network(export.pipeline.network, board, toolchain, loadable=True)
    return RunCost(**dict(network), firmware=bench_firmware(run, export, board, toolchain))


def bench_tflite(
    path: str | Path, board: str | Path = "sim-m4", toolchain: Toolchain = "zig"
) -> NetworkCost:
    """Compile an integer `.tflite` for a board, check it bit for bit, and count what it costs."""
    described = find_board(board)
    return bench_network(load_network(read_model_file(path), str(path)), described, toolchain)
