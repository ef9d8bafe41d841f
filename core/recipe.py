"""The choices that `train` offers. The command line reads this, so it imports nothing heavy."""

from dataclasses import dataclass
from math import isfinite
from typing import Literal

from augpitn.core.errors import InputError, require_choice
from augpitn.core.targets import TARGETS

Labels = Literal["all", "one-per-mmhg"]
Teacher = Literal["deeponet", "pi-deeponet"]
ModelName = Literal[
    "default",
    "pitn-full",
    "pitn-base",
    "pitn-no-physics",
    "deeponet",
    "pi-deeponet",
    "augpitn-a",
    "augpitn-b",
]
SUPERVISED = ("default", "augpitn-a", "augpitn-b")
BASE_WEIGHT = 0.02
"""The default student's weight on PITN-Base's loss. The teacher has already used the labels."""


@dataclass(frozen=True)
class Recipe:
    model: ModelName = "default"
    targets: tuple[str, ...] = ()
    """Empty means every pressure that the recording has."""
    labels: Labels = "all"
    seed: int = 0
    teacher: Teacher = "pi-deeponet"
    beta: float = 1.0
    """The weight of the teacher's supervision."""

    def __post_init__(self) -> None:
        for option, choices in (("model", ModelName), ("labels", Labels), ("teacher", Teacher)):
            require_choice(f"--{option}", getattr(self, option), choices)
        if isinstance(self.targets, str):
            raise InputError(f"targets is one text: give a tuple, such as ({self.targets!r},)")
        for target in self.targets:
            require_choice("--target", target, TARGETS)
        if not (isfinite(self.beta) and self.beta >= 0):
            raise InputError(f"--beta is {self.beta:g}: give a number from zero up")
        for option in ("teacher", "beta"):
            if self.model not in SUPERVISED and getattr(self, option) != getattr(Recipe, option):
                raise InputError(
                    f"{self.model} has no teacher, so --{option} would do nothing: "
                    f"drop it, or choose --model from {', '.join(SUPERVISED)}"
                )

    @property
    def effective_beta(self) -> float:
        """β as Equation 12 has it, against a weight of 1 on PITN-Base's loss."""
        return self.beta / BASE_WEIGHT if self.model == "default" else self.beta
