"""A run's `export/` folder, as the later stages read it."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from augpitn.core.errors import InputError
from augpitn.core.schema import Schema
from augpitn.export.fidelity import LayerError, TargetError
from augpitn.export.integer_model import Pipeline
from augpitn.export.quantize import Precision
from augpitn.runs.layout import EXPORT
from augpitn.runs.store import StoredRun
from augpitn.toolchain.c_source import read_sources

Route = Literal["direct", "onnx2tf"]
SUMMARY, TFLITE, LIBRARY = "export.json", "model.tflite", "c"


class ExportSummary(Schema):
    format: int = 1
    run_sha256: str
    tflite_sha256: str
    identity: str
    name: str
    precision: Precision
    via: Route
    sources: tuple[str, ...]
    checksums: tuple[int, int]
    """Of the device's constants, with portable and with SMLAD kernels."""
    checked_beats: int
    """Kept out of a trial calibration, whose errors on them follow. What ships has seen them."""
    saturated_beats: int
    targets: tuple[TargetError, ...]
    layers: tuple[LayerError, ...]
    """Empty for the onnx2tf route, whose layers are not the float graph's."""
    operators: tuple[str, ...]
    tflite_micro_arena_bytes: int | None
    """None where PyPI has no `tflite-micro`, which is then not compared either."""


@dataclass(frozen=True)
class Export:
    folder: Path
    summary: ExportSummary
    pipeline: Pipeline

    @property
    def library(self) -> dict[str, str]:
        """The C as it is on disk, so that what is built is what ships."""
        found = read_sources(self.folder / LIBRARY, "augpitn*.[ch]")
        sources = {name: text for name, text in found.items() if name in self.summary.sources}
        if missing := set(self.summary.sources) - set(sources):
            raise InputError(f"{self.folder / LIBRARY} has no {min(missing)}: export again")
        return sources

    @property
    def digest(self) -> str:
        """Covers all that a device is built from."""
        return hashlib.sha256(repr((self.summary.identity, self.library)).encode()).hexdigest()


def open_export(run: StoredRun) -> Export:
    folder, again = run.folder / EXPORT, f"run `augpitn export {run.folder}`"
    if not (folder / SUMMARY).exists():
        raise InputError(f"{run.folder} has not been exported: {again}")
    try:
        summary = ExportSummary.model_validate_json((folder / SUMMARY).read_bytes())
        tflite = (folder / TFLITE).read_bytes()
    except (OSError, ValidationError) as error:
        raise InputError(f"{folder} is damaged: {again}") from error
    if summary.run_sha256 != run.digest:
        raise InputError(f"{folder} is from another model than the run holds: {again}")
    if summary.tflite_sha256 != hashlib.sha256(tflite).hexdigest():
        raise InputError(f"{folder / TFLITE} is damaged or was replaced: {again}")
    return Export(folder, summary, Pipeline(run.model, tflite, summary.identity))
