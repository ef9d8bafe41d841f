"""Learning a prior: how a change in the pulse maps to a change in pressure, in anybody.

Each person is reduced to a few sums of products, and only the sums of those are kept. So memory
does not grow with the study, and the people can be read in any number of processes.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import block_diag, solve_triangular

from augpitn.core.arrays import Floats
from augpitn.core.beats import Beats
from augpitn.core.context_config import POINTS, SCALARS, TERMS, TIMESCALES
from augpitn.core.errors import InputError
from augpitn.core.prior import Prior, TargetPrior
from augpitn.core.targets import TARGETS
from augpitn.frontend.context import term_context
from augpitn.frontend.estimator_fit import UNITS, averaged_terms, fit_tuning, term_centre
from augpitn.scoring.observations import per_observation
from augpitn.train.evidence import Evidence

FEWEST_PEOPLE, FEWEST_READINGS = 3, 2
GROUPS = 10
"""People are dealt in turn to this many groups, each of which is left out to score the others."""

# What the pulse does not explain drifts over about this long, beside this share of plain noise.
DRIFT_S, NOISE_SHARE = 200.0, 1.0
# The size expected of each timescale's weights, and of those on a beat's levels against its slopes.
TIMESCALE_SIZE, SLOPE_SIZE = (0.3, 0.5, 1.0, 1.5), 2.0**0.5
# Cross-validation over people chooses among these, preferring the later if it does nearly as well.
PENALTIES = 0.1, 0.3, 1, 3, 10, 30, 100, 1000
AS_GOOD = 1.02
# λ of Equation 8, for each person.
PHYSICS = 30.0
# No study shows that a new wearer's pressure is steadier than this, or that people are more alike.
LEAST_SD = 0.02

LEVELS = np.kron(np.eye(2), np.tri(POINTS))
"""From a beat's slopes to its levels."""
_INPUTS = TERMS * TIMESCALES

Sums = dict[str, Floats]


