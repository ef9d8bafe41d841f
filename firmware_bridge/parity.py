"""Streaming a recording through a device, and judging what comes back."""

from contextlib import AbstractContextManager

import numpy as np
import pandas as pd

from augpitn.compiler.interpreter import probing_inputs, trace
from augpitn.core.arrays import Ints
from augpitn.core.errors import DeviceError
from augpitn.core.flags import POOR_QUALITY, Flag, flag_names
from augpitn.core.progress import Progress, quiet
from augpitn.export.folder import Export
from augpitn.export.integer_model import PER_MMHG
from augpitn.firmware_bridge.device import Device
from augpitn.firmware_bridge.expected import expect, pressure_columns
from augpitn.firmware_bridge.protocol import Report
from augpitn.firmware_bridge.streaming import Stream, first_wrong_layer
from augpitn.firmware_bridge.validation import Check, Gate, Validation
from augpitn.recordings import Recording
from augpitn.scoring.metrics import Score, score

_PROBES = 16


def check_parity(
    connection: AbstractContextManager[Device],
    begun: Validation,
    export: Export,
    recording: Recording,
    gate: Gate,
    progress: Progress = quiet,
) -> tuple[Validation, pd.DataFrame]:
    """The verdict, and a table of the beats. If the link fails, they say how far it got."""
    stream = Stream(recording, expect(export.pipeline, recording))
    device, error, difference, checks = None, None, None, []
    try:
        with connection as device:
            stream.run(device, progress)
            difference = stream.first_difference(device)
            checks.append(_probe(device))
    except DeviceError as failure:
        error = str(failure)

    table = _table(stream, export, recording)
    flags = stream.reports[stream.received, Report.FLAGS]
    names = [target.name for target in export.pipeline.model.targets]
    unsaturated = flags & Flag.SATURATED == 0
    sides = [table[unsaturated][[f"{n}_{side}" for n in names]] for side in ("device", "float")]
    apart = np.abs(sides[0].to_numpy() - sides[1].to_numpy())
    parity_rmse, parity_max = (
        (float(np.sqrt(np.mean(apart**2))), float(apart.max())) if len(apart) else (None, None)
    )
    beats, mismatched = int(stream.compared.sum()), int(stream.mismatched.sum()) + stream.surplus
    skipped_detector = export.pipeline.model.sensor is not None and recording.sensor is None
    checks = [
        Check(
            name="link",
            passed=error is None,
            detail=error or f"model {export.summary.identity}, constants intact",
        ),
        _exactness(beats, mismatched, difference, skipped_detector),
        *checks,
        _closeness(parity_rmse, parity_max, flags, gate),
    ]
    tick_hz = device.session.greeting.tick_hz if device and len(table) else 0
    ticks = stream.reports[stream.received, Report.TICKS].astype(np.uint32)
    validation = begun.ended(
        checks,
        beats=beats,
        mismatched_beats=mismatched,
        flagged_beats=int(np.count_nonzero(flags)),
        parity_rmse_mmhg=parity_rmse,
        parity_max_mmhg=parity_max,
        first_difference=difference,
        accuracy=_accuracy(table[flags == 0], names),
        device_us_per_beat=1e6 * float(np.median(ticks)) / tick_hz if tick_hz else None,
        retries=device.session.retries if device else 0,
        replays=device.replays if device else 0,
        error=error,
    )
    return validation, table


def _probe(device: Device) -> Check:
    """Inputs that no recording gives, straight into the network."""
    network = device.export.pipeline.network
    inputs = probing_inputs(network, _PROBES)
    wrong = (device.invoke(inputs) != trace(network, inputs)[network.outputs[0]]).any(axis=1)
    detail = f"{wrong.sum()} of {_PROBES} differ from the integer reference"
    if wrong.any():
        detail += f", first in {first_wrong_layer(device, [x[wrong][:1] for x in inputs])}"
    return Check(name="random and extreme inputs", passed=not wrong.any(), detail=detail)


def _exactness(
    beats: int, mismatched: int, difference: str | None, skipped_detector: bool
) -> Check:
    detail = f"{mismatched:,} of {beats:,} beats differ" if beats else "no beat was compared"
    if difference:
        detail += f", first at {difference}"
    if skipped_detector:
        detail += "; a beat table does not exercise the detector, so stream raw samples too"
    return Check(
        name="device against integer reference", passed=beats > 0 and not mismatched, detail=detail
    )


def _closeness(rms: float | None, most: float | None, flags: Ints, gate: Gate) -> Check:
    """Saturated beats are flagged and left out, but they must not be most of the good ones."""
    name, saturated = "device against float", flags & Flag.SATURATED != 0
    compared = f"{np.count_nonzero(~saturated):,} of {len(flags):,} beats"
    good = flags & POOR_QUALITY == 0
    if rms is None or most is None or 2 * np.count_nonzero(saturated & good) > good.sum():
        return Check(name=name, passed=False, detail=f"only {compared} are unsaturated")
    detail = (
        f"RMSE {rms:.3f} mmHg (limit {gate.rmse_mmhg:g}), max {most:.3f} (limit {gate.max_mmhg:g})"
    )
    passed = rms <= gate.rmse_mmhg and most <= gate.max_mmhg
    return Check(name=name, passed=passed, detail=f"{detail}, on {compared}")


def _accuracy(table: pd.DataFrame, names: list[str]) -> dict[str, Score]:
    pairs = {name: table[[f"{name}_reference", f"{name}_device"]].dropna() for name in names}
    return {name: score(*pair.to_numpy().T) for name, pair in pairs.items() if len(pair)}


def _table(stream: Stream, export: Export, recording: Recording) -> pd.DataFrame:
    beats, pipeline = recording.beats, export.pipeline
    table = pd.DataFrame({"beat": np.arange(len(beats)), "trial": stream.expected.trial})
    for i, (target, column) in enumerate(
        zip(pipeline.model.targets, pressure_columns(pipeline), strict=True)
    ):
        table[f"{target.name}_reference"] = beats.pressure_mmhg.get(target.name, np.nan)
        table[f"{target.name}_float"] = stream.expected.float_mmhg[:, i]
        table[f"{target.name}_device"] = stream.reports[:, column] / PER_MMHG
    table["exact"] = ~stream.mismatched
    table["flags"] = [flag_names(flags & sum(Flag)) for flags in stream.reports[:, Report.FLAGS]]
    return table[stream.received]
