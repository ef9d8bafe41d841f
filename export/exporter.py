"""Making a run's `export/` folder. Nothing is written until every check has passed."""

import hashlib

import numpy as np

from augpitn.compiler import runtimes
from augpitn.compiler.tflite_file import write_tflite
from augpitn.core.arrays import Floats
from augpitn.core.defaults import PARITY_RMSE_MMHG
from augpitn.core.errors import CheckError
from augpitn.core.model import Model
from augpitn.export import via_onnx2tf
from augpitn.export.fidelity import fine_inputs, layer_errors, target_errors
from augpitn.export.folder import (
    FORMAT,
    LIBRARY,
    MODEL_FILE,
    SUMMARY,
    TFLITE,
    Export,
    ExportSummary,
    Route,
)
from augpitn.export.integer_model import Pipeline
from augpitn.export.library import model_library, render_file
from augpitn.export.onnx_file import run_onnx, write_onnx
from augpitn.export.quantize import Precision, calibration_rows, float_operators, quantize
from augpitn.runs.layout import EXPORT, remove_built, replace_written
from augpitn.runs.store import StoredRun
from augpitn.toolchain.c_source import Sources

# One beat in this many is kept out of a trial calibration, to measure the error on.
_CHECKED_ONE_IN = 4
_FLOAT_TOLERANCE_MMHG = 0.01


def export_run(run: StoredRun, precision: Precision, via: Route, name: str) -> Export:
    model, golden = run.model, run.trained.golden_inputs.astype(np.float64)
    unseen = np.arange(len(golden)) % _CHECKED_ONE_IN == 1
    float_tflite, onnx_model = write_tflite(float_operators(model.graph)), write_onnx(model.graph)
    _check_float(
        model, float_tflite, onnx_model, golden[unseen], run.trained.golden_outputs[unseen]
    )

    def calibrated(beats: Floats) -> Pipeline:
        rows = calibration_rows(beats, run.trained.augmented_inputs)
        if via == "direct":
            return Pipeline.of(model, write_tflite(quantize(model.graph, rows, precision)))
        return Pipeline.of(model, via_onnx2tf.convert(onnx_model, model.graph, rows, precision))

    pipeline, trial = calibrated(golden), calibrated(golden[~unseen])
    _check_closeness(pipeline, golden)
    library, file = model_library(pipeline, name)
    summary = ExportSummary(
        format=FORMAT,
        run_sha256=run.digest,
        tflite_sha256=hashlib.sha256(pipeline.tflite).hexdigest(),
        identity=pipeline.identity,
        name=name,
        precision=precision,
        via=via,
        sources=tuple(sorted(library.sources)),
        shape=library.shape,
        model_sha256=hashlib.sha256(file.content).hexdigest(),
        model_bytes=len(file.content),
        checked_beats=int(unseen.sum()),
        saturated_beats=int(trial(fine_inputs(golden[unseen])).saturated.sum()),
        targets=target_errors(pipeline, trial, golden[unseen]),
        layers=layer_errors(trial, golden[unseen]) if via == "direct" else (),
        operators=tuple(sorted({layer.kind for layer in pipeline.network.layers})),
        tflite_micro_arena_bytes=_check_tflite_micro(pipeline, golden[unseen]),
    )
    files: dict[str, str | bytes] = {
        TFLITE: pipeline.tflite,
        MODEL_FILE: file.content,
        "model_float.tflite": float_tflite,
        "model.onnx": onnx_model,
        **_c_files(pipeline, summary, library.sources),
        SUMMARY: summary.model_dump_json(indent=1) + "\n",
    }
    folder = run.folder / EXPORT
    replace_written(folder, files)
    remove_built(run.folder)
    return Export(folder, summary, pipeline)


def _check_float(
    model: Model, tflite: bytes, onnx_model: bytes, rows: Floats, golden: Floats
) -> None:
    graph = model.graph
    for engine, outputs in {
        "the stored float graph": graph(rows),
        "model_float.tflite": runtimes.run_litert(tflite, list(graph.split(rows).values())),
        "model.onnx": run_onnx(onnx_model, graph, rows),
    }.items():
        error = np.abs(model.to_mmhg(outputs) - model.to_mmhg(golden)).max()
        if not error <= _FLOAT_TOLERANCE_MMHG:
            raise CheckError(f"{engine} is {error:.3g} mmHg from what training gave: train again")


def _check_closeness(pipeline: Pipeline, rows: Floats) -> None:
    for target in target_errors(pipeline, pipeline, rows):
        if target.rmse_mmhg > PARITY_RMSE_MMHG:
            raise CheckError(
                f"the integer model's {target.name} is {target.rmse_mmhg:.2f} mmHg RMS from float, "
                f"over the limit of {PARITY_RMSE_MMHG:g}: try --precision int16x8"
            )


def _check_tflite_micro(pipeline: Pipeline, rows: Floats) -> int | None:
    """Returns its arena size."""
    if not runtimes.has_tflite_micro():
        return None
    fine = fine_inputs(rows)
    outputs = runtimes.run_tflite_micro(pipeline.tflite, pipeline.quantize_inputs(fine)[0])
    if not np.array_equal(outputs, pipeline(fine).outputs):
        raise CheckError("tflite-micro and the integer reference disagree on this model")
    return runtimes.tflite_micro_arena_bytes(pipeline.tflite)


def _c_files(pipeline: Pipeline, summary: ExportSummary, sources: Sources) -> dict[str, str]:
    name = summary.name
    library = {
        **sources,
        "CMakeLists.txt": render_file("CMakeLists.txt", name=name, sources=sorted(sources)),
        "zephyr/module.yml": render_file("module.yml", name=name),
        "example/example.c": render_file("example.c", name=name, pipeline=pipeline),
    }
    array = render_file(
        "tflite.h",
        name=name,
        data=np.frombuffer(pipeline.tflite, np.uint8),
        operators=summary.operators,
        arena_bytes=summary.tflite_micro_arena_bytes,
    )
    return {f"{LIBRARY}/{file}": text for file, text in library.items()} | {
        f"tflite_micro/augpitn_{name}_tflite.h": array
    }