def summarise(beats: Beats) -> Sums:
    """One person's share of the sums. Products are of the inputs, with log pressure last."""
    context = term_context(beats)
    # Room for any change, so that no input is clipped.
    tuning = fit_tuning(beats, context, spread=4 * UNITS)
    terms = averaged_terms(beats, context, tuning).astype(float)
    change = np.diff(terms, axis=0)[beats.usable[:-1] & beats.usable[1:] & ~beats.starts_trial[1:]]
    # For a linear operator, the Taylor step in the features misses just the waveform's change.
    change[:, :SCALARS] = 0
    residual = change.reshape(len(change), _INPUTS)
    terms, centre = terms[beats.usable], term_centre(tuning)
    sums: Sums = {
        "people": np.ones(()),
        "covariance": np.cov(terms[:, :, 2], rowvar=False),
        "shape": np.stack([centre, centre**2]),
    }
    for name, column in beats.pressure_mmhg.items():
        if not np.isfinite(column[beats.usable]).any():
            continue
        seen = Evidence.of(beats, name)
        if (count := len(seen.time_s)) < FEWEST_READINGS:
            continue
        inputs = per_observation(seen.group, terms[seen.rows].reshape(-1, _INPUTS))
        rows = np.c_[inputs, seen.log_mmhg]
        rows -= rows.mean(axis=0)
        # The constant lets each person have a level of their own.
        noise = np.exp(-np.abs(seen.time_s - seen.time_s[:, None]) / DRIFT_S) + 1e3
        factor = np.linalg.cholesky(noise + NOISE_SHARE * np.eye(count))
        whitened = solve_triangular(factor, rows, lower=True)
        drift = rows[count // 2 :].mean(axis=0) - rows[: count // 2].mean(axis=0)
        sums |= {
            f"{name}.drift": np.outer(drift, drift),
            f"{name}.level": seen.log_mmhg.mean() ** np.arange(3),
            f"{name}.whitened": whitened.T @ whitened,
            f"{name}.plain": rows.T @ rows / (count - 1),
            f"{name}.physics": residual.T @ residual / max(len(residual), 1),
        }
    if len(sums) == 3:
        raise InputError(
            f"it shows no change of pressure, which takes {FEWEST_READINGS} readings on clean beats"
        )
    return sums


@dataclass(frozen=True)
class Study:
    groups: tuple[Sums, ...]

    @classmethod
    def of(cls, people: Iterable[tuple[int, Sums]]) -> "Study":
        """From each person's group and sums."""
        groups: tuple[Sums, ...] = tuple({} for _ in range(GROUPS))
        for number, sums in people:
            groups[number].update(_total([groups[number], sums]))
        return cls(groups)

    def prior(self, without: int | None = None) -> Prior:
        """From everybody, or from all but one group."""
        groups = [sums for number, sums in enumerate(self.groups) if number != without]
        total = _total(groups)
        counts = {name: int(total.get(f"{name}.level", [0])[0]) for name in TARGETS}
        if max(counts.values()) < FEWEST_PEOPLE:
            raise InputError(
                f"a prior needs {FEWEST_PEOPLE} people with {FEWEST_READINGS} or more readings "
                f"each, and there are {max(counts.values())}"
            )
        people = int(total["people"])
        shape, square = total["shape"] / people
        return Prior(
            people=people,
            targets={name: _fit(name, groups) for name in TARGETS if counts[name] >= FEWEST_PEOPLE},
            covariance=_digits(total["covariance"] / people),
            shape=_digits(shape),
            shape_sd=_digits(np.sqrt((square - shape**2).clip(0))),
        )


def _fit(name: str, groups: list[Sums]) -> TargetPrior:
    """Generalised least squares on the changes within people, with the physics loss."""
    own = [
        {key.partition(".")[2]: value for key, value in sums.items() if key.startswith(f"{name}.")}
        for sums in groups
        if f"{name}.level" in sums
    ]
    total, precision = _total(own), np.linalg.inv(_weight_covariance())
    others: list[Sums] = [{key: total[key] - sums[key] for key in total} for sums in own]

    def solve(sums: Sums, penalty: float) -> Floats:
        """The weights, then -1, so that a row of products gives the residual."""
        products = sums["whitened"]
        matrix = products[:-1, :-1] + penalty * precision + PHYSICS * sums["physics"]
        return np.append(np.linalg.solve(matrix, products[:-1, -1]), -1)

    def left_out(penalty: float, kind: str = "plain") -> float:
        weights = (solve(rest, penalty) for rest in others)
        return float(sum(w @ sums[kind] @ w for w, sums in zip(weights, own, strict=True)))

    errors = {penalty: left_out(penalty) for penalty in PENALTIES}
    chosen = max(each for each in errors if errors[each] <= AS_GOOD * min(errors.values()))
    people, level, square = total["level"] / [1, *[total["level"][0]] * 2]

    def sd(variance: float) -> float:
        return float(np.sqrt(max(variance, LEAST_SD**2)))

    return TargetPrior(
        people=round(people),
        weights=_digits(solve(total, chosen)[:-1].reshape(TERMS, TIMESCALES).T),
        level=level,
        level_sd=sd((square - level**2) * people / (people - 1)),
        change_sd=sd(total["plain"][-1, -1] / people),
        residual_sd=sd(errors[chosen] / people),
        drift_sd=sd(left_out(chosen, "drift") / people),
    )


def _weight_covariance() -> Floats:
    waveform = LEVELS.T @ LEVELS + SLOPE_SIZE**2 * np.eye(len(LEVELS))
    terms = block_diag(np.eye(SCALARS), waveform) / np.outer(UNITS, UNITS) / TERMS
    return np.kron(terms, np.diag(np.square(TIMESCALE_SIZE)))


def _total(parts: Iterable[Sums]) -> Sums:
    total: Sums = {}
    for sums in parts:
        for key, value in sums.items():
            total[key] = total[key] + value if key in total else value
    return total


def _digits(values: Floats) -> Any:
    """As nested lists, with seven digits, which keeps the file small."""
    return np.char.mod("%.7g", values).astype(float).tolist()
