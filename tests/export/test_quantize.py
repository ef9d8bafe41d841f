from dataclasses import replace

import numpy as np
import pytest

from augpitn.compiler.arena import plan_arena
from augpitn.compiler.interpreter import trace
from augpitn.compiler.lowering import lower
from augpitn.compiler.tflite_file import write_tflite
from augpitn.core.context_config import INPUT_ONE
from augpitn.core.graph import Graph, Node
from augpitn.export.fidelity import fine_inputs
from augpitn.export.integer_model import Pipeline
from augpitn.export.quantize import quantize
from augpitn.export.rounding import round_weights

from random_networks import Builder


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def graph(rng):
    """Every kind of node, with channels of very different sizes and one that is dead."""

    def weighted(name, kind, source, shape, relu):
        gains = np.geomspace(1, 0.05, shape[0])
        weights = (rng.normal(size=shape[::-1]) * gains).T / np.prod(shape[1:]) ** 0.5
        return Node(name, kind, (source,), weights, rng.normal(size=shape[0]) * gains / 4, relu)

    nodes = [
        weighted("embed", "conv", "image", (4, 3, 3, 2), False),
        weighted("block", "conv", "embed", (4, 1, 3, 4), True),
        Node("sum", "add", ("embed", "block")),
        Node("flat", "flatten", ("sum",)),
        weighted("branch", "dense", "flat", (8, 48), True),
        weighted("trunk", "dense", "vector", (8, 3), False),
        Node("product", "mul", ("branch", "trunk")),
        weighted("out", "dense", "product", (2, 8), False),
    ]
    nodes[4].weights[3], nodes[4].bias[3] = 0, -1
    return Graph({"image": (3, 4, 2), "vector": (3,)}, tuple(nodes))


@pytest.mark.parametrize(("precision", "share"), [("int8", 0.05), ("int16x8", 0.015)])
def test_unseen_inputs_come_out_close_to_float_and_without_bias(graph, rng, precision, share):
    calibration, rows = rng.uniform(-1, 1, (2, 1000, 27))
    network = lower(quantize(graph, calibration, precision))
    inputs = [
        np.clip(np.round(x.reshape(len(x), -1) / tensor.scale), *tensor.limits).astype(tensor.dtype)
        for tensor, x in zip(network.inputs, graph.split(rows).values(), strict=True)
    ]
    (output,) = network.outputs
    error = (output.dequantize(trace(network, inputs)[output]) - graph(rows)) / graph(rows).std()
    assert error.std() < share
    assert abs(error.mean()) < share / 10


def test_rounding_with_feedback_beats_rounding_to_nearest_on_correlated_inputs(rng):
    patches = rng.normal(size=(2000, 40)).cumsum(axis=1)
    weights = rng.normal(size=(6, 40))
    integers, scales = round_weights(weights, patches, np.zeros(6))
    step = np.abs(weights).max(axis=1, keepdims=True) / 127
    ours, nearest = integers * scales[:, None], np.round(weights / step) * step
    assert (patches @ (ours - weights).T).std() < 0.5 * (patches @ (nearest - weights).T).std()


@pytest.mark.parametrize("precision", ["int8", "int16x8"])
def test_a_pressure_outside_the_calibrated_range_is_flagged_or_right(table_run, rng, precision):
    model, rows = table_run.stored.model, table_run.stored.trained.golden_inputs
    calm = rows[np.argsort(np.abs(model.graph(rows)[:, 0]))[: len(rows) // 4]]
    pipeline = Pipeline.of(model, write_tflite(quantize(model.graph, calm, precision)))
    wild = fine_inputs(
        np.clip(np.concatenate([rows * k for k in (1, 2, 4)]), -1, 1 - 1 / INPUT_ONE)
    )
    inference = pipeline(wild)
    error = np.abs(inference.mmhg - model.predict_mmhg(wild))[:, 0]
    assert error.max() > 1
    assert error[~inference.saturated].max() < 1


def test_the_identity_covers_weights_scaling_context_and_filter(raw_run):
    model, tflite = raw_run.stored.model, (raw_run.folder / "export/model.tflite").read_bytes()
    shifted = model.targets[0].model_copy(update={"offset_mmhg": 1.0})
    context = model.context.model_copy(update={"words": (*model.context.words[:-1], 1)})
    sensor = model.sensor.model_copy(update={"detector": model.sensor.detector | {"gain": 1}})
    variants = [
        Pipeline.of(model, tflite),
        Pipeline.of(model, tflite[:-1] + b"\1"),
        Pipeline.of(replace(model, targets=(shifted, *model.targets[1:])), tflite),
        Pipeline.of(replace(model, context=context), tflite),
        Pipeline.of(replace(model, sensor=sensor), tflite),
    ]
    assert len({variant.identity for variant in variants}) == len(variants)


def test_a_chain_of_layers_needs_room_for_only_two_tensors():
    builder = Builder(0, shape=(1, 1, 1, 100))
    for _ in range(6):
        builder.weighted("FULLY_CONNECTED", builder.tensors[-1], (100, 100), (1, 100))
    assert plan_arena(lower(builder.graph()), {}).nbytes < 220
