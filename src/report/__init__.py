"""One self-contained HTML page about a run."""

from pathlib import Path

import jinja2
import pandas as pd
from pydantic import ValidationError

from augpitn.accuracy import MODEL, Accuracy
from augpitn.bench import bench_run
from augpitn.boards.description import Board
from augpitn.core.errors import InputError
from augpitn.export.folder import SUMMARY, open_export
from augpitn.firmware_bridge.validation import Validation
from augpitn.report import plots
from augpitn.runs.layout import CHECKS, EXPORT, STREAMED, VERDICT
from augpitn.runs.store import StoredRun
from augpitn.scoring.metrics import CAVEAT


def render_report(run: StoredRun, board: Board) -> str:
    """Stages that have not been run are named as such."""
    export = open_export(run).summary if (run.folder / EXPORT / SUMMARY).exists() else None
    validation, streamed = _last_validation(run)
    if validation and validation.identity != (export and export.identity):
        validation, streamed = None, None
    held_out, names = run.trained.held_out, [target.name for target in run.model.targets]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["figure"] = lambda value, spec=".2f": (
        "–" if value is None else format(value, spec)
    )
    return environment.get_template("report.html.j2").render(
        title=run.folder.resolve().name,
        run=run,
        board=board,
        accuracy=Accuracy.of(run.trained),
        caveat=CAVEAT,
        export=export,
        validation=validation,
        cost=bench_run(run, board) if export else None,
        signal_plot=plots.signal(run.excerpt, run.model.sensor),
        agreement_plots={
            name: plots.agreement(
                name, held_out.reference_mmhg[:, i], held_out.predicted_mmhg[MODEL][:, i]
            )
            for i, name in enumerate(names)
        },
        stream_plot=plots.stream(streamed, names) if streamed is not None else None,
    )


def _last_validation(run: StoredRun) -> tuple[Validation | None, pd.DataFrame | None]:
    folder = run.folder / CHECKS
    if not (folder / VERDICT).exists():
        return None, None
    try:
        return Validation.model_validate_json((folder / VERDICT).read_bytes()), pd.read_csv(
            folder / STREAMED
        )
    except (OSError, ValueError, ValidationError) as error:
        raise InputError(f"{folder} is damaged: validate again") from error
