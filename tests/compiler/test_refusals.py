"""A `.tflite` that cannot run exactly is refused by name."""

from dataclasses import replace

import numpy as np
import pytest

import augpitn
from augpitn.compiler import lowering
from augpitn.compiler.lowering import load_network
from augpitn.compiler.operators import Operator, constant
from augpitn.compiler.support import SUPPORTED
from augpitn.compiler.tflite_file import write_tflite
from augpitn.core.errors import InputError

from random_networks import Builder


@pytest.fixture
def conv():
    builder = Builder(0, shape=(1, 4, 4, 2))
    builder.weighted(
        "CONV_2D", builder.input, (3, 3, 3, 2), (1, 4, 4, 3), padding=0, strideH=1, strideW=1
    )
    return builder.graph()


def altered(graph, index=None, options=(), **fields):
    """With its one operator's options, output, or input `index` changed."""
    (operator,) = graph.operators
    inputs, output = list(operator.inputs), operator.output
    if index is None:
        output = replace(output, **fields)
    else:
        inputs[index] = replace(inputs[index], **fields)
    operator = Operator(operator.kind, tuple(inputs), output, {**operator.options, **dict(options)})
    return type(graph)((inputs[0],), (operator,), (output,))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"dtype": np.dtype("float32")}, "'t1' is float32: .*TFLITE_BUILTINS_INT8"),
        ({"dtype": np.dtype("int16"), "zero_point": 0}, "all int8 or all int16"),
        ({"index": 0, "dtype": np.dtype("uint8")}, "is uint8"),
        ({"index": 1, "zero_point": 3}, "symmetric int8"),
        ({"index": 1, "data": None}, "not constant"),
        ({"index": 0, "shape": (1, 4, 4, 4)}, "grouped convolution"),
        ({"index": 0, "shape": (2, 4, 4, 2)}, "batch is not 1"),
        ({"shape": (1, 5, 4, 3)}, "should have the shape"),
        ({"scales": np.float32([0])}, "needs one scale"),
        ({"scales": np.float32([1e-30])}, "too far apart"),
        ({"options": {"fusedActivationFunction": 4}}, "no kind of ReLU"),
        ({"options": {"strideW": 0}}, "window is malformed"),
    ],
)
def test_what_the_kernels_cannot_do_is_named(conv, change, cause):
    with pytest.raises(InputError, match=cause):
        load_network(write_tflite(altered(conv, **change)))


def test_a_pool_that_would_have_to_rescale_is_refused():
    graph = Builder(0).add_layer("MAX_POOL_2D").graph()
    with pytest.raises(InputError, match="quantized differently"):
        load_network(write_tflite(altered(graph, scales=graph.inputs[0].scales * 2)))


@pytest.mark.parametrize(
    ("kind", "advice"),
    [
        ("LEAKY_RELU", "train with relu"),
        ("REDUCE_PROD", "batch_size=1"),
        ("SIN", "change the layer"),
    ],
)
def test_an_unknown_operator_is_named_with_what_avoids_it(conv, kind, advice):
    # Its float output and its odd scales are not what is blamed.
    odd = Operator(kind, conv.outputs, replace(conv.outputs[0], name="p", dtype=np.dtype("f4")))
    graph = type(conv)(conv.inputs, (*conv.operators, odd), (odd.output,))
    with pytest.raises(InputError, match=f"it has {kind} .*{advice}.*; supported are ADD"):
        load_network(write_tflite(graph))


def test_slicing_an_activation_is_refused_by_name(conv):
    bounds = [constant("b", np.int32(bound)) for bound in ([0] * 4, [1, 2, 4, 3], [1] * 4)]
    half = replace(conv.outputs[0], name="half", shape=(1, 2, 4, 3))
    cut = Operator("STRIDED_SLICE", (*conv.outputs, *bounds), half)
    with pytest.raises(InputError, match=r"STRIDED_SLICE.* only on shapes"):
        load_network(write_tflite(type(conv)(conv.inputs, (*conv.operators, cut), (half,))))


def test_a_file_cut_anywhere_is_refused(conv):
    content = write_tflite(conv)
    # The last few bytes are only padding and a terminator.
    for length in range(len(content) - 16):
        with pytest.raises(InputError, match=r"truncated|not a \.tflite"):
            load_network(content[:length])


def test_a_damaged_byte_is_refused_or_still_a_network(conv):
    content, refused = write_tflite(conv), 0
    for position in range(len(content)):
        damaged = bytearray(content)
        damaged[position] ^= 0x81
        try:
            load_network(bytes(damaged))
        except InputError:
            refused += 1
    assert refused > len(content) // 4


@pytest.mark.parametrize(
    ("shape", "channels", "memory"), [((1, 1, 1, 600), 500, "flash"), ((1, 30_000, 1, 1), 1, "RAM")]
)
def test_a_model_too_big_for_the_board_is_refused(tmp_path, shape, channels, memory):
    builder = Builder(0, shape=shape)
    builder.weighted(
        "CONV_2D",
        builder.input,
        (channels, 1, 1, shape[3]),
        (*shape[:3], channels),
        padding=0,
        strideH=1,
        strideW=1,
    )
    (tmp_path / "big.tflite").write_bytes(write_tflite(builder.graph()))
    with pytest.raises(InputError, match=f"too big for sim-m0: it needs .* of {memory}"):
        augpitn.bench_tflite(tmp_path / "big.tflite", "sim-m0")


def test_a_reshape_alone_is_a_network_with_no_steps(tmp_path):
    builder = Builder(0, shape=(1, 2, 2, 2))
    builder.emit(
        "RESHAPE",
        [builder.input, constant("s", np.int32([1, 8]))],
        builder.activation((1, 8), like=builder.input),
    )
    (tmp_path / "flat.tflite").write_bytes(write_tflite(builder.graph()))
    cost = augpitn.bench_tflite(tmp_path / "flat.tflite")
    assert (cost.mismatches, cost.layers) == (0, ())


def test_the_operators_that_are_listed_as_supported_are_those_that_have_a_lowering():
    assert set(SUPPORTED) == {*lowering._LOWERINGS, "SHAPE", "STRIDED_SLICE", "PACK"}


def test_a_curve_in_int16_is_refused_with_the_setting_for_int8():
    builder = Builder(0, 16)
    builder.emit("TANH", [builder.input], builder.activation(builder.input.shape, 2**-15))
    with pytest.raises(InputError, match=r"TANH.* only in int8.*TFLITE_BUILTINS_INT8"):
        load_network(write_tflite(builder.graph()))
