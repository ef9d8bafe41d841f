"""The whole chain, on the synthetic subject."""

from pathlib import Path

from augpitn.accuracy import Accuracy
from augpitn.bench import RunCost
from augpitn.core.errors import InputError
from augpitn.core.files import replacing
from augpitn.core.progress import Progress, quiet
from augpitn.core.schema import Schema
from augpitn.export.folder import ExportSummary
from augpitn.firmware_bridge.validation import Validation
from augpitn.recordings.synthetic import write_recording
from augpitn.run import Run
from augpitn.runs.layout import MANIFEST
from augpitn.runs.store import require_writable

_BOARD = "sim-m4"


class Demo(Schema):
    recording: Path
    run: Path
    accuracy: Accuracy
    export: ExportSummary
    validation: Validation
    cost: RunCost
    report: Path


def run_demo(out: Path, progress: Progress = quiet) -> Demo:
    recording, folder = out / "synthetic_subject.csv", out / "run"
    require_writable(folder)
    if (folder / MANIFEST).exists() and recording.name not in dict(Run(folder).stored.origin.files):
        raise InputError(f"{folder} is not from an earlier demo: choose another --out")
    with replacing(recording) as staged:
        write_recording(staged)
    run = Run.train(recording, folder, progress=progress)
    progress("Exporting", 0)
    export = run.export()
    progress("Building", 0)
    validation = run.validate(recording, sim=_BOARD, progress=progress)
    progress("Measuring", 0)
    return Demo(
        recording=recording,
        run=folder,
        accuracy=run.accuracy,
        export=export,
        validation=validation,
        cost=run.bench(_BOARD),
        report=run.report(board=_BOARD),
    )
