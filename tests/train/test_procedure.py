from dataclasses import replace

import numpy as np
import pytest
import torch

from augpitn.core.errors import InputError
from augpitn.core.flags import Flag
from augpitn.core.recipe import Recipe
from augpitn.core.student import untrained_student
from augpitn.frontend.estimator import estimate
from augpitn.scoring.accuracy import Accuracy
from augpitn.scoring.metrics import rmse
from augpitn.train.examples import input_rows
from augpitn.train.label_selection import keep_labels
from augpitn.train.loop import Schedule
from augpitn.train.procedure import train

from wearers import cuffed, wearer


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    """A few steps show everything here, except the accuracy of the full recipe."""
    monkeypatch.setattr(Schedule, "scaled", lambda self, effort: replace(self, steps=30))


def weights(trained):
    nodes = trained.model.graph.nodes
    return b"".join(node.weights.tobytes() for node in nodes if node.weights is not None)


def with_sbp(beats, sbp):
    return replace(beats, pressure_mmhg={"sbp": sbp})


def test_training_beats_the_mean_and_leaves_golden_rows_that_the_graph_repeats(beats):
    steps = []
    trained = train(beats, Recipe(), lambda step, done: steps.append((step, done)))
    held, model = trained.held_out, trained.model
    errors = {name: rmse(p, held.reference_mmhg) for name, p in held.predicted_mmhg.items()}
    assert max(errors["model"], errors["ridge"]) < errors["mean"] / 2
    assert [target.name for target in model.targets] == ["sbp", "dbp"]
    assert np.array_equal(trained.golden_inputs, input_rows(beats, model.context, model.tuning))
    assert model.graph(trained.golden_inputs)[:, :2] == pytest.approx(
        trained.golden_outputs, abs=1e-5
    )
    assert dict(steps) == {"Training": 1, "Scoring": 1}


def test_a_seed_fixes_every_bit_and_the_callers_state_is_untouched(beats):
    torch.manual_seed(5)
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    first = weights(train(beats, Recipe(seed=1)))
    assert torch.equal(torch.get_rng_state(), state) and torch.get_num_threads() == threads
    torch.manual_seed(6)
    assert weights(train(beats, Recipe(seed=1))) == first != weights(train(beats, Recipe(seed=2)))


def test_poor_beats_shape_nothing_and_are_not_scored(beats):
    poor = np.arange(len(beats)) % 9 == 4
    flagged = replace(beats, flags=poor * int(Flag.MOTION))
    spoiled = with_sbp(flagged, np.where(poor, 300, beats.pressure_mmhg["sbp"]))
    spoiled = replace(spoiled, values=beats.values * np.where(poor, 50, 1)[:, None])
    first, second = (train(each, Recipe(targets=("sbp",))) for each in (flagged, spoiled))
    assert weights(first) == weights(second)
    assert np.array_equal(
        second.held_out.reference_mmhg[:, 0], beats.pressure_mmhg["sbp"][~poor][80:]
    )


@pytest.mark.parametrize("name", ["default", "pitn-full"])
def test_targets_may_have_a_few_labels_each_at_different_times(beats, name):
    sbp = keep_labels(beats, np.arange(0, 50, 10)).pressure_mmhg["sbp"]
    dbp = keep_labels(beats, np.arange(130, 180, 10)).pressure_mmhg["dbp"]
    trained = train(replace(beats, pressure_mmhg={"sbp": sbp, "dbp": dbp}), Recipe(name))
    assert np.isfinite(estimate(beats, trained.model).mmhg()).all()
    # Neither has labels on both sides of the cut, so neither can be scored.
    assert not Accuracy.of(trained.held_out, trained.model.names).scores


def test_whole_readings_are_scored_after_those_that_are_fitted():
    held = train(
        cuffed(wearer(), [50, 100, 150, 200, 250], [120, 170, 100, 130, 140]), Recipe()
    ).held_out
    assert held.reference_mmhg.tolist() == [[130], [140]]
    assert held.predicted_mmhg["mean"].tolist() == [[130], [130]]
    assert held.time_s == pytest.approx([200, 250], abs=0.5)


def test_the_default_network_has_one_shape_whatever_the_beats_and_targets(beats):
    graphs = [train(each, Recipe(targets=("dbp",))).model.graph for each in (beats, wearer())]
    assert graphs[0].shapes == graphs[1].shapes == untrained_student().shapes


def test_beats_with_no_neighbours_and_a_constant_feature_still_train(beats):
    values = beats.values.copy()
    values[:, 1] = 0
    held = train(replace(beats, trial=np.arange(len(beats)), values=values), Recipe()).held_out
    assert rmse(held.predicted_mmhg["model"], held.reference_mmhg) < 4


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda b: replace(b, pressure_mmhg={}), "no labels"),
        (lambda b: keep_labels(b, np.arange(0)), "no labels"),
        (lambda b: keep_labels(b, np.arange(4)), "only 4 clean beats have sbp"),
        (lambda b: b[:10], "only 10 of 10 beats"),
        (lambda b: replace(b, flags=b.flags | int(Flag.NOISY)), "only 0 of 180 beats"),
        (lambda b: replace(b, values=np.ones_like(b.values)), "signal is constant"),
        (lambda b: with_sbp(b, np.full(len(b), 120.0)), "every sbp label is 120"),
    ],
)
def test_beats_that_cannot_teach_are_refused(beats, spoil, message):
    with pytest.raises(InputError, match=message):
        train(spoil(beats), Recipe())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"targets": ("map",)}, "no map labels"),
        ({"model": "pitn-base", "beta": 0.5}, "--beta would do nothing"),
        ({"model": "deeponet", "teacher": "deeponet"}, "--teacher would do nothing"),
        ({"beta": float("nan")}, "--beta is nan"),
        ({"model": "lstm"}, "--model is 'lstm'"),
    ],
)
def test_options_that_cannot_apply_are_refused(beats, options, message):
    with pytest.raises(InputError, match=message):
        train(beats, Recipe(**options))
