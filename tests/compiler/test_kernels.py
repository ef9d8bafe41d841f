"""Every kernel variant against the integer reference, and that against TFLite Micro."""

import numpy as np
import pytest
from hypothesis import given, settings

from augpitn.boards import build
from augpitn.compiler import tiling
from augpitn.compiler.add_line import find_line
from augpitn.compiler.families import Kernels, families_for
from augpitn.compiler.interpreter import probing_inputs, trace
from augpitn.compiler.lowering import load_network, lower
from augpitn.compiler.operators import Operator, OperatorGraph, Tensor, constant
from augpitn.compiler.runtimes import run_tflite_micro
from augpitn.compiler.tflite_file import write_tflite

from programs import needs_tflite_micro, program
from random_networks import KINDS, Builder, networks
from running_networks import assert_exact_on

BOARDS = ["sim-m4", "sim-m0", "sim-rv32", "mps3-an547"]


def reference(network, inputs):
    return trace(network, inputs)[network.outputs[0]]


@needs_tflite_micro
@settings(max_examples=1000)
@given(networks(most_layers=2))
def test_the_reference_is_tflite_micro_bit_for_bit(builder):
    content = write_tflite(builder.graph())
    network = load_network(content)
    inputs = probing_inputs(network, 12)
    np.testing.assert_array_equal(reference(network, inputs), run_tflite_micro(content, inputs))


@pytest.mark.parametrize("board", BOARDS)
@settings(max_examples=12)
@given(networks(most_layers=10))
def test_every_layer_on_each_core_is_the_reference(board, builder):
    assert_exact_on(board, builder.graph(every_output=True))


@pytest.mark.parametrize("board", ["sim-m33", "sim-m0", "mps3-an547"])
@settings(max_examples=3)
@given(networks(most_layers=8))
def test_gcc_builds_the_same_results_in_a_shared_arena(board, builder):
    program(build.GCC)
    assert_exact_on(board, builder.graph(), "gcc")


@pytest.mark.parametrize("kernels", [Kernels.PLAIN, Kernels.M0, Kernels.RV32])
@settings(max_examples=2)
@given(networks(most_layers=5))
def test_the_kernels_in_plain_c_are_clean_under_the_sanitizers(kernels, builder):
    assert_exact_on(kernels, builder.graph(every_output=True))


@pytest.mark.parametrize("board", BOARDS)
@pytest.mark.parametrize("bits", [8, 16])
def test_a_large_dense_layer_takes_its_input_in_parts(board, bits):
    builder = Builder(1, bits, shape=(1, 1, 1, 1531))
    builder.weighted("FULLY_CONNECTED", builder.input, (19, 1531), (1, 19))
    network = lower(builder.graph())
    assert all(tiling.choose_tilings(network, family)[0].in_parts for family in families_for(bits))
    assert_exact_on(board, builder.graph())


@settings(max_examples=6)
@given(networks(most_layers=4, kinds=["CONV_2D"]))
def test_weights_past_the_budget_for_widening_give_the_same_results(builder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiling, "WIDE_BUDGET_BYTES", 0)
        assert_exact_on("sim-m4", builder.graph(every_output=True))


@pytest.mark.parametrize("board", ["sim-m4", "sim-m0"])
def test_an_int16_sum_beyond_32_bits_is_exact(board):
    builder = Builder(2, 16, shape=(1, 1, 1, 1024))
    source = builder.input
    builder.weighted("FULLY_CONNECTED", source, (2, 1024), (1, 2), fusedActivationFunction=0)
    weights = builder.operators[0].inputs[1]
    weights.data[:] = [[127], [-128]]
    weights.scales[:] = 2**-18 * builder.tensors[-1].scale / source.scale
    assert np.abs(weights.data[0].astype(int)).sum() * 2**15 > 2**31
    assert_exact_on(board, builder.graph())


@pytest.mark.parametrize("board", ["sim-m0", "sim-rv32"])
@pytest.mark.parametrize("elements", [256, 259, 287, 511, 1087])
def test_channels_that_share_multiplies_stay_apart_at_their_largest_sums(board, elements):
    source = Tensor("x", (2, elements), np.dtype("int8"), np.float32([1]))
    output = Tensor("y", (2, 7), source.dtype, np.float32([256 * elements]))
    weights = np.repeat(np.int8([[127], [127], [127], [127], [127], [-128], [127]]), elements, 1)
    inputs = (
        source,
        constant("w", weights, source.scales),
        constant("b", np.zeros(7, "i4"), source.scales),
    )
    layer = Operator("FULLY_CONNECTED", inputs, output, {"fusedActivationFunction": 0})
    assert_exact_on(board, OperatorGraph((source,), (layer,), (output,)))


@pytest.mark.parametrize("toolchain", ["zig", "gcc"])
@pytest.mark.parametrize("board", ["sim-m4", "sim-m0", "mps3-an547"])
def test_a_debug_build_with_frame_pointers_is_exact(board, toolchain, monkeypatch):
    program(build.GCC)
    monkeypatch.setattr(
        build,
        "_FLAGS",
        (*build._FLAGS, "-O0", "-fno-omit-frame-pointer", "-fno-sanitize=undefined"),
    )
    builder = Builder(3, shape=(1, 4, 5, 3))
    for kind in KINDS:
        builder.add_layer(kind)
    assert_exact_on(board, builder.graph(every_output=True), toolchain)


def test_a_short_add_is_often_found_and_equals_the_long_one_on_every_pair():
    first, second = np.mgrid[-128:128, -128:128].reshape(2, -1)
    found = 0
    for seed in range(12):
        builder = Builder(seed, shape=(1, 1, 256, 256))
        other = builder.activation(builder.input.shape, 0.02)
        builder.emit("ADD", [builder.input, other], builder.activation(other.shape, 0.03))
        graph = builder.graph()
        network = lower(OperatorGraph((builder.input, other), graph.operators, graph.outputs))
        if line := find_line(network.layers[0]):
            found += 1
            short = np.clip(
                (first * line.a + second * line.b + line.c) >> line.shift, *network.layers[0].clamp
            )
            np.testing.assert_array_equal(short, reference(network, [first[None], second[None]])[0])
    assert found >= 8
