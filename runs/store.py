"""The run folder: a trained model on disk. docs/architecture.md describes the format."""

import hashlib
import io
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from augpitn.core.arrays import Floats, Ints
from augpitn.core.beats import Beats
from augpitn.core.context_config import ContextConfig
from augpitn.core.errors import InputError
from augpitn.core.files import STAGING_PREFIX, remove_files, write_files
from augpitn.core.graph import Graph, Kind, Node, Shape
from augpitn.core.model import Model, Output
from augpitn.core.recipe import Recipe
from augpitn.core.schema import Schema, first_problem
from augpitn.core.sensor import Sensor
from augpitn.core.trained import HeldOut, Trained
from augpitn.runs.layout import ARRAYS, MANIFEST, arrays_name, remove_derived
from augpitn.runs.migration import from_format_1

FORMAT = 2
_FORMAT_KEY = "augpitn_run_format"


class Calibration(Schema):
    """The labels of one pressure that a model was fitted to."""

    readings: int
    """Independent ones: cuff readings, or runs of beat labels as long."""
    range_mmhg: tuple[float, float]

    def __str__(self) -> str:
        low, high = self.range_mmhg
        if self.readings == 1:
            return f"one reading, of {low:.0f} mmHg"
        return f"{self.readings:,} independent readings, from {low:.0f} to {high:.0f} mmHg"


class Origin(Schema):
    """What a run was made from, and with."""

    files: tuple[tuple[str, str], ...]
    """Each file's name and SHA-256."""
    beats: int
    flagged_beats: int
    notes: tuple[str, ...]
    versions: dict[str, str]
    summary: str
    """What was taken as the pulse, the rate and the reference."""
    calibration: dict[str, Calibration]
    """By target. Format 1 has neither this nor the summary."""
    prior_sha256: str | None


@dataclass(frozen=True)
class Excerpt:
    """The start of the recording, for the report to draw and for `bench` to run on."""

    values: Floats
    flags: Ints
    samples: Ints
    """ADC counts. Empty for a beat table."""

    @property
    def beats(self) -> Beats:
        return Beats(np.zeros(len(self.flags), int), self.values, {}, self.flags)


@dataclass(frozen=True)
class StoredRun:
    folder: Path
    trained: Trained
    origin: Origin
    excerpt: Excerpt
    digest: str = ""
    """Covers everything that is stored."""

    @property
    def model(self) -> Model:
        return self.trained.model


class _Node(Schema):
    name: str
    kind: Kind
    inputs: tuple[str, ...]
    relu: bool


class _Manifest(Schema):
    recipe: Recipe
    origin: Origin
    targets: tuple[Output, ...]
    context: ContextConfig
    sensor: Sensor | None
    inputs: dict[str, Shape]
    nodes: tuple[_Node, ...]
    held_out_method: str
    held_out_objection: str


def require_writable(folder: Path) -> None:
    """A run may go where there is nothing, an empty folder, or another run."""
    if not folder.exists() or (folder.is_dir() and _is_empty(folder)):
        return
    try:
        _read_manifest(folder)
    except InputError as error:
        raise InputError(
            f"{folder} exists and is not a run that can be replaced: choose another --out"
        ) from error


def save_run(run: StoredRun) -> StoredRun:
    """An earlier run in the folder stays whole until the new manifest replaces its own."""
    folder = run.folder
    require_writable(folder)
    buffer = io.BytesIO()
    np.savez(buffer, **_arrays(run))
    fields = _manifest(run).model_dump(mode="json")
    digest = _digest(fields, buffer.getvalue())
    arrays = arrays_name(digest)
    manifest = json.dumps({_FORMAT_KEY: FORMAT, "sha256": digest, **fields}, indent=1) + "\n"
    write_files(folder, {arrays: buffer.getvalue(), MANIFEST: manifest})
    remove_files(folder, (ARRAYS,), keep={folder / arrays})
    remove_derived(folder)
    return replace(run, digest=digest)


