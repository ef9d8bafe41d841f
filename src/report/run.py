"""The page about a run."""

from augpitn.bench import bench_run
from augpitn.boards.description import Board
from augpitn.export.folder import SUMMARY, open_export
from augpitn.firmware_bridge.attempts import last_attempt
from augpitn.report import plots
from augpitn.report.page import render
from augpitn.runs.layout import EXPORT
from augpitn.runs.store import StoredRun
from augpitn.scoring.accuracy import PREDICTORS, Accuracy


def render_report(run: StoredRun, board: Board) -> str:
    """Stages that have not been run are named as such."""
    export = open_export(run).summary if (run.folder / EXPORT / SUMMARY).exists() else None
    held_out, names, attempt = run.trained.held_out, run.model.names, last_attempt(run)
    accuracy, streamed = Accuracy.of(held_out, names), attempt.beats if attempt else None
    return render(
        "run",
        title=run.folder.resolve().name,
        run=run,
        board=board,
        accuracy=accuracy,
        predictors=PREDICTORS,
        export=export,
        attempt=attempt,
        cost=bench_run(run, board) if export else None,
        signal_plot=plots.signal(run.excerpt, run.model.sensor),
        accuracy_plots={
            name: plots.accuracy(name, held_out, names.index(name)) for name in accuracy.scores
        },
        stream_plot=None if streamed is None else plots.stream(streamed, names),
    )
