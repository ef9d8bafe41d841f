"""Agreement between predicted and reference pressures, as the field reports it."""

from typing import Literal

import numpy as np

from augpitn.core.arrays import Floats
from augpitn.core.errors import InputError
from augpitn.core.schema import Schema

Grade = Literal["A", "B", "C", "D"]

CAVEAT = "The standards ask for many subjects: one person's beats are no validation study."

AAMI_BIAS_MMHG = 5
AAMI_SD_MMHG = 8
IEEE_1708_MAE_MMHG: dict[Grade, float] = {"A": 5, "B": 6, "C": 7}
BHS_ERRORS_MMHG = (5, 10, 15)
BHS_PERCENT_WITHIN: dict[Grade, tuple[int, int, int]] = {
    "A": (60, 85, 95),
    "B": (50, 75, 90),
    "C": (40, 65, 85),
}


class Score(Schema):
    """An error is prediction minus reference. A figure that the beats cannot give is None."""

    beats: int
    """The pairs that were scored. A cuff reading is one, however many beats it labels."""
    bias_mmhg: float
    sd_mmhg: float
    mae_mmhg: float
    rmse_mmhg: float
    r: float | None
    slope: float | None
    """Of prediction against reference. Below 1, extremes are pulled towards the mean."""
    bottom_tenth_bias_mmhg: float
    bottom_tenth_rmse_mmhg: float
    top_tenth_bias_mmhg: float
    top_tenth_rmse_mmhg: float
    limits_of_agreement_mmhg: tuple[float, float]
    """Bland–Altman: the bias ± 1.96 SD."""
    percent_within_5_10_15_mmhg: tuple[float, ...]
    within_aami: bool | None = None
    """Criterion 1 of AAMI/ISO 81060-2. This and the grades are None unless `graded` gives them."""
    ieee_1708_grade: Grade | None = None
    bhs_grade: Grade | None = None

    @property
    def is_graded(self) -> bool:
        return None not in (self.within_aami, self.ieee_1708_grade, self.bhs_grade)


def rmse(a: Floats, b: Floats) -> float:
    """The root mean square difference, wherever both have a value."""
    return float(np.sqrt(np.nanmean(np.square(np.subtract(a, b, dtype=np.float64)))))


def score(reference_mmhg: Floats, predicted_mmhg: Floats) -> Score:
    """Score one target on the beats that have both a reference and a prediction."""
    both = np.isfinite(reference_mmhg) & np.isfinite(predicted_mmhg)
    if not both.any():
        raise InputError("no beat has both a reference pressure and a prediction")
    reference, predicted = (x[both].astype(np.float64) for x in (reference_mmhg, predicted_mmhg))
    error = predicted - reference
    bias, mae = float(error.mean()), float(np.abs(error).mean())
    sd = float(error.std(ddof=min(len(error) - 1, 1)))
    bottom = reference <= np.quantile(reference, 0.1)
    top = reference >= np.quantile(reference, 0.9)
    within = tuple(100 * float(np.mean(np.abs(error) <= limit)) for limit in BHS_ERRORS_MMHG)
    varies = np.ptp(reference) > 0
    return Score(
        beats=len(error),
        bias_mmhg=bias,
        sd_mmhg=sd,
        mae_mmhg=mae,
        rmse_mmhg=rmse(predicted, reference),
        r=np.corrcoef(reference, predicted)[0, 1] if varies and np.ptp(predicted) else None,
        slope=np.cov(reference, predicted)[0, 1] / reference.var(ddof=1) if varies else None,
        bottom_tenth_bias_mmhg=error[bottom].mean(),
        bottom_tenth_rmse_mmhg=rmse(predicted[bottom], reference[bottom]),
        top_tenth_bias_mmhg=error[top].mean(),
        top_tenth_rmse_mmhg=rmse(predicted[top], reference[top]),
        limits_of_agreement_mmhg=(bias - 1.96 * sd, bias + 1.96 * sd),
        percent_within_5_10_15_mmhg=within,
    )


def graded(own: Score, hold: Score) -> Score:
    """With the standards' grades, but for any pass that holding the calibration earns as well."""
    aami, ieee, bhs = _grades(own)
    hold_aami, hold_ieee, hold_bhs = _grades(hold)
    return own.model_copy(
        update={
            "within_aami": None if aami and hold_aami else aami,
            "ieee_1708_grade": None if hold_ieee <= ieee < "D" else ieee,
            "bhs_grade": None if hold_bhs <= bhs < "D" else bhs,
        }
    )


def grade_text(grade: Grade | bool | None) -> str:
    if isinstance(grade, bool):
        return "within" if grade else "outside"
    return grade or "withheld"


def within_aami(bias_mmhg: float, sd_mmhg: float) -> bool:
    return abs(bias_mmhg) <= AAMI_BIAS_MMHG and sd_mmhg <= AAMI_SD_MMHG


def _grades(found: Score) -> tuple[bool, Grade, Grade]:
    within = np.array(found.percent_within_5_10_15_mmhg)
    return (
        within_aami(found.bias_mmhg, found.sd_mmhg),
        _best({grade: found.mae_mmhg <= most for grade, most in IEEE_1708_MAE_MMHG.items()}),
        _best({grade: all(within >= least) for grade, least in BHS_PERCENT_WITHIN.items()}),
    )


def _best(earned: dict[Grade, bool]) -> Grade:
    return next((grade for grade in earned if earned[grade]), "D")
