"""Which claims a comparison supports."""

from dataclasses import replace

import numpy as np
import pytest

from augpitn.scoring.accuracy import Accuracy
from augpitn.scoring.comparison import compare

from wearers import cuffed, wearer


def accuracy(beats, model, hold=120):
    tables = {"model": np.c_[model + 0.0 * beats.time_s], "mean": np.c_[hold + 0.0 * beats.time_s]}
    only = replace(beats, pressure_mmhg={"sbp": beats.pressure_mmhg["sbp"]})
    held_out = compare("", only, tables, (tables["model"] - 5, tables["model"] + 5))
    found = Accuracy.of(held_out, ["sbp"])
    return found.scores["sbp"]["model"], found.standing["sbp"], found.warnings


def grades(score):
    return score.within_aami, score.ieee_1708_grade, score.bhs_grade


def test_a_reading_counts_once_and_a_few_earn_no_grade():
    beats = cuffed(wearer(), [50, 150, 250], [120, 170, 100])
    score, standing, (warning,) = accuracy(beats, np.nan_to_num(beats.pressure_mmhg["sbp"]) + 1)
    assert (score.beats, standing.readings, standing.range_mmhg) == (3, 3, (100, 170))
    assert (grades(score), standing.verdict) == ((None, None, None), "unproven")
    assert "there are 3" in warning


def test_beat_labels_are_independent_only_a_cuffs_time_apart():
    beats = wearer(count=200)
    score, standing, _ = accuracy(beats, beats.pressure_mmhg["sbp"])
    assert (score.beats, standing.readings, score.within_aami) == (200, 8, None)


def test_a_model_that_follows_a_moving_pressure_is_graded():
    beats = wearer(swing=25)
    score, standing, warnings = accuracy(beats, 120 + 0.9 * (beats.pressure_mmhg["sbp"] - 120))
    assert (grades(score), standing.verdict) == ((True, "A", "A"), "better than holding")
    assert (standing.withheld, warnings, standing.coverage) == (None, [], 1)
    assert (standing.changes.right_way, standing.changes.slope) == pytest.approx((1, 0.9))


def test_a_grade_that_holding_the_calibration_earns_too_is_withheld():
    beats = wearer(swing=2)
    score, standing, _ = accuracy(beats, beats.pressure_mmhg["sbp"])
    assert grades(score) == (None, None, None)
    assert (standing.withheld, standing.changes) == (
        "holding the calibration would earn it too",
        None,
    )


def test_a_constant_model_is_named_no_better_than_holding_and_keeps_its_failing_grades():
    beats = wearer(swing=25)
    score, standing, (warning,) = accuracy(beats, 120.1)
    assert (grades(score), standing.verdict) == ((False, "D", "D"), "no better than holding")
    assert "no better than holding its calibration" in warning
    assert standing.coverage == np.mean(np.abs(beats.pressure_mmhg["sbp"] - 120.1) <= 5)
    assert (standing.changes.right_way, standing.changes.slope) == pytest.approx((0, 0), abs=1e-9)


def test_a_model_that_ridge_regression_beats_is_named_so():
    beats = wearer(swing=25)
    truth = np.column_stack(list(beats.pressure_mmhg.values()))
    tables = {"model": truth + 2, "mean": truth + 20, "ridge": truth + np.array([1, 3])}
    found = Accuracy.of(compare("", beats, tables, (truth, truth)), ["sbp", "dbp"])
    assert found.warnings == ["The SBP model does not beat ridge regression."]
