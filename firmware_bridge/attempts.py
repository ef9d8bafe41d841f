"""A run's `checks/` folder, which holds the last attempt to validate it, however that ended."""

from dataclasses import dataclass
from datetime import UTC, datetime

import pandas as pd
from pydantic import ValidationError

from augpitn.core.errors import InputError
from augpitn.export.folder import open_export
from augpitn.firmware_bridge.validation import Validation
from augpitn.runs.layout import CHECKS, STREAMED, VERDICT, replace_written
from augpitn.runs.store import StoredRun


@dataclass(frozen=True)
class Attempt:
    validation: Validation
    date: datetime
    is_current: bool
    """Whether it was for the export, and the C, that the run holds now."""
    beats: pd.DataFrame | None
    """What the device sent, if it sent any beat."""


def save_attempt(run: StoredRun, validation: Validation, beats: pd.DataFrame | None = None) -> None:
    files = {VERDICT: validation.model_dump_json(indent=1) + "\n"}
    if beats is not None and len(beats):
        files[STREAMED] = beats.round(3).to_csv(index=False)
    replace_written(run.folder / CHECKS, files)


def last_attempt(run: StoredRun) -> Attempt | None:
    """None if the run has never been validated."""
    folder = run.folder / CHECKS
    if not (folder / VERDICT).exists():
        return None
    try:
        validation = Validation.model_validate_json((folder / VERDICT).read_bytes())
        beats = pd.read_csv(folder / STREAMED) if (folder / STREAMED).exists() else None
        written = datetime.fromtimestamp(int((folder / VERDICT).stat().st_mtime), UTC)
    except (OSError, ValueError, ValidationError) as error:
        raise InputError(f"{folder} is damaged: validate again") from error
    return Attempt(
        validation,
        validation.date or written,
        _is_current(run, validation),
        beats if validation.beats else None,
    )


def _is_current(run: StoredRun, validation: Validation) -> bool:
    try:
        export = open_export(run)
        if validation.export_sha256:
            return validation.export_sha256 == export.digest
    except InputError:
        return False
    # Version 0.1 named only the model, so its verdict holds until the run is exported again.
    return export.is_older and validation.identity == export.summary.identity
