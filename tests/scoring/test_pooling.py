import numpy as np
import pytest

from augpitn.scoring import pooling
from augpitn.scoring.accuracy import Standing
from augpitn.scoring.metrics import score
from augpitn.scoring.pooling import subject_sd_limit


def pool(scores, hold_error=30):
    """Each pair is an independent reading."""
    hold = score(np.zeros(5), np.full(5, hold_error))
    blank = dict.fromkeys(Standing.model_fields)
    return pooling.pool(
        [(own, hold, Standing.model_construct(**blank | {"readings": own.beats})) for own in scores]
    )


def test_pooled_figures_are_those_of_all_the_pairs():
    rng = np.random.default_rng(0)
    errors = [rng.normal(bias, 4, count) for bias, count in ((-9, 30), (1, 200), (12, 7))]
    pooled, everything = (
        pool([score(np.full(len(e), 80.0), 80 + e) for e in errors]),
        np.concatenate(errors),
    )
    assert (pooled.bias_mmhg, pooled.sd_mmhg) == pytest.approx(
        (everything.mean(), everything.std(ddof=1))
    )
    between = np.sqrt(sum((e.mean() - everything.mean()) ** 2 for e in errors) / 2)
    assert pooled.subject_sd_mmhg == pytest.approx(between)
    assert (pooled.criterion_1, pooled.criterion_2) == (True, False)


@pytest.mark.parametrize(("bias", "limit"), [(0, 6.95), (1, 6.87), (-3, 6.25), (5, 4.79)])
def test_the_limit_of_criterion_2_is_the_standards_table(bias, limit):
    assert subject_sd_limit(bias) == pytest.approx(limit, abs=0.02)


def test_one_subject_or_a_large_bias_cannot_meet_criterion_2():
    reference = np.linspace(70, 90, 20)
    assert pool([score(reference, reference + 1)]).criterion_2 is False
    assert pool([score(reference, reference + 6)] * 3).criterion_2 is False


@pytest.mark.parametrize(
    ("readings", "hold_error", "met"), [(4, 30, True), (3, 30, None), (4, 1, None)]
)
def test_a_criterion_is_withheld_for_few_readings_or_if_holding_meets_it(readings, hold_error, met):
    reference = np.linspace(70, 90, readings)
    pooled = pool([score(reference, reference + 1)] * 3, hold_error)
    assert (pooled.criterion_1, pooled.criterion_2) == (met, met)
