"""How wide a wearer's 90% interval is. `benchmarks/tune_interval.py` fits the constants.

A calibration at rest cannot show how far pressure moves unseen. So the scale of the interval comes
from other people: from the prior's study, or else from the one that these constants were fitted to.
"""

from dataclasses import dataclass, replace
from math import sqrt

import numpy as np

from augpitn.core.beats import Beats
from augpitn.core.model import Model, Tuning
from augpitn.core.prior import USUAL_RESIDUAL_SD, Prior, TargetPrior
from augpitn.frontend.estimator_fit import by_target, term_centre
from augpitn.frontend.estimator_layout import COARSE_PER_MMHG, PER_SHARE
from augpitn.scoring.observations import independent_readings

# Readings teach half of what they can once their squared spread in log pressure sums to this.
HALF_TAUGHT = 0.03


@dataclass(frozen=True)
class Widths:
    """Half-widths, as shares of the mean pressure, that add in squares."""

    least: float
    """In residual SDs: what even many readings leave."""
    untaught: float
    """The same: what is added when the readings show nothing of how pressure changes."""
    own: float
    """In SDs of the wearer's own readings, since a pressure that has moved far does so again."""
    novel: float
    """In residual SDs: what is added at the familiar distance."""
    change: float
    """As a share of how far the estimate has moved since the calibration."""


WITH_PRIOR = Widths(0.8, 1.2, 0.4, 0.9, 0.4)
WITHOUT_PRIOR = Widths(0.8, 3.0, 0.4, 1.1, 0.4)


def variances(beats: Beats, name: str, prior: TargetPrior | None) -> tuple[float, float, float]:
    """What `least` and `novel`, `untaught`, and `own` each multiply, once they are squared."""
    logs = np.log(independent_readings(beats, name)[1])
    residual = (prior.residual_sd if prior else USUAL_RESIDUAL_SD) ** 2
    return residual, residual / (1 + len(logs) * logs.var() / HALF_TAUGHT), float(logs.var())


def with_interval(model: Model, beats: Beats, prior: Prior | None) -> Model:
    """A prior from people whose pulse is of another kind narrows nothing."""
    prior = prior if prior and prior.resembles(term_centre(model.tuning)) else None
    widths = WITH_PRIOR if prior else WITHOUT_PRIOR
    base, novel = dict[str, float](), dict[str, float]()
    for target in model.targets:
        name, mmhg = target.name, target.offset_mmhg
        parts = variances(beats, name, prior.targets[name] if prior else None)
        base[name] = mmhg * sqrt(np.square([widths.least, widths.untaught, widths.own]) @ parts)
        novel[name] = mmhg * widths.novel * sqrt(parts[0])
    interval: Tuning = {
        "base_width": np.rint(by_target(base) * COARSE_PER_MMHG),
        "novel_width": np.rint(by_target(novel) * COARSE_PER_MMHG),
        "change_share": round(widths.change * PER_SHARE),
    }
    return replace(model, tuning={**model.tuning, **interval})
