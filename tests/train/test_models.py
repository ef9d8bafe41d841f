from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
import torch
from torch.nn import functional

from augpitn.core.flags import Flag
from augpitn.core.recipe import ModelName, Recipe
from augpitn.frontend import context
from augpitn.scoring.metrics import rmse
from augpitn.train.examples import Examples, input_rows
from augpitn.train.fitting import fit, standardised
from augpitn.train.label_selection import keep_labels, label_matrix
from augpitn.train.networks import DeepONet, Inception, Rounding, TemporalBlock


def outputs(beats, recipe):
    return fit(beats, recipe, effort=0.05).pressure_mmhg(beats)


@pytest.mark.parametrize("name", get_args(ModelName))
def test_every_model_learns_and_folds_into_an_equal_graph(beats, name):
    fitted = fit(keep_labels(beats, np.arange(0, 180, 4)), Recipe(name), effort=0.1)
    rows = input_rows(beats, fitted.model.context, fitted.model.tuning)
    assert fitted.model.graph(rows)[:, :2] == pytest.approx(fitted.outputs(rows), abs=1e-5)
    assert rmse(fitted.pressure_mmhg(beats), label_matrix(beats)) < 3


@pytest.mark.parametrize("name", ["augpitn-a", "augpitn-b"])
def test_supervision_reaches_the_students_weights(beats, name):
    base, unsupervised, supervised = (
        fit(beats, recipe, effort=0.01).model.graph.nodes[0].weights
        for recipe in (Recipe("pitn-base"), Recipe(name, beta=0), Recipe(name))
    )
    assert np.array_equal(unsupervised, base)
    assert not np.allclose(supervised, base, atol=1e-4)


@pytest.mark.parametrize("name", ["default", "augpitn-a", "augpitn-b"])
@pytest.mark.parametrize("option", [{"teacher": "deeponet"}, {"beta": 0.01}])
def test_the_teacher_and_beta_shape_a_supervised_model(beats, name, option):
    assert not np.allclose(outputs(beats, Recipe(name)), outputs(beats, Recipe(name, **option)))


def test_the_merged_convolution_is_the_mean_of_its_scales():
    torch.manual_seed(0)
    inception, image = Inception(2, 3), torch.randn(4, 2, 3, 5)
    small, large = (functional.conv2d(image, s.weight, s.bias, 1, "same") for s in inception.scales)
    merged = inception(image.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
    assert torch.allclose(merged, (small + large) / 2, atol=1e-6)


def test_the_temporal_block_adds_to_its_input():
    block = TemporalBlock(1, 4, Rounding(0))
    for weights in block.parameters():
        torch.nn.init.constant_(weights, 1.0)
    # On one pixel of 2, each hidden channel is 2 + 1, and their sum is 4 · 3 + 1.
    assert block(torch.full((1, 1, 1, 1), 2.0)).item() == 2 + 13


def test_deeponet_sums_products_of_branch_and_trunk(beats):
    network = DeepONet(context.fit(beats), targets=1, width=2)
    for weights in network.parameters():
        torch.nn.init.constant_(weights, 1.0)
    # Each branch value is 2 · (16 + 1) + 1, and each trunk value 2 · (3 + 1) + 1.
    assert network(torch.ones(1, 3), torch.ones(1, 16)).item() == 2 * 35 * 9 + 1


def test_no_pair_spans_two_trials_or_a_poor_beat(beats):
    some = beats[56:64]
    some = replace(some, flags=np.array([0, 0, 0, 0, 0, Flag.MOTION, 0, 0]))
    examples = Examples.of(some, context.fit(beats), {}, standardised(beats))
    assert (len(examples), examples.pairs.tolist()) == (7, [0, 1, 2, 5])
