"""The default teacher's constants. `benchmarks/tune_teacher.py` fits them, and writes the JSON."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import torch
from torch import Tensor

ALONE, WITH_PRIOR = (
    Path(__file__).with_name("settings") / f"{name}.json" for name in ("alone", "with_prior")
)
"""A wearer's own terms must explain all of a change, or only what a prior has left."""


@dataclass(frozen=True)
class TeacherSettings:
    """All are positive. A row of four has a figure for each timescale.

    Sizes are standard deviations that are expected before any label is seen, as shares of how far
    the wearer's log pressure moves.
    """

    feature_size: Tensor
    """Of the weight on each of the four features."""
    level_size: Tensor
    slope_size: Tensor
    phase_size: Tensor
    """Of the weights on points of the phase, against those on points of time."""
    size_power: Tensor
    """At 1 the linear terms read a beat at its real size, and at 0 divided by its height."""
    radial_size: Tensor
    feature_sharpness: Tensor
    """How fast a radial term falls with distance from its centre."""
    level_sharpness: Tensor
    slope_sharpness: Tensor
    phase_sharpness: Tensor
    own_scale: Tensor
    """At 1 each input is measured in the wearer's own SD, and at 0 in a unit common to all."""
    conviction: Tensor
    """How many observations it takes for the wearer's evidence to move the sizes."""

    physics: Tensor
    """λ of Equation 8, against a weight of 1 on the sizes."""
    steadiness: Tensor
    """The weight on any change from one beat to the next, which the Taylor step may explain."""

    label_spread: Tensor
    least_spread: Tensor
    """How far log pressure is taken to move: in SDs of the labels, and in residual SDs."""
    unexplained: Tensor
    """The share of that movement in one beat's label that the pulse does not explain."""
    crowding: Tensor
    """Neighbours err together, so the variance of each of n labels grows as n to this power."""
    cuff_error: Tensor
    """The SD of a reading's log pressure about that of the beats that it labels."""
    drift: Tensor
    drift_s: Tensor
    """The size and the time constant of changes that the pulse does not show."""
    reweighting: Tensor
    """The power of the weights that make a few labels stand for all the beats."""

    prior_weight: Tensor | None = None
    prior_gain: Tensor | None = None
    """The mean and the SD of the wearer's own factor on the prior's change."""
    prior_level: Tensor | None = None
    """How far a wearer's level may be from the study's, in the SDs of its people."""

    @classmethod
    def read(cls, path: Path) -> Self:
        stored = json.loads(path.read_bytes())
        return cls(**{name: torch.tensor(stored[name], dtype=torch.float64) for name in stored})
