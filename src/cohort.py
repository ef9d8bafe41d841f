"""Training, exporting and validating every subject of a study."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import joblib

from augpitn.accuracy import MODEL
from augpitn.boards.description import find_board
from augpitn.core.errors import AugpitnError, DeviceError, InputError, ToolchainError
from augpitn.core.files import write_file
from augpitn.core.progress import Progress, quiet
from augpitn.core.recipe import Recipe
from augpitn.core.schema import Schema
from augpitn.device_sim.simulator import emulator_name
from augpitn.export.folder import open_export
from augpitn.export.quantize import Precision
from augpitn.run import Run
from augpitn.runs.layout import CHECKS, SUBJECT
from augpitn.scoring.metrics import Score
from augpitn.scoring.pooling import Pooled, pool
from augpitn.source import Source, StrPath
from augpitn.subjects import find_subjects, source_of

SUMMARY = "cohort.json"
_DASK_TIMEOUT_S = 10
# Training seeds and restores torch's global state, so a worker's threads must take turns.
_ONE_AT_A_TIME = threading.Lock()


class SubjectResult(Schema):
    name: str
    error: str | None = None
    scores: dict[str, Score] = {}  # noqa: RUF012
    """Cross-validated, by target."""
    parity_rmse_mmhg: float | None = None
    resumed: bool = False
    fingerprint: str = ""
    """Of the files and the options, so that a rerun knows what still stands."""


class Cohort(Schema):
    subjects: tuple[SubjectResult, ...]
    pooled: dict[str, Pooled]
    """By target, over the subjects that did not fail."""


@dataclass(frozen=True)
class _Options:
    recipe: Recipe
    precision: Precision
    sim: str
    signal: str | None
    rate_hz: float | None


def run_cohort(
    folder: StrPath,
    out: StrPath,
    recipe: Recipe = Recipe(),
    *,
    precision: Precision = "int8",
    sim: str = "sim-m4",
    signal: str | None = None,
    rate_hz: float | None = None,
    jobs: int | None = None,
    dask: str | None = None,
    progress: Progress = quiet,
) -> Cohort:
    """One run per subject under `out`. Dask's workers must see the same paths as this process."""
    folder, out = Path(folder).absolute(), Path(out).absolute()
    if out.resolve() == folder.resolve():
        raise InputError(f"{out} holds the recordings: choose another --out")
    emulator_name(find_board(sim))
    found, options = (
        find_subjects(folder, ignored=out),
        _Options(recipe, precision, sim, signal, rate_hz),
    )
    tasks = [
        joblib.delayed(_process)(entries, out / name, options) for name, entries in found.items()
    ]
    subjects: list[SubjectResult] = []
    progress("Subjects", 0)
    with _workers(min(jobs or joblib.cpu_count(), len(tasks)), dask) as parallel:
        for subject in parallel(tasks):
            subjects.append(subject)
            progress("Subjects", len(subjects) / len(tasks))

    passed = [subject.scores for subject in subjects if not subject.error]
    targets = dict.fromkeys(target for scores in passed for target in scores)
    pooled = {
        target: pool([scores[target] for scores in passed if target in scores])
        for target in targets
    }
    cohort = Cohort(
        subjects=tuple(sorted(subjects, key=lambda subject: subject.name)), pooled=pooled
    )
    write_file(out / SUMMARY, cohort.model_dump_json(indent=1) + "\n")
    return cohort


@contextmanager
def _workers(jobs: int, dask: str | None) -> Iterator[joblib.Parallel]:
    if not dask:
        yield joblib.Parallel(jobs, return_as="generator_unordered", batch_size=1)
        return
    if find_spec("distributed") is None:
        raise ToolchainError('Dask is not installed: pip install ".[dask]" in the checkout')
    from distributed import Client

    try:
        client = Client(dask, timeout=_DASK_TIMEOUT_S)
    except (OSError, ValueError) as error:
        raise DeviceError(f"no Dask scheduler answers at {dask}: {error}") from error
    with client, joblib.parallel_config("dask"):
        yield joblib.Parallel(-1, return_as="generator_unordered", batch_size=1)


def _process(entries: list[Path], folder: Path, options: _Options) -> SubjectResult:
    try:
        source = source_of(entries, options.signal, options.rate_hz)
        recipe = repr((source.digests(), options, version("augpitn")))
        fingerprint = hashlib.sha256(recipe.encode()).hexdigest()
        with _ONE_AT_A_TIME:
            return _finished(folder, fingerprint) or _chain(source, folder, options, fingerprint)
    except Exception as error:  # Whatever it is, it is one subject's, and the rest go on.
        cause = str(error) if isinstance(error, AugpitnError) else repr(error)
        return SubjectResult(name=folder.name, error=cause)


def _finished(folder: Path, fingerprint: str) -> SubjectResult | None:
    """Retraining or exporting removes a result, so one that is there is about this model."""
    with suppress(OSError, ValueError, InputError):
        subject = SubjectResult.model_validate_json((folder / CHECKS / SUBJECT).read_bytes())
        if subject.fingerprint == fingerprint and open_export(Run(folder).stored):
            return subject.model_copy(update={"resumed": True})
    return None


def _chain(source: Source, folder: Path, options: _Options, fingerprint: str) -> SubjectResult:
    run = Run.train(source, folder, options.recipe)
    run.export(options.precision)
    validation = run.validate(source, sim=options.sim)
    subject = SubjectResult(
        name=folder.name,
        error=next(
            (f"{check.name}: {check.detail}" for check in validation.checks if not check.passed),
            None,
        ),
        scores={target: scores[MODEL] for target, scores in run.accuracy.scores.items()},
        parity_rmse_mmhg=validation.parity_rmse_mmhg,
        fingerprint=fingerprint,
    )
    if validation.passed:
        write_file(folder / CHECKS / SUBJECT, subject.model_dump_json(indent=1))
    return subject
