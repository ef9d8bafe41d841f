"""Channels that cannot change an output are folded away, and nothing else is."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from augpitn.compiler.folding import fold_channels
from augpitn.compiler.interpreter import output_bytes, probing_inputs
from augpitn.compiler.lowering import lower
from augpitn.compiler.operators import SAME, VALID

from random_networks import Builder
from running_networks import assert_exact_on

BETWEEN = (
    "DEPTHWISE_CONV_2D",
    "MAX_POOL_2D",
    "AVERAGE_POOL_2D",
    "MEAN",
    "TANH",
    "TRANSPOSE",
    "ADD",
)


def pruned(seed, kinds):
    """Each convolution has lost about half of its output channels, and some of its inputs."""
    builder = Builder(seed, shape=(1, 5, 6, 3))
    builder.channels = lambda: builder.pick(8, 13, 16)
    for kind in kinds:
        builder.add_layer(kind)
    for operator in builder.operators:
        if operator.kind in ("CONV_2D", "FULLY_CONNECTED"):
            weights = operator.inputs[1].data
            weights[builder.rng.random(len(weights)) < 0.5] = 0
            weights[..., builder.rng.random(weights.shape[-1]) < 0.2] = 0
    return builder


def assert_same_outputs(network, folded):
    inputs = probing_inputs(network, 8)
    np.testing.assert_array_equal(output_bytes(folded, inputs), output_bytes(network, inputs))


@settings(max_examples=200)
@given(
    st.integers(0, 2**32 - 1),
    st.lists(st.sampled_from(BETWEEN), max_size=2),
    st.sampled_from(["CONV_2D", "FULLY_CONNECTED"]),
)
def test_folding_changes_no_output(seed, between, last):
    network = lower(pruned(seed, ["CONV_2D", *between, last, "CONV_2D"]).graph())
    assert_same_outputs(network, fold_channels(network))


@pytest.mark.parametrize(("padding", "kept"), [(VALID, 4), (SAME, 12)])
def test_a_constant_channel_stays_where_padding_makes_its_share_vary(padding, kept):
    builder = Builder(0, shape=(1, 3, 3, 2))
    options = {"strideH": 1, "strideW": 1, "fusedActivationFunction": 0}
    builder.weighted(
        "CONV_2D", builder.input, (12, 1, 1, 2), (1, 3, 3, 12), padding=SAME, **options
    )
    _, weights, bias = builder.operators[0].inputs
    weights.data[4:] = 0
    hidden = builder.tensors[-1]
    bias.data[4:] = (40 if hidden.zero_point < 0 else -40) * hidden.scale / bias.scales[-1]
    side = 3 if padding == SAME else 1
    builder.weighted(
        "CONV_2D", hidden, (2, 3, 3, 12), (1, side, side, 2), padding=padding, **options
    )

    network = lower(builder.graph())
    folded = fold_channels(network)
    assert len(folded.convs[0].weights) == kept
    assert_same_outputs(network, folded)


def test_a_folded_network_runs_exactly():
    graph = pruned(
        1, ["CONV_2D", "MEAN", "CONV_2D", "DEPTHWISE_CONV_2D", "CONV_2D", "MEAN", "FULLY_CONNECTED"]
    ).graph()
    assert fold_channels(lower(graph)).macs < 0.8 * lower(graph).macs
    assert_exact_on("sim-m4", graph)


def test_a_channel_that_is_an_output_is_kept():
    network = lower(pruned(1, ["CONV_2D", "CONV_2D"]).graph(every_output=True))
    assert fold_channels(network).layers == network.layers
