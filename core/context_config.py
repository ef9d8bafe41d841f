"""Settings of the stage that turns a beat into the model's input."""

from math import prod

from augpitn.core.beats import FEATURE_COUNT
from augpitn.core.schema import Schema

# The stage writes int16; this many of its counts are 1.0 to the model.
INPUT_ONE = 1 << 15

# The default recipe's inputs are terms: four logarithms, then a beat's slopes at points of its
# time and of its phase. Each comes on four timescales: the beat's own, and three running averages.
SCALARS, POINTS, TIMESCALES = FEATURE_COUNT + 1, 16, 4
TERMS = SCALARS + 2 * POINTS
TERM_FOLD = 4, 8


class ContextConfig(Schema):
    """The form of a model's beats and of its network's inputs."""

    window: int
    """Waveform samples in a beat."""
    resolution: tuple[float, ...]
    """What one count is worth in each column of a beat, in the recording's units."""
    words: tuple[int, ...] = ()
    """The constants of `augpitn_context.c`. Without them, the inputs are the estimator's terms."""
    state_words: int = 0
    """The int32 words of memory that the stage carries from beat to beat."""
    fold: tuple[int, int] = TERM_FOLD
    """Rows and columns of the image that the waveform becomes. A row is one period."""
    timescales: int = TIMESCALES
    """Inputs made of each value: the beat's own, then its running averages."""

    @property
    def input_shapes(self) -> dict[str, tuple[int, ...]]:
        """The model's inputs, in the order that the stage writes them."""
        return {
            "features": ((FEATURE_COUNT if self.words else SCALARS) * self.timescales,),
            "waveform": (*self.fold, self.timescales),
        }

    @property
    def input_size(self) -> int:
        return sum(prod(shape) for shape in self.input_shapes.values())
