"""Errors of many subjects, pooled by the two criteria of ISO 81060-2."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from scipy.optimize import brentq

from augpitn.core.schema import Schema
from augpitn.scoring.metrics import AAMI_BIAS_MMHG, AAMI_SD_MMHG, Score

ISO_SUBJECTS = 85
# Criterion 2's table gives the SD at which 85% of subjects' mean errors lie within 10 mmHg.
_TOLERABLE_MMHG, _TOLERABLE_SHARE = 10, 0.85


class Pooled(Schema):
    subjects: int
    pairs: int
    bias_mmhg: float
    sd_mmhg: float
    """Over every pair of a prediction and its reference."""
    criterion_1: bool
    subject_sd_mmhg: float | None
    """Of the subjects' mean errors. It takes two subjects."""
    subject_sd_limit_mmhg: float | None
    """None when the bias is beyond the standard's table."""
    criterion_2: bool


def pool(scores: Sequence[Score]) -> Pooled:
    """From each subject's count, mean and SD, which is all that the pooled ones depend on."""
    counts, biases, sds = np.array([(s.beats, s.bias_mmhg, s.sd_mmhg) for s in scores]).T
    bias = float(np.average(biases, weights=counts))
    squares = ((counts - 1) * sds**2 + counts * (biases - bias) ** 2).sum()
    sd = float(np.sqrt(squares / max(counts.sum() - 1, 1)))
    subject_sd = (
        float(np.sqrt(((biases - bias) ** 2).sum() / (len(scores) - 1)))
        if len(scores) > 1
        else None
    )
    limit = subject_sd_limit(bias)
    return Pooled(
        subjects=len(scores),
        pairs=int(counts.sum()),
        bias_mmhg=bias,
        sd_mmhg=sd,
        criterion_1=abs(bias) <= AAMI_BIAS_MMHG and sd <= AAMI_SD_MMHG,
        subject_sd_mmhg=subject_sd,
        subject_sd_limit_mmhg=limit,
        criterion_2=subject_sd is not None and limit is not None and subject_sd <= limit,
    )


def subject_sd_limit(bias_mmhg: float) -> float | None:
    def surplus(sd: float) -> float:
        errors = NormalDist(bias_mmhg, sd)
        return errors.cdf(_TOLERABLE_MMHG) - errors.cdf(-_TOLERABLE_MMHG) - _TOLERABLE_SHARE

    return float(brentq(surplus, 1, _TOLERABLE_MMHG)) if abs(bias_mmhg) <= AAMI_BIAS_MMHG else None
