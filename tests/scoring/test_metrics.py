import json

import numpy as np
import pytest

from augpitn.core.errors import InputError
from augpitn.scoring.metrics import graded, rmse, score


def test_figures_match_a_case_worked_by_hand():
    result = score(np.array([100.0, 110, 120, 130]), np.array([104.0, 112, 120, 128]))
    assert (result.beats, result.bias_mmhg, result.mae_mmhg) == (4, 1, 2)
    assert result.sd_mmhg == pytest.approx((20 / 3) ** 0.5)
    assert result.rmse_mmhg == pytest.approx(6**0.5)
    assert (result.r, result.slope) == pytest.approx((1, 0.8))
    assert (result.bottom_tenth_bias_mmhg, result.top_tenth_bias_mmhg) == (4, -2)
    assert (result.bottom_tenth_rmse_mmhg, result.top_tenth_rmse_mmhg) == (4, 2)
    assert result.limits_of_agreement_mmhg == pytest.approx((-4.0607, 6.0607), abs=1e-4)


@pytest.mark.parametrize(
    ("errors", "aami", "ieee", "bhs"),
    [
        ([5] * 20, True, "A", "A"),
        ([5.5] * 20, False, "B", "D"),
        ([0] * 10 + [-10, 10] * 5, True, "A", "B"),
        ([0] * 8 + [-11, 11] + [-10, 10] * 5, False, "C", "C"),
        ([-8, 8] * 10, False, "D", "D"),
    ],
)
def test_standing_follows_each_standards_thresholds(errors, aami, ieee, bhs):
    reference = np.arange(100.0, 120)
    result = graded(score(reference, reference + errors), hold=score(reference, reference + 30))
    assert (result.within_aami, result.ieee_1708_grade, result.bhs_grade) == (aami, ieee, bhs)


def test_blanks_on_either_side_are_left_out():
    reference, predicted = np.array([1, np.nan, 3, 5]), np.array([4, 9, np.nan, 2])
    assert rmse(reference, predicted) == 3
    assert score(reference, predicted).beats == 2


@pytest.mark.parametrize(("reference", "slope"), [([80.0], None), ([80.0, 90.0], 0)])
def test_a_figure_that_does_not_exist_is_null_in_json(reference, slope):
    result = score(np.array(reference), np.full(len(reference), 85.0))
    stored = json.loads(json.dumps(result.model_dump(), allow_nan=False))
    assert (stored["r"], stored["slope"]) == (None, slope)


def test_nothing_to_score_is_refused():
    with pytest.raises(InputError, match="no beat"):
        score(np.array([np.nan]), np.array([80.0]))
