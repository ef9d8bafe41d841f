from dataclasses import replace

import numpy as np
import pytest
import torch

from augpitn.train import losses
from augpitn.train.default import Settings, fit_context
from augpitn.train.examples import Examples
from augpitn.train.fitting import standardised
from augpitn.train.label_selection import keep_labels
from augpitn.train.readout import label_importance, noise_variance
from augpitn.train.teacher import TeacherSettings, fit_teacher


def examples_of(beats):
    return Examples.of(beats, fit_context(beats, Settings()), standardised(beats))


def test_the_closed_form_is_the_minimum_of_the_physics_informed_loss(beats):
    examples = examples_of(keep_labels(beats, np.arange(0, 180, 6)))
    settings = TeacherSettings(steadiness=0, reweight=False)
    teacher = fit_teacher(examples, settings)

    def steepest_slope(weights):
        weights = weights[:, :1].clone().requires_grad_()
        features = examples.features.double().requires_grad_()
        predicted = teacher.basis(features, examples.waveform) @ weights
        error = losses.mse(predicted, examples.labels[:, :1])
        physics = losses.physics_loss(predicted, features, examples.pairs)
        loss = error * 30 / noise_variance(30, examples.targets[0].scale_mmhg)
        loss = loss + settings.physics * physics + weights.T @ teacher.basis.prior @ weights
        return torch.autograd.grad(loss, weights)[0].abs().max()

    assert steepest_slope(teacher.weights) < 1e-6 * steepest_slope(0 * teacher.weights)


def test_labels_at_common_pressures_count_for_more():
    labels = torch.linspace(-2, 2, 21, dtype=torch.float64)
    population = torch.tensor(np.random.default_rng(0).normal(-1, 0.4, 1000))
    importance = label_importance(labels, population)
    assert labels[importance.argmax()] == pytest.approx(-1)
    assert importance[-1] < 0.01
    assert label_importance(labels, labels).tolist() == pytest.approx([1] * 21)


def test_a_pressure_that_only_scatters_is_predicted_near_its_mean(beats):
    scatter = np.random.default_rng(0).normal(100, 0.5, len(beats))
    examples = examples_of(replace(beats, pressure_mmhg={"sbp": scatter}))
    teacher = fit_teacher(examples, TeacherSettings())
    assert teacher(examples.features, examples.waveform).std() < 0.15
