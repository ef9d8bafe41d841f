"""From a study's folder to a prior."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from threadpoolctl import threadpool_limits

from augpitn.core.errors import InputError
from augpitn.core.prior import Prior, require_replaceable, save_prior
from augpitn.core.progress import Progress, quiet
from augpitn.core.schema import Schema
from augpitn.source import StrPath
from augpitn.subjects import find_subjects, source_of
from augpitn.train.study import GROUPS, Study, Sums, summarise
from augpitn.workers import Workers, cause_of


class MadePrior(Schema):
    prior: Prior
    left_out: dict[str, str]
    """Each subject who could not be used, and why."""


def make_prior(
    folder: StrPath,
    out: StrPath,
    *,
    signal: str | None = None,
    rate_hz: float | None = None,
    jobs: int | None = None,
    dask: str | None = None,
    progress: Progress = quiet,
) -> MadePrior:
    """Learn from a folder of people, laid out as for a cohort, and write the prior to `out`."""
    require_replaceable(Path(out))
    subjects = find_subjects(Path(folder).absolute(), ignored=Path(out))
    study, left_out = read_study(subjects, signal, rate_hz, Workers(jobs, dask, progress))
    made = MadePrior(prior=prior_of(study, left_out), left_out=left_out)
    save_prior(made.prior, Path(out))
    return made


def read_study(
    subjects: Mapping[str, list[Path]], signal: str | None, rate_hz: float | None, workers: Workers
) -> tuple[Study, dict[str, str]]:
    """The subjects are dealt to the study's groups in their order. Also gives those left out."""
    tasks, left_out = [(entries, signal, rate_hz) for entries in subjects.values()], {}

    def people() -> Iterator[tuple[int, Sums]]:
        results = workers.map("Reading people", _summarise, tasks)
        for number, (name, result) in enumerate(zip(subjects, results, strict=True)):
            if isinstance(result, str):
                left_out[name] = result
            else:
                yield number % GROUPS, result

    return Study.of(people()), left_out


def prior_of(study: Study, left_out: Mapping[str, str], without: int | None = None) -> Prior:
    try:
        with threadpool_limits(1):
            return study.prior(without)
    except InputError as error:
        first = "".join(f"; {name} was left out: {why}" for name, why in list(left_out.items())[:1])
        raise InputError(f"{error}{first}") from error


def _summarise(entries: list[Path], signal: str | None, rate_hz: float | None) -> Sums | str:
    try:
        recording = source_of(entries, signal, rate_hz).read()
        recording.require_pulse()
        with threadpool_limits(1):
            return summarise(recording.beats)
    except Exception as error:  # Whatever it is, it is one subject's, and the rest go on.
        return cause_of(error)
