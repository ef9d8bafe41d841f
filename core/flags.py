"""What can be wrong with a beat. `augpitn_flags.h` is generated from this."""

from enum import IntFlag


class Flag(IntFlag):
    """Why a beat's pressure is not to be trusted. A clean beat has no flag."""

    SETTLING = 1 << 0
    """Too few like beats have come since the start, a gap or an artefact."""
    CLIPPED = 1 << 1
    """The signal held one value: it is at a rail, or the ADC is stuck."""
    MOTION = 1 << 2
    """The beat is of another size than those before it."""
    NOISY = 1 << 3
    """The beat is of another shape than those before it, or too small to be a pulse."""
    IRREGULAR = 1 << 4
    """The beat is of another length than those before it."""
    UNFAMILIAR = 1 << 8
    """The pulse is unlike those that the model was trained on."""
    SATURATED = 1 << 9
    """The integer network overflowed."""
    STEPPED = 1 << 10
    """The pulse's size changed at a stroke, and no cuff reading has come since."""


# The detector's verdicts. Such beats get no pressure, and stay out of training and the averages.
POOR_QUALITY = Flag.SETTLING | Flag.CLIPPED | Flag.MOTION | Flag.NOISY | Flag.IRREGULAR


def flag_names(flags: int) -> str:
    """The text of a `flags` cell, which is empty for a clean beat."""
    return " ".join(str(flag.name).lower() for flag in Flag(int(flags)))
