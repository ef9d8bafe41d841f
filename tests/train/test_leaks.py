"""No held-out label or signal touches a fit. Each check is shown to fail once a leak is put in."""

from dataclasses import replace

import numpy as np
import pytest

from augpitn.core.recipe import Recipe
from augpitn.train import later, reproduce
from augpitn.train.label_selection import published_rows
from augpitn.train.loop import Schedule, untimed

from wearers import cuffed, wearer

BEATS = wearer(count=180)
IS_LATER = np.arange(180) >= 90


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr(Schedule, "scaled", lambda self, effort: replace(self, steps=3))


def scrambled(beats, rows):
    noise = np.random.default_rng(0).uniform(50, 250, len(beats))
    if beats.reading is not None:
        noise = np.where(beats.reading < 0, np.nan, noise[beats.reading])
    return replace(beats, pressure_mmhg={"sbp": np.where(rows, noise, beats.pressure_mmhg["sbp"])})


def later_predictions(beats, recipe, leak, monkeypatch):
    """With `leak`, every fit is given the whole recording."""
    with monkeypatch.context() as patch:
        if leak:
            patch.setattr(later, "select_labels", lambda *_: beats)
        return later.score_later(beats, recipe, None, untimed).predicted_mmhg


@pytest.mark.parametrize("leak", [False, True])
@pytest.mark.parametrize(
    ("beats", "recipe"),
    [
        (BEATS, Recipe()),
        (BEATS, Recipe(labels="one-per-mmhg")),
        (BEATS, Recipe("pitn-full")),
        (cuffed(BEATS, [15, 50, 90, 125]), Recipe()),
    ],
    ids=["all", "one-per-mmhg", "pitn-full", "cuff"],
)
def test_later_labels_change_no_prediction(beats, recipe, leak, monkeypatch):
    honest, spoiled = (
        later_predictions(scrambled(beats, rows), recipe, leak, monkeypatch)
        for rows in (False, IS_LATER)
    )
    assert [np.array_equal(honest[name], spoiled[name]) for name in honest] == [not leak] * 3


@pytest.mark.parametrize("leak", [False, True])
def test_later_signal_changes_no_prediction_before_it(leak, monkeypatch):
    beats = scrambled(BEATS, False)
    louder = replace(beats, values=beats.values * np.where(np.arange(180) >= 170, 3, 1)[:, None])
    honest, spoiled = (later_predictions(b, Recipe(), leak, monkeypatch) for b in (beats, louder))
    assert np.array_equal(honest["model"][:80], spoiled["model"][:80]) != leak


@pytest.mark.parametrize("leak", [False, True])
def test_the_papers_test_labels_change_no_prediction(leak, tmp_path, monkeypatch):
    # The authors' rule picks the training beats by their labels, so it is held to its first choice.
    taught, runs = published_rows(BEATS, "sbp"), []
    monkeypatch.setattr(reproduce, "published_rows", lambda *_: taught)
    row = reproduce._row
    monkeypatch.setattr(reproduce, "_row", lambda *given: runs.append(given[2]) or row(*given))
    if leak:
        monkeypatch.setattr(reproduce, "keep_labels", lambda beats, rows: beats)
    for rows in (False, ~np.isin(np.arange(180), taught)):
        reproduce.reproduce(scrambled(BEATS, rows), tmp_path, quick=True)
    honest, spoiled = np.split(np.array(runs), 2)
    assert {np.array_equal(*pair) for pair in zip(honest, spoiled, strict=True)} == {not leak}
