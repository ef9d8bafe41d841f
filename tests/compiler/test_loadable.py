"""A network as a shape and a block."""

import subprocess

import numpy as np
import pytest
from hypothesis import given, settings

from augpitn.compiler import steps
from augpitn.compiler.families import DSP
from augpitn.compiler.interpreter import output_bytes, probing_inputs
from augpitn.compiler.loadable import loadable_network
from augpitn.compiler.lowering import lower
from augpitn.compiler.operators import NO_ACTIVATION, RELU, SAME, Tensor, constant
from augpitn.compiler.program import Program
from augpitn.core.errors import InputError
from augpitn.toolchain.c_source import read_sources

from programs import sanitized
from random_networks import LOADABLE_KINDS, Builder, networks
from running_networks import MAINS, assert_exact_on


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


def run_blocks(made, blocks, inputs):
    """Which blocks the C accepts, and the outputs."""
    sources = made.sources | read_sources(MAINS, "block_main.c")
    cases = b"".join(bytes(block) + x.tobytes() for block, x in zip(blocks, inputs, strict=True))
    run = subprocess.run([sanitized(sources)], input=cases, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
    rows = np.frombuffer(run.stdout, np.uint8).reshape(len(blocks), -1)
    return rows[:, 0].astype(bool), rows[:, 1:]


@pytest.mark.parametrize("bits", [8, 16])
def test_one_program_runs_everybody_s_block(bits, monkeypatch):
    people = [person(seed, bits) for seed in range(16)]
    made = [loadable_network(network) for network in people[:8]]
    monkeypatch.setattr(steps, "find_line", lambda layer: None)  # As for a few people.
    made += [loadable_network(network) for network in people[8:]]
    assert all((m.digest, m.sources) == (made[0].digest, made[0].sources) for m in made)

    inputs = [probing_inputs(network, 4)[0][3:] for network in people]
    accepted, outputs = run_blocks(made[0], [m.block for m in made], inputs)
    wanted = [output_bytes(network, [x]) for network, x in zip(people, inputs, strict=True)]
    assert accepted.all()
    np.testing.assert_array_equal(outputs, np.vstack(wanted))


def test_the_digest_names_the_shape_and_nothing_else():
    digest = loadable_network(person(0)).digest
    assert loadable_network(person(0), "wrist", linked=True).digest == digest
    assert loadable_network(person(0, width=8)).digest != digest
    assert loadable_network(person(0, bits=16)).digest != digest


@pytest.mark.parametrize("bits", [8, 16])
def test_no_accepted_block_is_unsafe_to_run(bits):
    network, rng = person(0, bits), np.random.default_rng(0)
    made = loadable_network(network)
    good = np.frombuffer(made.block, np.uint8)
    inputs = probing_inputs(network, 64)[0]

    # Find what the check guards by asking it, one byte at a time.
    probes = np.where(np.eye(len(good), dtype=bool), 0x7F, good).astype(np.uint8)
    free, _ = run_blocks(made, probes, inputs[np.zeros(len(good), int)])
    assert 0 < (~free).sum() < 40

    count = 4000
    extreme_words = np.uint32([0, 1, 2**31 - 1, 2**31, 2**32 - 1, 0x80808080, 0x7F7F7F7F])
    blocks = rng.choice(extreme_words, (count, len(good) // 4)).view(np.uint8)
    blocks[::2] = rng.integers(256, size=blocks[::2].shape)
    shifts = rng.choice(np.int8([-33, -32, -9, -8, -1, 0, 0, 1, 30, 31]), blocks.shape)
    shifts = np.where(rng.random(blocks.shape) < 0.15, shifts.view(np.uint8), good)
    accepted, _ = run_blocks(
        made, np.where(free, blocks, shifts), inputs[rng.integers(64, size=count) % 8]
    )
    assert count // 20 < accepted.sum() < count


@pytest.mark.parametrize("board", ["sim-m4", "sim-m0", "sim-rv32"])
@settings(max_examples=6)
@given(networks(most_layers=8, kinds=LOADABLE_KINDS))
def test_every_core_reads_the_one_layout(board, builder):
    assert_exact_on(board, builder.graph(every_output=True), loadable=True)


def test_a_block_has_no_gaps_that_a_compiler_could_fill_differently():
    offset = 0
    for datum in Program.of(person(0), DSP, loadable=True).members.values():
        assert offset % (4 if datum.data.ndim else datum.data.itemsize) == 0
        offset += datum.data.nbytes


def test_a_layer_that_no_pressure_model_has_is_refused():
    with pytest.raises(InputError, match="cannot have SOFTMAX"):
        loadable_network(lower(Builder(0).add_layer("SOFTMAX").graph()))
