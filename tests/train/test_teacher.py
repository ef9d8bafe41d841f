from dataclasses import replace

import numpy as np
import pytest
import torch

from augpitn.scoring.metrics import rmse
from augpitn.train import losses
from augpitn.train.basis import Basis
from augpitn.train.default import prepare
from augpitn.train.evidence import MOST_OBSERVATIONS, Evidence
from augpitn.train.examples import input_rows, input_tensors
from augpitn.train.label_selection import keep_labels
from augpitn.train.teacher import fit_teacher, label_importance, physics_penalty
from augpitn.train.teacher_settings import ALONE, TeacherSettings

from wearers import cuffed, wearer

SETTINGS = TeacherSettings.read(ALONE)


def taught(seen, worn, settings=SETTINGS):
    examples = prepare(seen, None)
    teacher = fit_teacher(examples, {"sbp": Evidence.of(seen, "sbp")}, settings)
    rows = input_rows(worn, examples.context, examples.tuning)
    return teacher(*input_tensors(rows, examples.context))[:, 0].detach().numpy()


def test_the_penalty_is_the_physics_loss_of_any_weights(beats):
    examples = prepare(beats, None)
    basis = Basis(examples, SETTINGS)
    penalty = physics_penalty(basis, examples, replace(SETTINGS, steadiness=torch.tensor(0)))
    weights = torch.randn(len(penalty), 1, generator=torch.Generator().manual_seed(0))
    features = examples.features.requires_grad_()
    loss = losses.physics_loss(
        basis(features, examples.waveform) @ weights, features, examples.pairs
    )
    found = weights.double().T @ penalty @ weights.double()
    assert found.item() == pytest.approx((SETTINGS.physics * loss).item(), rel=1e-3)


def test_a_reading_is_one_observation_and_many_labels_are_averaged():
    beats = wearer(count=1000)
    readings = Evidence.of(cuffed(beats, [50, 150, 250], [120, 170, 100]), "sbp")
    assert np.exp(readings.log_mmhg) == pytest.approx([120, 170, 100])
    assert readings.labels == pytest.approx([1, 1, 1]) and readings.is_cuff.all()
    labels = Evidence.of(beats, "sbp")
    assert (len(labels.labels), labels.labels.sum()) == (MOST_OBSERVATIONS, 1000)


def test_a_reading_is_trusted_no_more_for_labelling_more_beats():
    beats = wearer(size_per_mmhg=0.002, noise=0.001)
    many = cuffed(beats, [50, 100, 150, 200])
    # Only the beat in the middle of each reading keeps its label.
    few = keep_labels(many, np.isin(beats.time_s.round(), [50, 100, 150, 200]))
    sure, unsure = (replace(SETTINGS, cuff_error=torch.tensor(error)) for error in (1e-4, 3.0))
    for seen in (many, few):
        assert Evidence.of(seen, "sbp").labels == pytest.approx([1] * 4)
        assert np.ptp(taught(seen, beats, unsure)) < 0.05 * np.ptp(taught(seen, beats, sure))


def test_the_wearers_evidence_widens_a_kind_of_term_that_was_expected_to_be_small():
    beats = wearer()
    small = {
        name: getattr(SETTINGS, name) / 1e3 for name in ("level_size", "slope_size", "radial_size")
    }
    adapted, fixed = (
        rmse(
            taught(beats[:200], beats, replace(SETTINGS, **small, conviction=conviction))[200:],
            beats.pressure_mmhg["sbp"][200:],
        )
        for conviction in torch.tensor([0.5, 1e9])
    )
    assert adapted < 0.9 * fixed


def test_labels_at_common_pressures_count_for_more():
    labels, power = torch.linspace(-2, 2, 21, dtype=torch.float64), torch.tensor(1.2)
    population = torch.tensor(np.random.default_rng(0).normal(-1, 0.4, 1000))
    importance = label_importance(labels, population, power)
    assert labels[importance.argmax()] == pytest.approx(-1)
    assert importance[-1] < 0.01
    assert label_importance(labels, labels, power).tolist() == pytest.approx([1] * 21)


def test_a_pressure_that_only_scatters_is_predicted_near_its_mean(beats):
    scatter = np.random.default_rng(0).normal(100, 0.5, len(beats))
    assert taught(replace(beats, pressure_mmhg={"sbp": scatter}), beats).std() < 0.4 * scatter.std()
