"""A network as a shape and a block."""

import subprocess

import numpy as np
import pytest
from hypothesis import given, settings

from augpitn.boards import build
from augpitn.boards.description import find_board
from augpitn.compiler import steps
from augpitn.compiler.families import DSP, Kernels
from augpitn.compiler.interpreter import output_bytes, probing_inputs
from augpitn.compiler.loadable import loadable_network
from augpitn.compiler.lowering import lower
from augpitn.compiler.operators import NO_ACTIVATION, RELU, SAME, Tensor, constant
from augpitn.compiler.program import Program
from augpitn.core.errors import InputError
from augpitn.device_sim.network_cost import bench_network
from augpitn.toolchain.c_source import read_sources

from programs import program, sanitized
from random_networks import LOADABLE_KINDS, Builder, networks
from running_networks import MAINS, assert_exact_on

on_each_host_kernel = pytest.mark.parametrize(
    ("bits", "kernels"), [(8, Kernels.PLAIN), (16, Kernels.PLAIN), (8, Kernels.M0)]
)


def person(seed, bits=8, width=7):
    """The same layers for every seed, with other weights, scales and zero points."""
    builder = Builder(seed, bits, shape=(1, 3, 5, 4))
    rng, image = builder.rng, builder.input

    def output(shape, about, activation):
        tensor = builder.activation(shape, about)
        if activation == RELU and bits == 8:
            builder.tensors[-1] = Tensor(tensor.name, shape, tensor.dtype, tensor.scales, -128)
        return builder.tensors[-1]

    def weighted(kind, source, weight_shape, shape, activation, **options):
        scales = builder.scale(np.full(shape[-1], 1e-3))
        weights = constant("w", rng.integers(-128, 128, weight_shape, np.int8), scales)
        bias = rng.integers(-999, 999, shape[-1]).astype(f"i{bits // 2}")
        inputs = [source, weights, constant("b", bias, scales * source.scales)]
        result = output(shape, source.scale, activation)
        return builder.emit(kind, inputs, result, fusedActivationFunction=activation, **options)

    window = {"padding": SAME, "strideH": 1, "strideW": 1}
    hidden = weighted("CONV_2D", image, (4, 3, 3, 4), image.shape, RELU, **window)
    for kind, about in (("ADD", 0.05), ("MUL", 2.0 ** (bits - 12))):
        result = output(image.shape, about, NO_ACTIVATION)
        hidden = builder.emit(kind, [hidden, image], result, fusedActivationFunction=0)
    weighted("FULLY_CONNECTED", hidden, (width, 60), (1, width), NO_ACTIVATION)
    return lower(builder.graph())


