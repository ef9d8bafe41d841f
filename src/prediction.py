"""Running a stored model over a recording on the host."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from augpitn.core.cuff import CuffReadings
from augpitn.core.errors import InputError, require_choice
from augpitn.core.flags import flag_names
from augpitn.export.folder import open_export
from augpitn.frontend.estimator import Estimates, estimate
from augpitn.frontend.estimator_layout import Cuff
from augpitn.recordings import Recording
from augpitn.runs.store import StoredRun
from augpitn.source import Source

Engine = Literal["float", "int"]


@dataclass(frozen=True)
class Prediction:
    recording: Recording
    estimates: Estimates
    readings: CuffReadings | None
    """Those that the model took."""
    notes: tuple[str, ...]

    def table(self) -> pd.DataFrame:
        """A row for each beat. One of poor signal has blank pressures."""
        beats, estimates, names = self.recording.beats, self.estimates, self.estimates.model.names
        ends = {end: estimates.mmhg(end) for end in ("low", "high")}
        kinds, kind = np.unique(estimates.flags, return_inverse=True)
        return pd.DataFrame(
            {
                "beat": np.arange(len(beats)),
                **dict(zip(names, estimates.mmhg().T, strict=True)),
                "flags": np.array([*map(flag_names, kinds)], str)[kind],
                "time_s": np.full(len(beats), np.nan) if beats.time_s is None else beats.time_s,
                **{
                    f"{name}_{end}": ends[end][:, i] for i, name in enumerate(names) for end in ends
                },
            }
        )


def predict(
    run: StoredRun, source: Source, engine: Engine, calibrate: Path | None, labelled: bool = False
) -> Prediction:
    require_choice("--engine", engine, Engine)
    network = open_export(run).pipeline.pressures if engine == "int" else None
    recording = source.read(run.model, labelled)
    notes = list(recording.notes)
    readings = recording.read_cuff(calibrate, notes) if calibrate else None
    estimates = estimate(recording.beats, run.model, network, readings)
    if calibrate and readings:
        refusals = [
            f"{calibrate.name}: the reading at {time_s:g} s was not used, as {cuff.explanation}"
            for time_s, cuff in zip(readings.time_s, estimates.cuffs, strict=True)
            if cuff is not Cuff.ACCEPTED
        ]
        if refusals and len(refusals) == len(estimates.cuffs):
            raise InputError(f"{refusals[0]}, and no other reading was used either")
        notes += refusals
        taken = np.equal(estimates.cuffs, Cuff.ACCEPTED)
        readings = CuffReadings(readings.time_s[taken], readings.pressure_mmhg[taken])
    return Prediction(recording, estimates, readings, tuple(notes))
