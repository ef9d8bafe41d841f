"""The public API: a run, and every stage that follows training.

Each stage imports what only it needs, so that none pays for the others' libraries.
"""

from pathlib import Path

import pandas as pd

from augpitn.boards.description import find_board
from augpitn.core.errors import InputError
from augpitn.core.files import write_file
from augpitn.core.prior import Prior, open_prior
from augpitn.core.progress import Progress, quiet
from augpitn.core.recipe import Recipe
from augpitn.deployment import Deployment
from augpitn.evaluation import Evaluation, Limits, evaluate
from augpitn.prediction import Engine, predict
from augpitn.runs.layout import REPORT
from augpitn.scoring.accuracy import Accuracy
from augpitn.source import Source, StrPath


class Run(Deployment):
    """A trained model in its folder."""

    @classmethod
    def train(
        cls,
        recording: StrPath | Source,
        out: StrPath,
        recipe: Recipe = Recipe(),
        progress: Progress = quiet,
        *,
        prior: StrPath | Prior | None = None,
    ) -> "Run":
        """Fit a personal model, and store it in `out`. With a prior, one reading is enough."""
        from augpitn.training import train_run

        opened = prior if prior is None or isinstance(prior, Prior) else open_prior(Path(prior))
        return cls(train_run(Source.of(recording), Path(out), recipe, progress, opened).folder)

    @property
    def accuracy(self) -> Accuracy:
        """Of a model fitted to the earlier part of the training recording, on the later part."""
        return Accuracy.of(self.stored.trained.held_out, self.stored.model.names)

    def predict(
        self,
        recording: StrPath | Source,
        engine: Engine = "float",
        calibrate: StrPath | None = None,
    ) -> pd.DataFrame:
        """One row per beat: `beat`, each pressure, `flags`, `time_s`, and each 90% interval.

        `int` needs an export. `calibrate` is a file of cuff readings, each of which is handed to
        the model at its time. Remarks on the files are in the table's `attrs["notes"]`.
        """
        prediction = predict(self.stored, Source.of(recording), engine, _path(calibrate))
        table = prediction.table()
        table.attrs["notes"] = prediction.notes
        return table

    def evaluate(
        self,
        recording: StrPath | Source,
        engine: Engine = "float",
        calibrate: StrPath | None = None,
        limits: Limits = Limits(),
    ) -> Evaluation:
        """Score the model on a later recording. A limit that is not met raises nothing."""
        return evaluate(self.stored, Source.of(recording), engine, _path(calibrate), limits)

    def report(self, out: StrPath | None = None, board: str | Path = "sim-m4") -> Path:
        """Write one self-contained HTML page of all that is known about the run."""
        from augpitn.report.run import render_report

        path = Path(out or self.folder / REPORT)
        if path.is_file() and path.stat().st_size and path.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{path} exists and is no HTML page: write to another file")
        write_file(path, render_report(self.stored, find_board(board)))
        return path


def _path(name: StrPath | None) -> Path | None:
    return None if name is None else Path(name)
