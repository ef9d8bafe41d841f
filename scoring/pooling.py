"""Errors of many subjects, pooled by the two criteria of ISO 81060-2."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from scipy.optimize import brentq

from augpitn.core.schema import Schema
from augpitn.scoring.accuracy import FEWEST_READINGS, Standing
from augpitn.scoring.metrics import AAMI_BIAS_MMHG, Score, within_aami

POOLING_CAVEAT = (
    "The criteria are those of ISO 81060-2, which is for cuffs, and also asks for 85 subjects and "
    "its own protocol. One is withheld if the readings are few, or if holding the calibration "
    "meets it too."
)
# Criterion 2's table gives the SD at which 85% of subjects' mean errors lie within 10 mmHg.
_TOLERABLE_MMHG, _TOLERABLE_SHARE = 10, 0.85


class Pooled(Schema):
    """A criterion is None if the readings are too few, or if holding the calibration meets it."""

    subjects: int
    pairs: int
    """Of a prediction and its reference. A cuff reading is one."""
    readings: int
    """Independent ones."""
    rmse_mmhg: float
    hold_rmse_mmhg: float
    """Both are means over the subjects."""
    coverage: float
    bias_mmhg: float
    sd_mmhg: float
    """Over every pair."""
    criterion_1: bool | None
    subject_sd_mmhg: float | None
    """Of the subjects' mean errors. It takes two subjects."""
    subject_sd_limit_mmhg: float | None
    """None when the bias is beyond the standard's table."""
    criterion_2: bool | None


def pool(subjects: Sequence[tuple[Score, Score, Standing]]) -> Pooled:
    """From each subject's score, that of holding the calibration, and standing."""
    scores, holds, standings = zip(*subjects, strict=True)
    bias, sd, subject_sd = _spread(scores)
    readings = sum(standing.readings or 0 for standing in standings)
    first, second = (
        None if readings < FEWEST_READINGS or (own and held) else own
        for own, held in zip(_criteria(scores), _criteria(holds), strict=True)
    )
    return Pooled(
        subjects=len(scores),
        pairs=sum(each.beats for each in scores),
        readings=readings,
        rmse_mmhg=np.mean([each.rmse_mmhg for each in scores]),
        hold_rmse_mmhg=np.mean([each.rmse_mmhg for each in holds]),
        coverage=np.average(
            [standing.coverage or 0 for standing in standings], weights=[s.beats for s in scores]
        ),
        bias_mmhg=bias,
        sd_mmhg=sd,
        criterion_1=first,
        subject_sd_mmhg=subject_sd,
        subject_sd_limit_mmhg=subject_sd_limit(bias),
        criterion_2=second,
    )


def _spread(scores: Sequence[Score]) -> tuple[float, float, float | None]:
    """The bias, the SD, and the SD of the subjects, from each one's count, mean and SD."""
    counts, biases, sds = np.array([(s.beats, s.bias_mmhg, s.sd_mmhg) for s in scores]).T
    bias = float(np.average(biases, weights=counts))
    squares = ((counts - 1) * sds**2 + counts * (biases - bias) ** 2).sum()
    sd = float(np.sqrt(squares / max(counts.sum() - 1, 1)))
    if len(scores) == 1:
        return bias, sd, None
    return bias, sd, float(np.sqrt(((biases - bias) ** 2).sum() / (len(scores) - 1)))


def _criteria(scores: Sequence[Score]) -> tuple[bool, bool]:
    bias, sd, subject_sd = _spread(scores)
    limit = subject_sd_limit(bias)
    return within_aami(bias, sd), subject_sd is not None and subject_sd <= (limit or -1)


def subject_sd_limit(bias_mmhg: float) -> float | None:
    def surplus(sd: float) -> float:
        errors = NormalDist(bias_mmhg, sd)
        return errors.cdf(_TOLERABLE_MMHG) - errors.cdf(-_TOLERABLE_MMHG) - _TOLERABLE_SHARE

    return float(brentq(surplus, 1, _TOLERABLE_MMHG)) if abs(bias_mmhg) <= AAMI_BIAS_MMHG else None
