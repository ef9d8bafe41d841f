"""Running a job for each subject of a study: in local processes, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, TypeVar

import joblib

from augpitn.core.errors import AugpitnError, DeviceError, ToolchainError
from augpitn.core.progress import Progress, quiet

Result = TypeVar("Result")
_DASK_TIMEOUT_S = 10


@dataclass(frozen=True)
class Workers:
    """Dask's workers must see the same paths as this process."""

    jobs: int | None = None
    dask: str | None = None
    progress: Progress = quiet

    def map(
        self, step: str, job: Callable[..., Result], tasks: Sequence[Sequence[Any]]
    ) -> Iterator[Result]:
        """The results in order, with only a few held at a time."""
        self.progress(step, 0)
        with self._parallel(len(tasks)) as parallel:
            results = parallel(joblib.delayed(job)(*task) for task in tasks)
            for done, result in enumerate(results, 1):
                self.progress(step, done / len(tasks))
                yield result

    @contextmanager
    def _parallel(self, tasks: int) -> Iterator[joblib.Parallel]:
        if not self.dask:
            jobs = min(self.jobs or joblib.cpu_count(), tasks)
            yield joblib.Parallel(jobs, return_as="generator", batch_size=1)
            return
        if find_spec("distributed") is None:
            raise ToolchainError('Dask is not installed: pip install ".[dask]" in the checkout')
        from distributed import Client

        try:
            client = Client(self.dask, timeout=_DASK_TIMEOUT_S)
        except (OSError, ValueError) as error:
            raise DeviceError(f"no Dask scheduler answers at {self.dask}: {error}") from error
        with client, joblib.parallel_config("dask"):
            yield joblib.Parallel(-1, return_as="generator", batch_size=1)


def cause_of(error: Exception) -> str:
    return str(error) if isinstance(error, AugpitnError) else repr(error)
