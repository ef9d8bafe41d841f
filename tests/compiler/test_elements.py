"""The operators that have few enough inputs to try them all, or edges that chance would miss."""

import numpy as np
import pytest

from augpitn.boards.description import find_board
from augpitn.compiler.families import DSP
from augpitn.compiler.interpreter import output_bytes, trace
from augpitn.compiler.lowering import load_network, lower
from augpitn.compiler.operators import Operator, OperatorGraph, Tensor
from augpitn.compiler.program import Program
from augpitn.compiler.runtimes import run_tflite_micro
from augpitn.compiler.tflite_file import write_tflite
from augpitn.device_sim.network_cost import EmulatedNetwork

from programs import needs_tflite_micro
from random_networks import Builder
from running_networks import assert_exact_on

INT8 = np.dtype("int8")
OUTPUTS = {"LOGISTIC": (1 / 256, -128), "TANH": (1 / 128, 0), "SOFTMAX": (1 / 256, -128)}


def alone(kind, source, output, **options):
    return OperatorGraph((source,), (Operator(kind, (source,), output, options),), (output,))


@needs_tflite_micro
@pytest.mark.parametrize("kind", OUTPUTS)
def test_a_curve_is_tflite_micro_s_for_every_byte_at_any_scale(kind):
    rng = np.random.default_rng(0)
    scale, zero = OUTPUTS[kind]
    output = Tensor("y", (64, 4), INT8, np.float32([scale]), zero)
    inputs = [rng.permuted(np.tile(np.arange(-128, 128, dtype=INT8), (4, 1)), axis=1)]
    for scale in (*np.geomspace(1e-4, 30, 60), *2.0 ** np.arange(-8, 2)):
        source = Tensor("x", output.shape, INT8, np.float32([scale]), int(rng.integers(-128, 128)))
        content = write_tflite(alone(kind, source, output, beta=1.0))
        network = load_network(content)
        ours = trace(network, inputs)[network.outputs[0]]
        np.testing.assert_array_equal(ours, run_tflite_micro(content, inputs), f"scale {scale}")


@pytest.mark.parametrize("board", ["sim-m4", "sim-m0"])
@pytest.mark.parametrize("dtype", ["int8", "int16"])
def test_quantizing_a_float_is_exact_beside_every_tie_and_far_outside(board, dtype):
    output = Tensor("y", (1, 1024), np.dtype(dtype), np.float32([0.0137]))
    steps = np.linspace(*output.limits, 256).round() + 0.5
    ties = np.float32(steps * output.scale).view(np.int32)
    near = ties[:, None] + [*range(-8, 8), *(s * 2**n for s in (-1, 1) for n in range(4, 10))]
    extremes = np.float32([0, -0.0, 1e-45, 1e-20, -1e9, 3e38, np.inf, -np.inf, np.nan, -np.nan])
    values = np.concatenate([near.astype(np.int32).view(np.float32).ravel(), extremes])
    inputs = [np.resize(values, (8, 1024))]

    network = lower(alone("QUANTIZE", Tensor("x", output.shape, np.dtype("float32")), output))
    outputs = EmulatedNetwork(network, find_board(board))(inputs)
    np.testing.assert_array_equal(outputs, output_bytes(network, inputs))


@pytest.mark.parametrize("board", ["sim-m4", "mps3-an547"])
def test_a_constant_that_broadcasts_is_stored_once(board):
    builder = Builder(0, shape=(1, 30, 7, 5))
    for kind, order in (("MUL", 1), ("ADD", -1)):
        source, data = builder.tensors[-1], np.int8([90, -70, 50, 127, -128])
        operands = [source, Tensor("c", (5,), INT8, np.float32([0.01]), 3, data)]
        builder.emit(kind, operands[::order], builder.activation(source.shape, 0.03))
    assert len(Program.of(lower(builder.graph()), DSP).block) < 128
    assert_exact_on(board, builder.graph(every_output=True))
