"""Training, exporting and validating every subject of a study."""

import hashlib
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

from augpitn.boards.description import find_board
from augpitn.core.errors import InputError
from augpitn.core.files import write_file
from augpitn.core.prior import Prior, open_prior
from augpitn.core.progress import Progress, quiet
from augpitn.core.recipe import Recipe
from augpitn.core.schema import Schema
from augpitn.core.targets import TARGETS
from augpitn.device_sim.simulator import emulator_name
from augpitn.export.folder import open_export
from augpitn.export.quantize import Precision
from augpitn.prior import prior_of, read_study
from augpitn.run import Run
from augpitn.runs.layout import CHECKS, REPORT, SUBJECT
from augpitn.scoring.accuracy import HOLD, MODEL, Standing
from augpitn.scoring.metrics import Score
from augpitn.scoring.pooling import Pooled, pool
from augpitn.source import Source, StrPath
from augpitn.subjects import find_subjects, source_of
from augpitn.train.study import GROUPS
from augpitn.workers import Workers, cause_of

SUMMARY = "cohort.json"
# Training seeds and restores torch's global state, so a worker's threads must take turns.
_ONE_AT_A_TIME = threading.Lock()


class SubjectResult(Schema):
    """Parity says that the device computes the model. Accuracy says whether the model is right."""

    name: str
    error: str | None = None
    """Why the chain stopped, or why parity failed."""
    parity_passed: bool | None = None
    parity_rmse_mmhg: float | None = None
    scores: dict[str, Score] = {}  # noqa: RUF012
    """On the later half of the labels, by target."""
    hold_scores: dict[str, Score] = {}  # noqa: RUF012
    """The same for holding the calibration."""
    standing: dict[str, Standing] = {}  # noqa: RUF012
    warnings: tuple[str, ...] = ()
    resumed: bool = False
    fingerprint: str = ""
    """Of the files and the options, so that a rerun knows what still stands."""

    @property
    def parity(self) -> str:
        return {True: "passed", False: "FAILED", None: "not reached"}[self.parity_passed]


class Cohort(Schema):
    subjects: tuple[SubjectResult, ...]
    pooled: dict[str, Pooled]
    """By target, over the subjects that were scored."""
    method: str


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
    prior: StrPath | None = None,
    prior_from_others: bool = False,
    precision: Precision = "int8",
    sim: str = "sim-m4",
    signal: str | None = None,
    rate_hz: float | None = None,
    jobs: int | None = None,
    dask: str | None = None,
    progress: Progress = quiet,
) -> Cohort:
    """One run per subject under `out`, with a summary and a report."""
    from augpitn.report.cohort import render_cohort

    folder, out = Path(folder).absolute(), Path(out).absolute()
    if out.resolve() == folder.resolve():
        raise InputError(f"{out} holds the recordings: choose another --out")
    if prior and prior_from_others:
        raise InputError("pass either --prior or --prior-from-others, not both")
    if (out / REPORT).exists() and not (out / SUMMARY).exists():
        raise InputError(f"{out / REPORT} is not from an earlier cohort: choose another --out")
    emulator_name(find_board(sim))
    found, workers = find_subjects(folder, ignored=out), Workers(jobs, dask, progress)

    method = "Each subject's later labels were scored by a float model fitted to the earlier ones"
    priors = [open_prior(Path(prior)) if prior else None] * len(found)
    if prior_from_others:
        study, left_out = read_study(found, signal, rate_hz, workers)
        without = cache(lambda group: prior_of(study, left_out, group))
        priors = [without(number % GROUPS) for number in range(len(found))]
        method += ", with a prior from other subjects only"
    elif prior:
        method += ", with the prior given: if it was made from these people, the figures flatter"

    options = _Options(recipe, precision, sim, signal, rate_hz)
    tasks = [
        (found[name], out / name, options, own) for name, own in zip(found, priors, strict=True)
    ]
    subjects = sorted(workers.map("Subjects", _process, tasks), key=lambda subject: subject.name)
    pooled = {
        target: pool(
            [(s.scores[target], s.hold_scores[target], s.standing[target]) for s in scored]
        )
        for target in TARGETS
        if (scored := [subject for subject in subjects if target in subject.scores])
    }
    cohort = Cohort(subjects=tuple(subjects), pooled=pooled, method=f"{method}.")
    write_file(out / SUMMARY, cohort.model_dump_json(indent=1) + "\n")
    write_file(out / REPORT, render_cohort(cohort, folder.name))
    return cohort


def _process(
    entries: list[Path], folder: Path, options: _Options, prior: Prior | None
) -> SubjectResult:
    found: dict[str, object] = {"name": folder.name}
    try:
        source = source_of(entries, options.signal, options.rate_hz)
        recipe = repr((source.digests(), options, prior and prior.digest, version("augpitn")))
        found["fingerprint"] = fingerprint = hashlib.sha256(recipe.encode()).hexdigest()
        with _ONE_AT_A_TIME:
            if finished := _finished(folder, fingerprint):
                return finished
            run = Run.train(source, folder, options.recipe, prior=prior)
            found |= _accuracy(run)
            found |= _parity(run, source, options)
        subject = SubjectResult.model_validate(found)
        if subject.parity_passed:
            write_file(folder / CHECKS / SUBJECT, subject.model_dump_json(indent=1))
        return subject
    except Exception as error:  # Whatever it is, it is one subject's, and the rest go on.
        return SubjectResult.model_validate(found | {"error": cause_of(error)})


def _finished(folder: Path, fingerprint: str) -> SubjectResult | None:
    """Retraining or exporting removes a result, so one that is there is about this model."""
    with suppress(OSError, ValueError, InputError):
        subject = SubjectResult.model_validate_json((folder / CHECKS / SUBJECT).read_bytes())
        if subject.fingerprint == fingerprint and open_export(Run(folder).stored):
            return subject.model_copy(update={"resumed": True})
    return None


def _accuracy(run: Run) -> dict[str, object]:
    accuracy = run.accuracy
    return {
        "scores": {target: scores[MODEL] for target, scores in accuracy.scores.items()},
        "hold_scores": {target: scores[HOLD] for target, scores in accuracy.scores.items()},
        "standing": accuracy.standing,
        "warnings": accuracy.warnings,
    }


def _parity(run: Run, source: Source, options: _Options) -> dict[str, object]:
    run.export(options.precision)
    validation = run.validate(source, sim=options.sim)
    failures = (f"{check.name}: {check.detail}" for check in validation.checks if not check.passed)
    return {
        "error": next(failures, None),
        "parity_passed": validation.passed,
        "parity_rmse_mmhg": validation.parity_rmse_mmhg,
    }
