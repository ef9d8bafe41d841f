"""A recording as the user names it: files, and what they do not say themselves."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from augpitn.core.files import replacing
from augpitn.core.model import Model
from augpitn.recordings import Recording, read_recording, write_beats
from augpitn.recordings.folders import files_read
from augpitn.runs.layout import require_safe_output

StrPath = str | PathLike[str]


@dataclass(frozen=True)
class Source:
    files: StrPath | Sequence[StrPath]
    """Beat tables, or raw waveforms, or folders of them. Together they are one recording."""
    signal: str | None = None
    rate_hz: float | None = None
    reference: StrPath | Sequence[StrPath] | None = None
    """One file of reference pressures or several, aligned by time. All are used."""
    units_per_count: float | None = None

    @classmethod
    def of(cls, recording: "StrPath | Source") -> "Source":
        return recording if isinstance(recording, Source) else cls(recording)

    @property
    def paths(self) -> list[Path]:
        return _paths(self.files)

    @property
    def references(self) -> list[Path]:
        return _paths(self.reference or ())

    @property
    def inputs(self) -> list[Path]:
        """Every file that is read."""
        return [file for path in self.paths + self.references for file in files_read(path)]

    def read(self, model: Model | None = None, labelled: bool = True) -> Recording:
        """With a model, raw samples go through the very detector that it was trained with."""
        return read_recording(
            self.paths,
            signal=self.signal,
            rate_hz=self.rate_hz,
            reference=self.references,
            units_per_count=self.units_per_count,
            model=model,
            labelled=labelled,
        )

    def write_beats(self, out: StrPath) -> Recording:
        """Save it as a CSV beat table."""
        recording = self.read()
        require_safe_output(Path(out), *self.inputs)
        with replacing(Path(out)) as staged:
            write_beats(recording.beats, staged)
        return recording

    def digests(self) -> tuple[tuple[str, str], ...]:
        """Each file's name and SHA-256."""
        return tuple((path.name, _sha256(path)) for path in self.inputs)


def _paths(files: StrPath | Sequence[StrPath]) -> list[Path]:
    return [Path(files)] if isinstance(files, str | PathLike) else [Path(file) for file in files]


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
