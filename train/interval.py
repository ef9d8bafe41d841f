"""How wide a wearer's 90% interval is.

A calibration at rest cannot show how far pressure moves unseen. So the scale of the interval comes
from other people: from the prior's study, or else from that of `benchmarks/wearers.py`.
The constants here were set by hand, aiming at a coverage of 85 to 95% in that benchmark.
"""

from dataclasses import astuple, dataclass, replace
from math import exp, sqrt

import numpy as np

from augpitn.core.arrays import Floats
from augpitn.core.beats import Beats
from augpitn.core.model import Model, Tuning
from augpitn.core.prior import Prior
from augpitn.frontend.estimator import Network, estimate
from augpitn.frontend.estimator_fit import by_target, term_centre
from augpitn.frontend.estimator_layout import COARSE_PER_MMHG, PER_SHARE
from augpitn.scoring.observations import independent_readings, observation_numbers, per_observation

USUAL_DRIFT_MMHG = {"sbp": 12.5, "dbp": 6.5, "map": 8.5}
"""How far a study's pressures drift unexplained, for a wearer who has no prior."""
# Readings teach half of what they can once their squared spread in log pressure sums to this.
HALF_TAUGHT = 0.03
BASE_SHARE = 0.55
"""The half-width for a pulse just like training's, against that at the familiar distance."""
CHANGE_SHARE = 0.1
"""What is added for a change in the estimate since the calibration, as a share of it."""


@dataclass(frozen=True)
class Widths:
    """The half-width at the familiar distance adds these in squares, in SDs of a study's drift."""

    least: float
    """What even many readings leave. With a prior, this is in the study's residual SDs."""
    untaught: float
    """In full if the readings show nothing of how this wearer's pressure changes."""
    moved: float
    """Times the SD of their logarithms, since a pressure that has moved far does so again."""
    misfit: float
    """Times the SD of the model's errors on the logarithms of its own labels."""


WITH_PRIOR = Widths(0.77, 2.15, 7.7, 15.0)
WITHOUT_PRIOR = Widths(0.3, 3.0, 9.1, 25.0)


def variances(model: Model, beats: Beats, prior: Prior | None, network: Network | None) -> Floats:
    """Targets × what the squares of `Widths` multiply, in mmHg²."""
    numbers, fitted, rows = observation_numbers(beats), estimate(beats, model, network).mmhg(), []
    for name, mmhg in zip(model.names, fitted.T, strict=True):
        study = prior.targets[name] if prior else None
        logs = np.log(independent_readings(beats, name)[1])
        untaught = 1 / (1 + len(logs) * logs.var() / HALF_TAUGHT)
        misfit = np.nanvar(per_observation(numbers, np.log(mmhg / beats.pressure_mmhg[name])))
        drift_mmhg = exp(study.level) * study.drift_sd if study else USUAL_DRIFT_MMHG[name]
        residual = (study.residual_sd / study.drift_sd) ** 2 if study else 1
        rows.append(drift_mmhg**2 * np.array([residual, untaught, logs.var(), misfit]))
    return np.array(rows)


def with_interval(
    model: Model, beats: Beats, prior: Prior | None, network: Network | None = None
) -> Model:
    """A prior from people whose pulse is of another kind narrows nothing."""
    prior = prior if prior and prior.resembles(term_centre(model.tuning)) else None
    widths = astuple(WITH_PRIOR if prior else WITHOUT_PRIOR)
    squares = variances(model, beats, prior, network) @ np.square(widths)
    novel = by_target(dict(zip(model.names, map(sqrt, squares), strict=True))) * COARSE_PER_MMHG
    interval: Tuning = {
        "base_width": np.rint(BASE_SHARE * novel),
        "novel_width": np.rint(novel),
        "change_share": round(CHANGE_SHARE * PER_SHARE),
    }
    return replace(model, tuning={**model.tuning, **interval})
