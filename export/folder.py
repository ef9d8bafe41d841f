"""A run's `export/` folder, as the later stages read it."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from augpitn.core.errors import InputError
from augpitn.core.schema import Schema
from augpitn.export.fidelity import LayerError, TargetError
from augpitn.export.integer_model import Pipeline
from augpitn.export.library import Library, model_library
from augpitn.export.model_file import ModelFile
from augpitn.export.quantize import Precision
from augpitn.runs.layout import EXPORT
from augpitn.runs.store import StoredRun
from augpitn.toolchain.c_source import read_sources

Route = Literal["direct", "onnx2tf"]
SUMMARY, TFLITE, MODEL_FILE, LIBRARY = "export.json", "model.tflite", "model.bin", "c"
FORMAT = 2


class ExportSummary(Schema):
    format: int = 1
    run_sha256: str
    tflite_sha256: str
    identity: str
    name: str
    precision: Precision
    via: Route
    sources: tuple[str, ...]
    shape: str = ""
    model_sha256: str = ""
    model_bytes: int = 0
    """These three are of `model.bin`, which format 1 does not have."""
    checksums: tuple[int, ...] = Field(default=(), exclude=True)
    """Only format 1 has these."""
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
    def is_older(self) -> bool:
        """Its C is from an earlier version, so today's is generated from its `.tflite`."""
        return self.summary.format < FORMAT

    @property
    def library(self) -> dict[str, str]:
        """The C as it is on disk, so that what is built is what ships."""
        if self.is_older:
            return self._generated[0].sources
        found = read_sources(self.folder / LIBRARY, "augpitn*.[ch]")
        if missing := set(self.summary.sources) - set(found):
            raise InputError(f"{self.folder / LIBRARY} has no {min(missing)}: export again")
        return {name: found[name] for name in self.summary.sources}

    @property
    def model_file(self) -> ModelFile:
        if self.is_older:
            return self._generated[1]
        path = self.folder / MODEL_FILE
        content = path.read_bytes() if path.is_file() else b""
        if hashlib.sha256(content).hexdigest() != self.summary.model_sha256:
            raise InputError(f"{path} is damaged or was replaced: export again")
        return ModelFile(content)

    @property
    def digest(self) -> str:
        """Covers all that a device is built from, or given."""
        return hashlib.sha256(repr((self.model_file, self.library)).encode()).hexdigest()

    @cached_property
    def _generated(self) -> tuple[Library, ModelFile]:
        return model_library(self.pipeline, self.summary.name)


def open_export(run: StoredRun) -> Export:
    folder, again = run.folder / EXPORT, f"run `augpitn export {run.folder}`"
    if not (folder / SUMMARY).exists():
        raise InputError(f"{run.folder} has not been exported: {again}")
    try:
        summary = ExportSummary.model_validate_json((folder / SUMMARY).read_bytes())
        tflite = (folder / TFLITE).read_bytes()
    except (OSError, ValidationError) as error:
        raise InputError(f"{folder} is damaged: {again}") from error
    if summary.format > FORMAT:
        raise InputError(f"{folder} is from a newer augpitn: upgrade, or {again}")
    if summary.run_sha256 != run.digest:
        raise InputError(f"{folder} is from another model than the run holds: {again}")
    if summary.tflite_sha256 != hashlib.sha256(tflite).hexdigest():
        raise InputError(f"{folder / TFLITE} is damaged or was replaced: {again}")
    return Export(folder, summary, Pipeline(run.model, tflite, summary.identity))
