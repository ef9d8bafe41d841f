"""The pressures that a model can give. The command line reads this, so it imports nothing heavy."""

from enum import IntEnum


class Target(IntEnum):
    """Where each pressure is in a result."""

    SBP = 0
    DBP = 1
    MAP = 2


TARGETS = tuple(target.name.lower() for target in Target)
