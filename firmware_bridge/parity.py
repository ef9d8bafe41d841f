"""Streaming a recording through a device, and judging what comes back."""

from contextlib import AbstractContextManager

import numpy as np
import pandas as pd

from augpitn.core.arrays import Floats, Ints
from augpitn.core.checks import Check
from augpitn.core.cuff import CuffReadings
from augpitn.core.errors import DeviceError
from augpitn.core.flags import POOR_QUALITY, Flag, flag_names
from augpitn.core.progress import Progress, quiet
from augpitn.core.targets import PER_MMHG
from augpitn.export.folder import Export
from augpitn.export.link_constants import Report
from augpitn.firmware_bridge.device import Device
from augpitn.firmware_bridge.expected import expect
from augpitn.firmware_bridge.flag_probe import check_flags
from augpitn.firmware_bridge.streaming import Stream
from augpitn.firmware_bridge.validation import Gate, Validation
from augpitn.recordings import Recording
from augpitn.scoring.metrics import Score, score
from augpitn.scoring.observations import observation_numbers, per_observation

FEWEST_CLEAN_BEATS = 8


def check_parity(
    connection: AbstractContextManager[Device],
    begun: Validation,
    export: Export,
    recording: Recording,
    typical: Floats,
    gate: Gate = Gate(),
    readings: CuffReadings | None = None,
    progress: Progress = quiet,
) -> tuple[Validation, pd.DataFrame]:
    """The verdict, and a table of the beats. If the link fails, they say how far it got.

    `typical` is the values of a beat of the wearer's, from which the built-in beats are made.
    """
    stream = Stream(expect(export.pipeline, recording, readings))
    device, error, difference, probes = None, None, None, []
    try:
        with connection as device:
            stream.run(device, progress)
            difference = stream.first_difference(device)
            probes.append(device.probe(progress)[0])
            probes.append(check_flags(device, typical))
    except DeviceError as failure:
        error = str(failure)

    table, names = _table(stream, export, recording), export.pipeline.model.names
    flags = stream.reports[stream.received, Report.FLAGS]
    comparable = table[flags & int(POOR_QUALITY | Flag.SATURATED) == 0]
    sides = [comparable[[f"{n}_{side}" for n in names]] for side in ("device", "float")]
    apart = np.abs(sides[0].to_numpy() - sides[1].to_numpy())
    apart = apart[np.isfinite(apart).all(axis=1)]
    beats, mismatched = int(stream.compared.sum()), int(stream.mismatched.sum()) + stream.surplus
    skipped_detector = export.pipeline.model.sensor is not None and recording.sensor is None
    checks = [
        Check(name="link", passed=error is None, detail=error or _link_detail(export)),
        _enough_clean(stream.expected.reports[:, Report.FLAGS]),
        _exactness(beats, mismatched, difference, skipped_detector),
        *probes,
        _closeness(apart, len(flags), gate),
    ]
    tick_hz = device.greeting.tick_hz if device and len(comparable) else 0
    ticks = stream.reports[comparable.index, Report.TICKS].astype(np.uint32)
    validation = begun.ended(
        checks,
        beats=beats,
        mismatched_beats=mismatched,
        flagged_beats=int(np.count_nonzero(flags)),
        cuff_readings=sum(request.cuff is not None for request in stream.expected.requests),
        parity_rmse_mmhg=_rms(apart) if len(apart) else None,
        parity_max_mmhg=apart.max() if len(apart) else None,
        first_difference=difference,
        accuracy=_accuracy(table[flags == 0], names, recording),
        device_us_per_beat=1e6 * float(np.median(ticks)) / tick_hz if tick_hz else None,
        retries=device.retries if device else 0,
        replays=device.replays if device else 0,
        error=error,
    )
    return validation, table


def _link_detail(export: Export) -> str:
    older = "; export/c is from an earlier augpitn and was not tested, so export again"
    return f"model {export.summary.identity}, constants intact" + older * export.is_older


