"""What `train` is asked for, and what it leaves behind."""

from collections.abc import Mapping
from dataclasses import dataclass

from augpitn.core.arrays import Floats
from augpitn.core.model import Model
from augpitn.core.recipe import Recipe


@dataclass(frozen=True)
class HeldOut:
    """Cross-validated pressures, beats × targets, with NaN where a beat has none."""

    method: str
    """A sentence that says how beats were held out."""
    reference_mmhg: Floats
    predicted_mmhg: Mapping[str, Floats]
    """By predictor: `model`, and the baselines `mean` and `ridge`."""


@dataclass(frozen=True)
class Trained:
    model: Model
    recipe: Recipe
    golden_inputs: Floats
    """Model inputs of training beats, in time order. Export calibrates on these."""
    golden_outputs: Floats
    """What the network itself gave for them, before it was folded into the graph."""
    held_out: HeldOut
