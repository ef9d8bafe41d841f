"""What training leaves behind."""

from collections.abc import Mapping
from dataclasses import dataclass

from augpitn.core.arrays import Floats, Mask
from augpitn.core.model import Model
from augpitn.core.recipe import Recipe


@dataclass(frozen=True)
class HeldOut:
    """Pressures that a model was not given, beside what it made of the pulse.

    Each table is observations × targets, with NaN for none. A cuff reading is one row.
    """

    method: str
    """A sentence that says what was held out."""
    reference_mmhg: Floats
    predicted_mmhg: Mapping[str, Floats]
    """By predictor: `model`, then `mean`, which holds the calibration, and perhaps `ridge`."""
    interval_mmhg: Floats | None = None
    """The model's low ends, then its high ends."""
    time_s: Floats | None = None
    is_cuff: Mask | None = None
    objection: str = ""
    """Why these figures are not those that a wearer meets, if they are not."""


@dataclass(frozen=True)
class Trained:
    model: Model
    recipe: Recipe
    golden_inputs: Floats
    """Model inputs of training beats, in time order. Export calibrates on these."""
    golden_outputs: Floats
    """What the network itself gave for them, before it was folded into the graph."""
    held_out: HeldOut
    augmented_inputs: Floats
    """Made-up beats such as a later day may bring. Export leaves room for them too."""
