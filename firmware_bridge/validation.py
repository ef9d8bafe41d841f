"""The verdict on a device: exact against the integer reference, and close to float."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import Field

from augpitn.core.checks import Check, unfinished
from augpitn.core.defaults import PARITY_MAX_MMHG, PARITY_RMSE_MMHG
from augpitn.core.schema import Schema
from augpitn.scoring.metrics import Score


@dataclass(frozen=True)
class Gate:
    """How far the device may be from float, on beats that are not flagged as saturated."""

    rmse_mmhg: float = PARITY_RMSE_MMHG
    max_mmhg: float = PARITY_MAX_MMHG


class Validation(Schema):
    passed: bool
    device: str
    identity: str
    recording: str
    date: datetime | None = None
    export_sha256: str = ""
    """Of the model and the C that were put to the test."""
    beats: int = 0
    """Compared with the integer reference."""
    mismatched_beats: int = 0
    flagged_beats: int = 0
    cuff_readings: int = 0
    """Handed to the device, as the beats went by."""
    parity_rmse_mmhg: float | None = None
    parity_max_mmhg: float | None = None
    first_difference: str | None = None
    accuracy: dict[str, Score] = Field(default_factory=dict)
    """Unflagged beats against the recording's own pressures, which training may have seen."""
    device_us_per_beat: float | None = None
    """The median, by the device's own timer."""
    retries: int = 0
    replays: int = 0
    error: str | None = None
    """Why the stream ended early, if it did."""
    checks: tuple[Check, ...]

    @classmethod
    def begun(cls, device: str, identity: str, recording: str) -> "Validation":
        """An attempt that starts now. It has failed until it is known to have passed."""
        return cls(
            passed=False,
            device=device,
            identity=identity,
            recording=recording,
            date=datetime.now(UTC).replace(microsecond=0),
            checks=(unfinished("validate"),),
        )

    def ended(self, checks: Sequence[Check], **findings: object) -> "Validation":
        verdict = {"passed": all(check.passed for check in checks), "checks": tuple(checks)}
        return Validation.model_validate({**dict(self), **findings, **verdict})
