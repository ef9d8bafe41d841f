"""What a comparison shows: scores beside the baselines, and only the claims that they support."""

from typing import Literal, Self

import numpy as np

from augpitn.core.arrays import Floats
from augpitn.core.schema import Schema
from augpitn.core.trained import HeldOut
from augpitn.scoring.metrics import Score, graded, score
from augpitn.scoring.observations import independent_numbers, per_observation

MODEL, HOLD = "model", "mean"
PREDICTORS = {MODEL: "model", HOLD: "hold the calibration", "ridge": "ridge regression"}

FEWEST_READINGS = 10
"""With fewer independent readings than this, a good figure may be chance."""
CLEARLY_BETTER = 0.9
"""A model is better than holding its calibration if its RMSE is under this share of that one's."""
LEAST_CHANGE_MMHG = 10
_MOST_COMPARED = 1000

Verdict = Literal["better than holding", "no better than holding", "unproven"]


class Changes(Schema):
    """Over every two independent readings that are at least 10 mmHg apart."""

    pairs: int
    right_way: float
    """The share in which the model moved the same way."""
    slope: float
    """Of the model's change against the true one. Holding the calibration has 0."""
    rmse_mmhg: float


class Standing(Schema):
    """How far one pressure's scores can be relied on."""

    verdict: Verdict
    readings: int | None
    """Independent ones: cuff readings, or runs of beat labels as long. A format-1 run has None."""
    range_mmhg: tuple[float, float]
    withheld: str | None
    """Why a grade is not given."""
    coverage: float | None
    """The share of the references that lie in their 90% intervals."""
    half_width_mmhg: float | None
    changes: Changes | None


class Accuracy(Schema):
    method: str
    """What was scored, and by a model fitted to what."""
    scores: dict[str, dict[str, Score]]
    """By target, then by predictor: `model`, `mean`, which holds the calibration, and `ridge`."""
    standing: dict[str, Standing]

    @classmethod
    def of(cls, held_out: HeldOut, targets: list[str]) -> Self:
        """A target that has nothing to score is left out."""
        scores, standing = {}, {}
        for i, target in enumerate(targets):
            if np.isfinite(held_out.reference_mmhg + held_out.predicted_mmhg[MODEL])[:, i].any():
                scores[target], standing[target] = _judge(held_out, i)
        return cls(method=held_out.method, scores=scores, standing=standing)

    @property
    def warnings(self) -> list[str]:
        """A plain sentence for each target whose model has not shown its worth."""
        if not self.scores:
            return ["The model is unproven: it has not been scored on any reading."]
        sentences = []
        for target, standing in self.standing.items():
            scores, name = self.scores[target], target.upper()
            if standing.verdict == "no better than holding":
                sentences.append(f"The {name} model is no better than holding its calibration.")
            elif standing.verdict == "unproven":
                sentences.append(f"The {name} model is unproven: {standing.withheld}.")
            elif "ridge" in scores and scores["ridge"].rmse_mmhg <= scores[MODEL].rmse_mmhg:
                sentences.append(f"The {name} model does not beat ridge regression.")
        return sentences


def _judge(held_out: HeldOut, column: int) -> tuple[dict[str, Score], Standing]:
    rows = np.isfinite(held_out.reference_mmhg + held_out.predicted_mmhg[MODEL])[:, column]
    reference = held_out.reference_mmhg[rows, column]
    predicted = {name: table[rows, column] for name, table in held_out.predicted_mmhg.items()}
    scores = {name: score(reference, mmhg) for name, mmhg in predicted.items()}

    readings, changes, objection = None, None, held_out.objection
    if held_out.time_s is not None and held_out.is_cuff is not None:
        numbers = independent_numbers(held_out.time_s[rows], held_out.is_cuff[rows])
        readings = int(numbers.max()) + 1
        changes = _changes(per_observation(numbers, np.c_[reference, predicted[MODEL]]))
        if readings < FEWEST_READINGS and not objection:
            objection = f"it takes {FEWEST_READINGS} independent readings, and there are {readings}"

    verdict: Verdict = "unproven" if objection else "better than holding"
    if scores[MODEL].rmse_mmhg >= CLEARLY_BETTER * scores[HOLD].rmse_mmhg:
        verdict = "no better than holding"
    if not objection:
        scores[MODEL] = graded(scores[MODEL], scores[HOLD])
        if not scores[MODEL].is_graded:
            objection = "holding the calibration would earn it too"

    coverage = half_width = None
    if held_out.interval_mmhg is not None:
        low, high = held_out.interval_mmhg[:, rows, column]
        coverage = float(np.mean((low <= reference) & (reference <= high)))
        half_width = float(np.mean(high - low) / 2)
    return scores, Standing(
        verdict=verdict,
        readings=readings,
        range_mmhg=(reference.min(), reference.max()),
        withheld=objection or None,
        coverage=coverage,
        half_width_mmhg=half_width,
        changes=changes,
    )


def _changes(readings: Floats) -> Changes | None:
    """From rows of a reference and its prediction."""
    readings = readings[:: len(readings) // _MOST_COMPARED + 1]
    true, shown = (column[:, None] - column for column in readings.T)
    rises = true >= LEAST_CHANGE_MMHG
    if not rises.any():
        return None
    true, shown = true[rises], shown[rises]
    return Changes(
        pairs=len(true),
        right_way=np.mean(shown > 0),
        slope=true @ shown / (true @ true),
        rmse_mmhg=np.sqrt(np.mean((shown - true) ** 2)),
    )