def run_blocks(made, blocks, inputs, kernels):
    """Which blocks the C accepts, and the outputs."""
    sources = made.sources | read_sources(MAINS, "block_main.c")
    sources["augpitn_bp.c"] = f"#define AUGPITN_KERNELS {int(kernels)}\n{sources['augpitn_bp.c']}"
    cases = b"".join(bytes(block) + x.tobytes() for block, x in zip(blocks, inputs, strict=True))
    run = subprocess.run([sanitized(sources)], input=cases, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
    rows = np.frombuffer(run.stdout, np.uint8).reshape(len(blocks), -1)
    return rows[:, 0].astype(bool), rows[:, 1:]


@on_each_host_kernel
def test_one_program_runs_everybody_s_block(bits, kernels, monkeypatch):
    people = [person(seed, bits) for seed in range(16)]
    made = [loadable_network(network) for network in people[:8]]
    monkeypatch.setattr(steps, "find_line", lambda layer: None)  # As for a few people.
    made += [loadable_network(network) for network in people[8:]]
    assert all((m.digest, m.sources) == (made[0].digest, made[0].sources) for m in made)

    inputs = [probing_inputs(network, 4)[0][3:] for network in people]
    accepted, outputs = run_blocks(made[0], [m.block for m in made], inputs, kernels)
    wanted = [output_bytes(network, [x]) for network, x in zip(people, inputs, strict=True)]
    assert accepted.all()
    np.testing.assert_array_equal(outputs, np.vstack(wanted))


def test_the_digest_names_the_shape_and_nothing_else():
    digest = loadable_network(person(0)).digest
    assert loadable_network(person(0), "wrist", linked=True).digest == digest
    assert loadable_network(person(0, width=8)).digest != digest
    assert loadable_network(person(0, bits=16)).digest != digest


@on_each_host_kernel
def test_no_accepted_block_is_unsafe_to_run(bits, kernels):
    network, rng = person(0, bits), np.random.default_rng(0)
    made = loadable_network(network)
    good = np.frombuffer(made.block, np.uint8)
    inputs = probing_inputs(network, 64)[0]

    # Find what the check guards by asking it, one byte at a time.
    probes = np.where(np.eye(len(good), dtype=bool), 0x7F, good).astype(np.uint8)
    free, _ = run_blocks(made, probes, inputs[np.zeros(len(good), int)], kernels)
    assert 0 < (~free).sum() < 40

    count = 4000
    extreme_words = np.uint32([0, 1, 2**31 - 1, 2**31, 2**32 - 1, 0x80808080, 0x7F7F7F7F])
    blocks = rng.choice(extreme_words, (count, len(good) // 4)).view(np.uint8)
    blocks[::2] = rng.integers(256, size=blocks[::2].shape)
    shifts = rng.choice(np.int8([-33, -32, -9, -8, -1, 0, 0, 1, 30, 31]), blocks.shape)
    shifts = np.where(rng.random(blocks.shape) < 0.15, shifts.view(np.uint8), good)
    accepted, _ = run_blocks(
        made, np.where(free, blocks, shifts), inputs[rng.integers(64, size=count) % 8], kernels
    )
    assert count // 20 < accepted.sum() < count


@pytest.mark.parametrize("board", ["sim-m4", "sim-m0", "sim-rv32"])
@settings(max_examples=6)
@given(networks(most_layers=8, kinds=LOADABLE_KINDS))
def test_every_core_reads_the_one_layout(board, builder):
    assert_exact_on(board, builder.graph(every_output=True), loadable=True)


def repacked_layer(channels, depth, rows, columns):
    """A convolution whose sums are as large as they can be, in both directions."""
    builder = Builder(0, shape=(1, 5, 7, depth))
    weights = builder.rng.integers(-128, 128, (channels, rows, columns, depth), np.int8)
    weights[:2], weights[-1] = 127, -128
    scales = builder.scale(np.full(channels, 1 / weights[0].size / 128))
    bias = constant("b", np.arange(channels, dtype="i4") * 99, scales * builder.input.scales)
    builder.emit(
        "CONV_2D",
        [builder.input, constant("w", weights, scales), bias],
        builder.activation((1, 5, 7, channels), builder.input.scale),
        padding=SAME,
        strideH=1,
        strideW=1,
        fusedActivationFunction=NO_ACTIVATION,
    )
    graph = builder.graph()
    assert Program.of(lower(graph), DSP, loadable=True).tilings[0].tile.repacked
    return graph


@pytest.mark.parametrize("shape", [(4, 16, 5, 1), (8, 4, 3, 3), (12, 8, 1, 3), (16, 4, 1, 1)])
def test_a_small_convolution_is_exact_once_the_m0_has_repacked_it(shape):
    assert_exact_on("sim-m0", repacked_layer(*shape), loadable=True)


@pytest.mark.parametrize(("toolchain", "level"), [("zig", "-O0"), ("zig", "-O2"), ("gcc", "-O2")])
def test_the_m0_s_loops_leave_room_for_a_frame_pointer(toolchain, level, monkeypatch):
    program(build.GCC)
    flags = (*build._FLAGS, level, "-fno-omit-frame-pointer", "-fno-sanitize=undefined")
    monkeypatch.setattr(build, "_FLAGS", flags)
    cost = bench_network(person(0), find_board("sim-m0"), toolchain, loadable=True)
    assert cost.mismatches == 0


def test_a_block_has_no_gaps_that_a_compiler_could_fill_differently():
    offset = 0
    for datum in Program.of(person(0), DSP, loadable=True).members.values():
        assert offset % (4 if datum.data.ndim else datum.data.itemsize) == 0
        offset += datum.data.nbytes


def test_a_layer_that_no_pressure_model_has_is_refused():
    with pytest.raises(InputError, match="cannot have SOFTMAX"):
        loadable_network(lower(Builder(0).add_layer("SOFTMAX").graph()))
