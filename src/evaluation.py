"""Scoring a stored model on a later recording, and gating on the result."""

from dataclasses import dataclass, replace
from math import isfinite
from pathlib import Path

import numpy as np
import pandas as pd

from augpitn.core.arrays import Floats
from augpitn.core.beats import Beats
from augpitn.core.checks import Check
from augpitn.core.cuff import CuffReadings
from augpitn.core.errors import InputError
from augpitn.core.model import Model
from augpitn.prediction import Engine, predict
from augpitn.runs.store import StoredRun
from augpitn.scoring.accuracy import HOLD, MODEL, Accuracy
from augpitn.scoring.comparison import compare
from augpitn.scoring.observations import CUFF_S, by_cuff
from augpitn.source import Source


@dataclass(frozen=True)
class Limits:
    """What `evaluate` requires of every pressure that it scores."""

    max_mae_mmhg: float | None = None
    min_coverage: float | None = None
    """A share, such as 0.85."""
    better_than_holding: bool = False

    def __post_init__(self) -> None:
        for option, value, most in (
            ("--max-mae", self.max_mae_mmhg, np.inf),
            ("--min-coverage", self.min_coverage, 1),
        ):
            if value is not None and not (isfinite(value) and 0 <= value <= most):
                raise InputError(f"{option} is {value:g}: give a number from 0 to {most:g}")


class Evaluation(Accuracy):
    passed: bool
    engine: Engine
    beats: int
    answered_beats: int
    """Those with a pressure. The rest are of poor signal."""
    unflagged_beats: int
    calibrations: int
    notes: tuple[str, ...]
    checks: tuple[Check, ...]


def evaluate(
    run: StoredRun, source: Source, engine: Engine, calibrate: Path | None, limits: Limits
) -> Evaluation:
    model, prediction = run.model, predict(run, source, engine, calibrate, labelled=True)
    prediction.recording.require_pulse()
    beats, estimates, readings = (
        prediction.recording.beats,
        prediction.estimates,
        prediction.readings,
    )
    blank = np.full(len(beats), np.nan)
    is_spent = _spent(beats, readings)
    labels = {n: np.where(is_spent, blank, beats.pressure_mmhg.get(n, blank)) for n in model.names}

    method = f"The {engine} model was run over {prediction.recording.name}"
    if readings:
        method += f", and handed {len(readings.time_s)} cuff readings, which are not scored"
    # A file may be scored again with new readings, but not with those that the model was given.
    trained_on = {digest for _, digest in run.origin.files}
    labelling = Source(source.references) if source.references else source
    is_seen = any(digest in trained_on for _, digest in labelling.digests())
    held_out = compare(
        f"{method}.",
        replace(beats, pressure_mmhg=labels),
        {MODEL: estimates.mmhg(), HOLD: _held(model, beats, readings)},
        (estimates.mmhg("low"), estimates.mmhg("high")),
        "the model was trained on these very pressures" if is_seen else "",
    )
    accuracy = Accuracy.of(held_out, model.names)
    if not accuracy.scores:
        also = " but those that it was calibrated with" if is_spent.any() else ""
        raise InputError(
            f"{prediction.recording.name} has no {' or '.join(model.names)} on a clean beat to "
            f"score the model against{also}: pass --reference FILE"
        )
    checks = tuple(check for name in accuracy.scores for check in _checks(accuracy, name, limits))
    return Evaluation(
        **dict(accuracy),
        passed=all(check.passed for check in checks),
        engine=engine,
        beats=len(beats),
        answered_beats=int(beats.usable.sum()),
        unflagged_beats=int(np.count_nonzero(estimates.flags == 0)),
        calibrations=len(readings.time_s) if readings else 0,
        notes=prediction.notes,
        checks=checks,
    )


def _spent(beats: Beats, readings: CuffReadings | None) -> np.ndarray:
    """The beats whose labels the model was as good as given: those that a reading measured."""
    spent = np.zeros(len(beats), bool)
    if readings is None or beats.time_s is None:
        return spent
    for time_s in readings.time_s:
        spent |= np.abs(beats.time_s - time_s) <= CUFF_S / 2
    if beats.reading is not None:
        spent |= np.isin(beats.reading, beats.reading[spent & by_cuff(beats)])
    return spent


def _held(model: Model, beats: Beats, readings: CuffReadings | None) -> Floats:
    """For each beat, the last reading, or before any the mean of the training labels."""
    trained = np.array([[target.offset_mmhg for target in model.targets]])
    if readings is None or beats.time_s is None:
        return trained.repeat(len(beats), axis=0)
    shown = pd.DataFrame(np.r_[trained, readings.pressure_mmhg[:, model.slots]]).ffill()
    return shown.to_numpy()[np.searchsorted(readings.time_s, beats.time_s, "right")]


def _checks(accuracy: Accuracy, target: str, limits: Limits) -> list[Check]:
    scores, standing, name = accuracy.scores[target], accuracy.standing[target], target.upper()
    mae, most = scores[MODEL].mae_mmhg, limits.max_mae_mmhg
    limit = "no limit" if most is None else f"limit {most:g}"
    detail = f"{mae:.2f} mmHg ({limit}); holding the calibration has {scores[HOLD].mae_mmhg:.2f}"
    checks = [Check(name=f"{name} MAE", passed=most is None or mae <= most, detail=detail)]
    if (least := limits.min_coverage) is not None:
        found = standing.coverage or 0
        detail = f"{found:.1%} of the references are in their intervals (at least {least:.1%})"
        checks.append(Check(name=f"{name} coverage", passed=found >= least, detail=detail))
    if limits.better_than_holding:
        passed = standing.verdict == "better than holding"
        checks.append(Check(name=f"{name} against holding", passed=passed, detail=standing.verdict))
    return checks