def open_run(folder: Path) -> StoredRun:
    version, fields = _read_manifest(folder)
    digest = str(fields.pop("sha256", ""))
    try:
        content = (folder / arrays_name(digest)).read_bytes()
        if _digest(fields, content) != digest:
            raise _damaged(folder, "its files have changed since they were written")
        arrays = dict(np.load(io.BytesIO(content), allow_pickle=False))
        if version == 1:
            fields, arrays = from_format_1(fields, arrays)
        manifest = _Manifest.model_validate(fields)
    except OSError as error:
        raise _damaged(folder, f"{arrays_name(digest)} cannot be read") from error
    except ValidationError as error:
        raise _damaged(folder, first_problem(error)) from error

    nodes = tuple(
        Node(
            **dict(node),
            weights=arrays.get(f"weights.{node.name}"),
            bias=arrays.get(f"bias.{node.name}"),
        )
        for node in manifest.nodes
    )
    graph, tuning = Graph(manifest.inputs, nodes), _group(arrays, "tuning")
    model = Model(manifest.targets, manifest.context, graph, manifest.sensor, tuning)
    held_out = HeldOut(
        manifest.held_out_method,
        arrays["reference"],
        _group(arrays, "predicted"),
        **_group(arrays, "held_out"),
        objection=manifest.held_out_objection,
    )
    trained = Trained(
        model,
        manifest.recipe,
        arrays["golden.inputs"],
        arrays["golden.outputs"],
        held_out,
        arrays["augmented"],
    )
    excerpt = Excerpt(*(arrays[f"excerpt.{name}"] for name in ("values", "flags", "samples")))
    return StoredRun(folder, trained, manifest.origin, excerpt, digest)


def _group(arrays: dict[str, Any], prefix: str) -> dict[str, Any]:
    return {key.partition(".")[2]: arrays[key] for key in arrays if key.startswith(f"{prefix}.")}


def _read_manifest(folder: Path) -> tuple[int, dict[str, Any]]:
    try:
        fields = json.loads((folder / MANIFEST).read_bytes())
    except OSError as error:
        cause = f"it has no {MANIFEST}" if folder.exists() else "it does not exist"
        raise InputError(
            f"{folder} is not a run, as {cause}: make one with `augpitn train`"
        ) from error
    except ValueError as error:
        raise _damaged(folder, f"{MANIFEST} is not JSON") from error
    version = fields.pop(_FORMAT_KEY, None) if isinstance(fields, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise InputError(
            f"{folder} has run format {version}, newer than this augpitn's {FORMAT}: upgrade "
            "augpitn"
        )
    if not isinstance(version, int) or version < 1:
        raise _damaged(folder, f"{MANIFEST} names no run format")
    return version, dict(fields)


def _manifest(run: StoredRun) -> _Manifest:
    model = run.model
    return _Manifest(
        recipe=run.trained.recipe,
        origin=run.origin,
        targets=model.targets,
        context=model.context,
        sensor=model.sensor,
        inputs=dict(model.graph.inputs),
        nodes=tuple(
            _Node(name=n.name, kind=n.kind, inputs=n.inputs, relu=n.relu) for n in model.graph.nodes
        ),
        held_out_method=run.trained.held_out.method,
        held_out_objection=run.trained.held_out.objection,
    )


def _arrays(run: StoredRun) -> dict[str, Any]:
    trained = run.trained
    arrays = {"golden.inputs": trained.golden_inputs, "golden.outputs": trained.golden_outputs}
    for node in run.model.graph.nodes:
        if node.weights is not None and node.bias is not None:
            arrays |= {f"weights.{node.name}": node.weights, f"bias.{node.name}": node.bias}
    arrays |= {f"tuning.{name}": np.asarray(value) for name, value in run.model.tuning.items()}
    for name in ("interval_mmhg", "time_s", "is_cuff"):
        if (array := getattr(trained.held_out, name)) is not None:
            arrays[f"held_out.{name}"] = array
    arrays["augmented"] = trained.augmented_inputs
    arrays["reference"] = trained.held_out.reference_mmhg
    arrays |= {f"predicted.{name}": p for name, p in trained.held_out.predicted_mmhg.items()}
    return arrays | {f"excerpt.{name}": array for name, array in vars(run.excerpt).items()}


def _digest(fields: dict[str, Any], arrays: bytes) -> str:
    return hashlib.sha256(json.dumps(fields).encode() + arrays).hexdigest()


def _is_empty(folder: Path) -> bool:
    """Apart from what an interrupted first save may have left."""
    return all(p.name.startswith(STAGING_PREFIX) or p.match(ARRAYS) for p in folder.iterdir())


def _damaged(folder: Path, cause: str) -> InputError:
    return InputError(
        f"the run in {folder} is damaged ({cause}): restore it, or train into a new folder"
    )
