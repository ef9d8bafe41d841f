"""Running a network's C, on an emulated core or on this computer under the sanitizers."""

import subprocess
from pathlib import Path

import numpy as np

from augpitn.boards.description import find_board
from augpitn.compiler.c_library import network_library
from augpitn.compiler.interpreter import output_bytes, probing_inputs
from augpitn.compiler.lowering import lower
from augpitn.device_sim.network_cost import EmulatedNetwork
from augpitn.toolchain.c_source import read_sources

from programs import program, sanitized

MAINS = Path(__file__).parents[1] / "compiler"


def on_host(network, inputs, kernels):
    sources = network_library(network).sources | read_sources(MAINS, "network_main.c")
    sources["augpitn_bp.c"] = f"#define AUGPITN_KERNELS {kernels}\n{sources['augpitn_bp.c']}"
    cases = np.hstack([values.view(np.uint8) for values in inputs])
    run = subprocess.run([sanitized(sources)], input=cases.tobytes(), capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
    return np.frombuffer(run.stdout, np.uint8).reshape(len(cases), -1)


def assert_exact_on(where, graph, toolchain="zig", loadable=False):
    """`where` is a board, or a family of kernels to run on this computer."""
    network = lower(graph)
    inputs = probing_inputs(network, 6)
    if where == "mps3-an547":
        program("qemu-system-arm")
    if isinstance(where, str):
        outputs = EmulatedNetwork(network, find_board(where), toolchain, loadable)(inputs)
    else:
        outputs = on_host(network, inputs, int(where))
    np.testing.assert_array_equal(outputs, output_bytes(network, inputs))
