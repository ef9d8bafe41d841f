import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from augpitn.core.errors import InputError
from augpitn.core.prior import open_prior, save_prior
from augpitn.core.recipe import Recipe
from augpitn.frontend.estimator import estimate
from augpitn.frontend.estimator_fit import term_centre
from augpitn.scoring.metrics import rmse
from augpitn.train.default import prepare
from augpitn.train.fitting import fit
from augpitn.train.label_selection import trainable
from augpitn.train.study import Study, summarise

from wearers import cuffed, wearer, with_gain

STORED = Path(__file__).with_name("prior_format_1.json")


def prior_of(people):
    return Study.of(enumerate(map(summarise, people))).prior()


@pytest.fixture(scope="module")
def people():
    return [wearer(seed, sbp=100 + 8 * seed) for seed in range(1, 7)]


@pytest.fixture(scope="module")
def prior(people):
    return prior_of(people)


@pytest.mark.parametrize("stored", [False, True], ids=["new", "format 1"])
def test_with_a_prior_one_reading_is_enough_to_follow_pressure(prior, stored):
    beats, prior = wearer(20, sbp=135), open_prior(STORED) if stored else prior
    seen = trainable(cuffed(beats[:200], [60]), (), prior)
    found = estimate(beats, fit(seen, Recipe(), prior, effort=0.25).model)
    truth = beats.pressure_mmhg["sbp"][200:]
    assert rmse(found.mmhg()[200:, 0], truth) < 0.4 * truth.std()
    assert (
        (found.mmhg("low")[200:, 0] < truth) & (truth < found.mmhg("high")[200:, 0])
    ).mean() > 0.8


def test_a_prior_needs_no_common_gain_or_level(people, prior):
    others = [
        replace(
            with_gain(beats, 10.0**n),
            pressure_mmhg={"sbp": beats.pressure_mmhg["sbp"] * (1 + n / 9)},
        )
        for n, beats in enumerate(people)
    ]
    ours, theirs = (np.array(each.targets["sbp"].weights) for each in (prior, prior_of(others)))
    assert np.abs(ours - theirs).max() < 0.02 * np.abs(ours).max()


def test_a_study_of_random_pressures_is_known_to_explain_nothing(people, prior):
    rng = np.random.default_rng(0)
    random = [replace(beats, pressure_mmhg={"sbp": rng.normal(120, 9, 400)}) for beats in people]
    useless, useful = prior_of(random).targets["sbp"], prior.targets["sbp"]
    assert useless.residual_sd >= 0.99 * useless.change_sd
    assert useful.residual_sd < 0.3 * useful.change_sd


def test_a_group_that_is_left_out_leaves_no_trace(people):
    study = Study.of(enumerate(map(summarise, people)))
    assert study.prior(without=5) == prior_of(people[:5]) != study.prior()


def test_a_pulse_of_another_kind_does_not_resemble_the_study(prior):
    alike = wearer(30)
    inverted = replace(alike, values=alike.values * np.r_[1, 1, 1, [-1] * 32])
    assert prior.resembles(term_centre(prepare(with_gain(alike, 100), prior).tuning))
    assert not prior.resembles(term_centre(prepare(inverted, prior).tuning))


def test_too_few_people_or_readings_are_refused(people):
    with pytest.raises(InputError, match=r"needs 3 people .* there are 2"):
        prior_of(people[:2])
    with pytest.raises(InputError, match="no change of pressure"):
        summarise(cuffed(people[0], [60]))


def test_a_prior_opens_as_it_was_saved_and_replaces_only_a_prior(prior, tmp_path):
    for _ in range(2):
        save_prior(prior, tmp_path / "prior")
    assert open_prior(tmp_path / "prior") == prior
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(InputError, match="exists and is no prior"):
        save_prior(prior, tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda fields: json.dumps(fields)[:500], "cut short"),
        (lambda fields: "[1, 2]", "is not a prior"),
        (lambda fields: json.dumps(fields | {"augpitn_prior_format": 2}), "newer .* upgrade"),
        (lambda fields: json.dumps(fields | {"people": 7}), "has changed"),
        (lambda fields: json.dumps(fields | {"shape": [1]}), r"damaged \(shape"),
    ],
)
def test_a_damaged_or_newer_prior_is_refused(tmp_path, spoil, message):
    (tmp_path / "prior").write_text(spoil(json.loads(STORED.read_text())))
    with pytest.raises(InputError, match=message):
        open_prior(tmp_path / "prior")
