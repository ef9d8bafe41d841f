"""Numbers in the device library's interface. `augpitn_constants.h` is generated from them."""

from enum import IntEnum

from augpitn.toolchain.c_source import Struct

READING_SECONDS = 30
AGE_NEVER, AGE_UNKNOWN = -1, -2
CALIBRATION_VERSION = 1
"""Of an `augpitn_saved_calibration`."""

CONVERSION = Struct(
    "conversion",
    "(value - from_zero) * multiplier / 2^33 / 2^shift + to_zero",
    ("from_zero", "i2", (), "0 for an input"),
    ("element", "u2", (), "of the network's output that is converted; 0 for an input"),
    ("multiplier", "u4", (), "0, or with its top bit set"),
    ("shift", "i4", (), "to the right"),
    ("to_zero", "i4", (), "a zero point, or a pressure"),
)


class Rails(IntEnum):
    """Which ends of a step's integer range mean that it has saturated."""

    NONE = 0
    HIGH = 1
    BOTH = 2


class Showing(IntEnum):
    """What `augpitn_reading` has for a display."""

    PRESSURE = 0
    NO_PULSE = 1
    TOO_FEW_BEATS = 2
    NOBODY = 3
