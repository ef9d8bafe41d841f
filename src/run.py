"""The public API: a run, and every stage that follows training.

Each stage imports what only it needs, so that none pays for the others' libraries.
"""

from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from augpitn.accuracy import Accuracy
from augpitn.boards.description import find_board
from augpitn.core.errors import InputError, require_choice
from augpitn.core.files import write_file
from augpitn.core.flags import flag_names
from augpitn.core.progress import Progress, quiet
from augpitn.core.recipe import Recipe
from augpitn.deployment import Deployment
from augpitn.export.folder import open_export
from augpitn.frontend.context import model_inputs
from augpitn.runs.layout import REPORT
from augpitn.source import Source, StrPath
from augpitn.training import train_run

Engine = Literal["float", "int"]


class Run(Deployment):
    """A trained model in its folder."""

    @classmethod
    def train(
        cls,
        recording: StrPath | Source,
        out: StrPath,
        recipe: Recipe = Recipe(),
        progress: Progress = quiet,
    ) -> "Run":
        """Fit a personal model, and store it in `out`."""
        return cls(train_run(Source.of(recording), Path(out), recipe, progress).folder)

    @property
    def accuracy(self) -> Accuracy:
        """Cross-validated on the training recording."""
        return Accuracy.of(self.stored.trained)

    def predict(self, recording: StrPath | Source, engine: Engine = "float") -> pd.DataFrame:
        """One row per beat: `beat`, each target in mmHg, and `flags`. `int` needs an export."""
        require_choice("--engine", engine, Engine)
        model = self.stored.model
        pipeline = open_export(self.stored).pipeline if engine == "int" else None
        fine, flags = model_inputs(
            Source.of(recording).read(model, labelled=False).beats, model.context
        )
        if pipeline:
            inference = pipeline(fine)
            mmhg, flags = inference.mmhg, flags | inference.flags
        else:
            mmhg = model.predict_mmhg(fine)
        pressures = {target.name: mmhg[:, i] for i, target in enumerate(model.targets)}
        return pd.DataFrame(
            {"beat": np.arange(len(fine)), **pressures, "flags": list(map(flag_names, flags))}
        )

    def report(self, out: StrPath | None = None, board: str | Path = "sim-m4") -> Path:
        """Write one self-contained HTML page of all that is known about the run."""
        from augpitn.report import render_report

        path = Path(out or self.folder / REPORT)
        if path.is_file() and path.stat().st_size and path.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{path} exists and is no HTML page: write to another file")
        write_file(path, render_report(self.stored, find_board(board)))
        return path
