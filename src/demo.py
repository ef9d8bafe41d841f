"""The whole loop on the synthetic subject and an emulated board: record, train, load, monitor."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from augpitn.bench import RunCost
from augpitn.core.errors import InputError
from augpitn.core.files import replacing, write_file
from augpitn.core.progress import Progress, quiet
from augpitn.core.schema import Schema
from augpitn.export.folder import ExportSummary
from augpitn.firmware import Firmware
from augpitn.firmware_bridge.loading import Loaded
from augpitn.firmware_bridge.validation import Validation
from augpitn.monitoring import Monitor, Monitored
from augpitn.recorder import Recorded, Recorder
from augpitn.recordings import synthetic
from augpitn.run import Run
from augpitn.runs.layout import MANIFEST
from augpitn.runs.store import require_writable
from augpitn.scoring.accuracy import Accuracy
from augpitn.source import Source

_BOARD = "sim-m4"
_OHM_PER_COUNT = 1e-5
_RECORDED_S, _MONITORED_S, _CUFF_AT_S = 500, 180, 40
_HEADING = "# Synthetic subject from augpitn"


class Later(Schema):
    """Systolic pressure as the board showed it, against the synthetic subject's own."""

    clean_beats: int
    rmse_mmhg: float
    within_interval: float
    """The share of those beats."""


class Demo(Schema):
    recording: Path
    """What the emulated sensor measured, beside the subject's pressure."""
    recorded: Recorded
    run: Path
    accuracy: Accuracy
    export: ExportSummary
    loaded: Loaded
    validation: Validation
    monitored: Monitored
    later: Later
    cost: RunCost
    report: Path


def run_demo(out: Path, progress: Progress = quiet) -> Demo:
    subject, folder = out / "synthetic_subject.csv", out / "run"
    samples, beats = out / "synthetic_recorded.csv", out / "synthetic_monitored.csv"
    _require_own(folder, subject, samples, beats)
    first = synthetic.simulate(0, _RECORDED_S)
    write_file(subject, _as_csv(first))
    firmware = Firmware.of()

    progress("Building", 0)
    with firmware.simulate(_BOARD, play=subject, speed=0) as board, replacing(samples) as staged:
        seconds = float(first.time_s[-1])
        recorded = Recorder(board.port, staged).run(
            seconds, lambda live: progress("Recording", live.time_s / seconds)
        )
    run = Run.train(Source(samples, reference=subject), folder, progress=progress)
    progress("Exporting", 0)
    export = run.export()

    # Later, on a second board with the same firmware, the subject gives a signal that is new.
    later = synthetic.simulate(1, _MONITORED_S, trials=1)
    with TemporaryDirectory() as scratch:
        write_file(Path(scratch, "later.csv"), _as_csv(later))
        simulator = firmware.simulate(_BOARD, play=Path(scratch, "later.csv"), speed=0)
    with simulator as board, replacing(beats) as staged:
        loaded = run.load(board.port, progress=progress)
        with run.connect(port=board.port) as device:
            device.port = f"{_BOARD}, emulated in {board.emulator_name}"
            validation = run.validate(samples, device=device, progress=progress)
        monitored = _monitor(Monitor(board.port, staged), later.truth, progress)
    progress("Measuring", 0)
    return Demo(
        recording=subject,
        recorded=recorded.model_copy(update={"out": samples}),
        run=folder,
        accuracy=run.accuracy,
        export=export,
        loaded=loaded,
        validation=validation,
        monitored=monitored.model_copy(update={"out": beats}),
        later=_score(pd.read_csv(beats), later.truth),
        cost=run.bench(_BOARD),
        report=run.report(board=_BOARD),
    )


def _require_own(folder: Path, subject: Path, *files: Path) -> None:
    """The demo replaces only what an earlier demo has left."""
    require_writable(folder)
    names = {path.name for path in (subject, *files)}
    if (folder / MANIFEST).exists() and not names & set(dict(Run(folder).stored.origin.files)):
        raise InputError(f"{folder} is not from an earlier demo: choose another --out")
    is_demo = subject.is_file() and subject.read_bytes().startswith(_HEADING.encode())
    for path in (subject, *files):
        if path.exists() and not is_demo:
            raise InputError(f"{path} is not from an earlier demo: choose another --out")


def _as_csv(subject: synthetic.Subject) -> str:
    """In counts, as the sensor gives it."""
    counts = np.rint((subject.bioz_ohm - synthetic.BASELINE_OHM) / _OHM_PER_COUNT).astype(int)
    columns = {
        "time (s)": subject.time_s.round(6),
        "bioz": counts,
        "abp (mmHg)": subject.pressure_mmhg.round(2),
    }
    table = pd.DataFrame(columns).to_csv(index=False, lineterminator="\n")
    return f"{_HEADING}. Not a real person.\n{table}"


def _monitor(monitor: Monitor, truth: synthetic.Truth, progress: Progress) -> Monitored:
    """With one cuff reading, which is the mean of the subject's last beats."""
    is_due = True

    def on_update(_: Monitor) -> None:
        nonlocal is_due
        progress("Monitoring", monitor.time_s / _MONITORED_S)
        if is_due and monitor.time_s >= _CUFF_AT_S:
            recent = (truth.foot_s < monitor.time_s) & (truth.foot_s > monitor.time_s - 20)
            monitor.add_cuff(*(round(x[recent].mean()) for x in (truth.sbp_mmhg, truth.dbp_mmhg)))
            is_due = False

    return monitor.run(_MONITORED_S, on_update)


def _score(beats: pd.DataFrame, truth: synthetic.Truth) -> Later:
    clean = beats[beats["flags"].isna()]
    true_mmhg = np.interp(clean.time_s, truth.foot_s, truth.sbp_mmhg)
    return Later(
        clean_beats=len(clean),
        rmse_mmhg=np.sqrt(((clean.sbp - true_mmhg) ** 2).mean()),
        within_interval=((clean.sbp_low <= true_mmhg) & (true_mmhg <= clean.sbp_high)).mean(),
    )
