"""The pressures that a model can give. The command line reads this, so it imports nothing heavy."""

from enum import IntEnum

PER_MMHG = 1000
"""The C gives pressures in this many parts of a mmHg."""


class Target(IntEnum):
    """Where each pressure is in a result."""

    SBP = 0
    DBP = 1
    MAP = 2


TARGETS = tuple(target.name.lower() for target in Target)
