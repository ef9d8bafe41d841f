"""Every failure that a user can act on. The message is one line: where, why and what to try."""

from typing import Any, get_args


class AugpitnError(Exception):
    """The root of all expected failures."""

    exit_status = 1


class CheckError(AugpitnError):
    """Two things that must agree do not."""

    exit_status = 1


class InputError(AugpitnError):
    """A file, a run folder or an option cannot be used."""

    exit_status = 2


class DeviceError(AugpitnError):
    """A board, its link or an emulator misbehaves."""

    exit_status = 3


class ToolchainError(AugpitnError):
    """A compiler or another program is missing or fails."""

    exit_status = 3


def require_choice(name: str, value: object, choices: Any) -> None:
    """`choices` is a tuple, or a `Literal` type, which only a type checker would enforce."""
    names = get_args(choices) or choices
    if value not in names:
        raise InputError(f"{name} is {value!r}: choose from {', '.join(names)}")
