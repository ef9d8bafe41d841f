from dataclasses import replace

import numpy as np
import pytest
import torch

from augpitn.core.errors import InputError
from augpitn.core.flags import Flag
from augpitn.core.recipe import Recipe
from augpitn.scoring.metrics import rmse
from augpitn.train import train
from augpitn.train.cross_validation import assign_folds, without
from augpitn.train.examples import input_rows
from augpitn.train.label_selection import keep_labels
from augpitn.train.loop import Schedule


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
    assert np.array_equal(trained.golden_inputs, input_rows(beats, model.context))
    assert model.graph(trained.golden_inputs) == pytest.approx(trained.golden_outputs, abs=1e-5)
    assert dict(steps) == {"Training": 1, "Cross-validating": 1}


def test_a_seed_fixes_every_bit_and_the_callers_state_is_untouched(beats):
    torch.manual_seed(5)
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    first = weights(train(beats, Recipe(seed=1)))
    assert torch.equal(torch.get_rng_state(), state) and torch.get_num_threads() == threads
    torch.manual_seed(6)
    assert weights(train(beats, Recipe(seed=1))) == first != weights(train(beats, Recipe(seed=2)))


@pytest.mark.parametrize("labels", ["all", "one-per-mmhg"])
def test_scrambling_a_folds_labels_leaves_its_predictions_unchanged(beats, labels):
    sbp, fold = beats.pressure_mmhg["sbp"], beats.trial == 1
    scrambled = np.where(fold, np.random.default_rng(0).uniform(50, 250, len(sbp)), sbp)
    honest, spoiled = (
        train(with_sbp(beats, y), Recipe(labels=labels)).held_out.predicted_mmhg
        for y in (sbp, scrambled)
    )
    for name in honest:
        assert np.array_equal(honest[name][fold], spoiled[name][fold])
        assert not np.allclose(honest[name][~fold], spoiled[name][~fold])


def test_poor_beats_shape_nothing_and_are_not_scored(beats):
    poor = np.arange(len(beats)) % 9 == 4
    flagged = replace(beats, flags=poor * int(Flag.MOTION))
    spoiled = with_sbp(flagged, np.where(poor, 300, beats.pressure_mmhg["sbp"]))
    spoiled = replace(spoiled, values=beats.values * np.where(poor, 50, 1)[:, None])
    first, second = (train(each, Recipe(targets=("sbp",))) for each in (flagged, spoiled))
    assert weights(first) == weights(second)
    assert np.array_equal(np.isnan(second.held_out.reference_mmhg[:, 0]), poor)


@pytest.mark.parametrize("name", ["default", "pitn-full"])
def test_targets_may_have_a_few_labels_each_at_different_times(beats, name):
    sbp = keep_labels(beats, np.arange(0, 50, 10)).pressure_mmhg["sbp"]
    dbp = keep_labels(beats, np.arange(130, 180, 10)).pressure_mmhg["dbp"]
    held = train(replace(beats, pressure_mmhg={"sbp": sbp, "dbp": dbp}), Recipe(name)).held_out
    assert "blocks of time" in held.method
    assert all(np.isfinite(predicted).all() for predicted in held.predicted_mmhg.values())


def test_beats_with_no_neighbours_and_a_constant_feature_still_train(beats):
    values = beats.values.copy()
    values[:, 1] = 0
    held = train(replace(beats, trial=np.arange(len(beats)), values=values), Recipe()).held_out
    assert rmse(held.predicted_mmhg["model"], held.reference_mmhg) < 4


def test_folds_are_whole_trials_or_else_even_blocks_of_time(beats):
    assert np.array_equal(assign_folds(beats)[0], beats.trial)
    assert np.array_equal(assign_folds(beats[:60])[0], np.arange(60) // 12)


def test_a_held_out_block_ends_the_trial_around_it(beats):
    rest = without(beats[:6], np.array([0, 0, 1, 1, 0, 0], bool))
    assert rest.starts_trial.tolist() == [True, False, True, False]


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