def _enough_clean(flags: Ints) -> Check:
    """A recording proves little unless the model gives pressures for it that it stands by."""
    good = flags[flags & int(POOR_QUALITY) == 0]
    clean, saturated = int(np.sum(flags == 0)), np.count_nonzero(good & int(Flag.SATURATED))
    count = f"{clean:,} of {len(flags):,} beats are clean"
    if clean >= FEWEST_CLEAN_BEATS and 2 * saturated <= len(good):
        return Check(name="clean beats", passed=True, detail=count)
    if 2 * clean < len(good) and len(good) >= FEWEST_CLEAN_BEATS:
        raised = flag_names(np.bitwise_or.reduce(good))
        cause = (
            f"the pulse is unlike the one in training ({raised}), as another person's or another "
            "sensor's is: stream a recording of this run's wearer"
        )
    elif len(flags) > 2 * FEWEST_CLEAN_BEATS or not len(flags):
        cause = "the recording has no pulse, or too little: check the electrodes and --signal"
    else:
        cause = f"the recording is too short, or has no pulse: {FEWEST_CLEAN_BEATS} are needed"
    return Check(name="clean beats", passed=False, detail=f"only {count}; {cause}")


def _exactness(
    beats: int, mismatched: int, difference: str | None, skipped_detector: bool
) -> Check:
    detail = f"{mismatched:,} of {beats:,} beats differ" if beats else "no beat was compared"
    if difference:
        detail += f", first at {difference}"
    if skipped_detector:
        detail += "; in a beat table only the built-in samples exercise the detector"
    passed = beats > 0 and not mismatched and not difference
    return Check(name="device against integer reference", passed=passed, detail=detail)


def _closeness(apart: Floats, beats: int, gate: Gate) -> Check:
    """Poor beats have no pressure, and saturated ones are flagged and left out."""
    name = "device against float"
    if not len(apart):
        return Check(name=name, passed=False, detail="no beat had a pressure to compare")
    rms, most = _rms(apart), apart.max()
    detail = (
        f"RMSE {rms:.3f} mmHg (limit {gate.rmse_mmhg:g}), max {most:.3f} (limit {gate.max_mmhg:g})"
        f", on {len(apart):,} of {beats:,} beats"
    )
    return Check(name=name, passed=rms <= gate.rmse_mmhg and most <= gate.max_mmhg, detail=detail)


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _accuracy(clean: pd.DataFrame, names: list[str], recording: Recording) -> dict[str, Score]:
    """The beats that one cuff reading labels are one observation."""
    beats = recording.beats[clean.index.to_numpy()]
    if not beats.pressure_mmhg:
        return {}
    numbers, scores = observation_numbers(beats), {}
    for name in names:
        pairs = per_observation(numbers, clean[[f"{name}_reference", f"{name}_device"]].to_numpy())
        if np.isfinite(pairs).all(axis=1).any():
            scores[name] = score(*pairs.T)
    return scores


def _table(stream: Stream, export: Export, recording: Recording) -> pd.DataFrame:
    beats, model = recording.beats, export.pipeline.model
    table = pd.DataFrame({"beat": np.arange(len(beats)), "trial": stream.expected.trial})

    def mmhg(word: int) -> Floats:
        return np.where(stream.reports[:, word] == 0, np.nan, stream.reports[:, word] / PER_MMHG)

    for i, (name, slot) in enumerate(zip(model.names, model.slots, strict=True)):
        table[f"{name}_reference"] = beats.pressure_mmhg.get(name, np.nan)
        table[f"{name}_float"] = stream.expected.float_mmhg[:, i]
        table[f"{name}_device"] = mmhg(Report.SBP + slot)
    table["exact"] = ~stream.mismatched
    table["flags"] = [flag_names(flags & sum(Flag)) for flags in stream.reports[:, Report.FLAGS]]
    for name, slot in zip(model.names, model.slots, strict=True):
        table[f"{name}_low"] = mmhg(Report.SBP_LOW + slot)
        table[f"{name}_high"] = mmhg(Report.SBP_HIGH + slot)
    return table[stream.received]
