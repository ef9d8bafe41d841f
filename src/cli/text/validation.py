"""The verdict on a device, as text."""

from augpitn.cli.text.accuracy import print_scores
from augpitn.firmware_bridge.validation import Validation


def print_validation(validation: Validation) -> None:
    print(
        f"Streamed {validation.beats:,} beats through {validation.device}; "
        f"{validation.flagged_beats:,} are flagged.\n"
    )
    for check in validation.checks:
        print(f"{'pass' if check.passed else 'FAIL'}  {check.name}: {check.detail}")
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
