"""The verdict on a device, as text."""

from collections.abc import Iterable

from augpitn.cli.text.accuracy import print_scores
from augpitn.core.checks import Check
from augpitn.firmware_bridge.network_parity import NetworkValidation
from augpitn.firmware_bridge.validation import Validation


def print_validation(validation: Validation) -> None:
    print(
        f"Streamed {validation.beats:,} beats through {validation.device}; "
        f"{validation.flagged_beats:,} are flagged.\n"
    )
    _print_checks(validation.checks)
    if validation.cuff_readings:
        print(f"\nCuff readings handed to the device: {validation.cuff_readings}.")
    if validation.accuracy:
        print(
            "\nDevice against the reference pressure, on unflagged beats that training may "
            "have seen:\n"
        )
        print_scores({name.upper(): score for name, score in validation.accuracy.items()})
    if (time_us := validation.device_us_per_beat) is not None:
        print(
            f"The device's own timer gives {time_us:,.0f} us per beat; an emulator's is not a "
            "chip's."
        )
    elif validation.beats:
        print("This device has no timer, so no time per beat: `augpitn bench` counts instructions.")
    if validation.retries or validation.replays:
        print(
            f"The link needed {validation.retries:,} retries, and {validation.replays} replays "
            "after a reset."
        )


def print_network_validation(validation: NetworkValidation) -> None:
    if validation.cases:
        print(
            f"Compared {validation.layers} layers on each of {validation.cases} inputs, in "
            f"{validation.device}.\n"
        )
        _print_checks(validation.checks)


def _print_checks(checks: Iterable[Check]) -> None:
    for check in checks:
        print(f"{'pass' if check.passed else 'FAIL'}  {check.name}: {check.detail}")
