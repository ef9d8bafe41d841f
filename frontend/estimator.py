"""The device's estimator, run on the host around a float or an integer network."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from augpitn.core.arrays import Floats, Ints, Mask
from augpitn.core.beats import Beats
from augpitn.core.context_config import TERMS, ContextConfig
from augpitn.core.cuff import CuffReadings
from augpitn.core.errors import InputError
from augpitn.core.flags import Flag
from augpitn.core.model import Model, Tuning
from augpitn.core.targets import PER_MMHG, TARGETS
from augpitn.frontend.context import to_counts
from augpitn.frontend.estimator_layout import (
    ASSESSMENT,
    CALIBRATION,
    CONFIG,
    ESTIMATE,
    STATE,
    TERM_BITS,
    Cuff,
    layout_header,
)
from augpitn.toolchain.c_source import flags_header, read_sources
from augpitn.toolchain.driver import host_library

Network = Callable[[Ints], tuple[Ints, Mask]]
"""From int16 inputs to beats × the model's targets in thousandths of a mmHg, and saturation."""

_FOLDER = Path(__file__).parent
# A cuff on the sensor's arm stops the pulse for about half of this.
LONGEST_WAIT_S = 60


@dataclass(frozen=True)
class Estimates:
    """What a device gives for a recording, a row for each beat."""

    model: Model
    records: np.ndarray
    """Each beat's `augpitn_estimate`."""
    inputs: Ints
    """The network's. They are zero for a beat of poor signal."""
    cuffs: tuple[Cuff, ...]
    """What became of each reading."""

    @property
    def flags(self) -> Ints:
        return np.asarray(self.records["flags"], np.int64)

    def mmhg(self, member: str = "pressure") -> Floats:
        """`pressure`, `low` or `high`, as beats × the model's targets. A poor beat has NaN."""
        values = self.records[member][:, self.model.slots]
        return np.where(values == 0, np.nan, values / PER_MMHG)


def device_sources() -> dict[str, str]:
    """The C files that make up the estimator."""
    files = read_sources(_FOLDER / "c", "augpitn_estimator*.[ch]")
    files |= read_sources(_FOLDER / "c", "augpitn_context.[ch]")
    return files | layout_header() | flags_header()


def config_words(context: ContextConfig, tuning: Tuning) -> Ints:
    """The memory of the `augpitn_estimator_config`, and then of the context stage's words."""
    config = CONFIG.record({**tuning, "window": context.window, "has_context": bool(context.words)})
    return np.array([*np.frombuffer(config.tobytes(), np.int32), *context.words], np.int32)


def state_words(context: ContextConfig) -> int:
    return STATE.dtype.itemsize // 4 + context.state_words


def float_network(model: Model) -> Network:
    def network(inputs: Ints) -> tuple[Ints, Mask]:
        return _thousandths(model.predict_mmhg(inputs)), np.zeros(len(inputs), bool)

    return network


def schedule(beats: Beats, readings: CuffReadings | None) -> tuple[Ints, Ints, Mask]:
    """Each reading's first later beat, its pressures for the C, and whether it is handed over.

    One that comes long after the last beat, as in a gap, is not: nothing recent can be compared.
    """
    if readings is None:
        return np.empty(0, int), np.empty((0, len(TARGETS)), np.int32), np.empty(0, bool)
    if beats.time_s is None or (np.diff(beats.time_s) < 0).any():
        raise InputError("the beats have no time that rises from start to end to place readings by")
    before = np.searchsorted(beats.time_s, readings.time_s)
    waited_s = readings.time_s - np.r_[-np.inf, beats.time_s][before]
    return before, _thousandths(np.nan_to_num(readings.pressure_mmhg)), waited_s <= LONGEST_WAIT_S


def estimate(
    beats: Beats, model: Model, network: Network | None = None, readings: CuffReadings | None = None
) -> Estimates:
    """Replay beats and cuff readings from power-on. By default the network is the float one."""
    network = network or float_network(model)
    stage = _Stage(beats, model.context, model.tuning)
    records, cuffs, start = np.zeros(len(beats), ESTIMATE.dtype), [], 0

    def outputs_for(inputs: Ints) -> tuple[Ints, Mask]:
        outputs = np.zeros((len(inputs), len(TARGETS)), np.int32)
        outputs[:, model.slots], saturated = network(inputs)
        return outputs, saturated

    def run(rows: slice) -> None:
        inputs, assessments = stage.begin(rows)
        if len(inputs):
            outputs, saturated = outputs_for(inputs)
            assessments["flags"][saturated & beats.usable[rows]] |= int(Flag.SATURATED)
            stage.call("finish_beats", len(inputs), assessments, outputs, records[rows])

    for before, cuff, is_handed in zip(*schedule(beats, readings), strict=True):
        run(slice(start, before))
        start, typical = before, np.zeros((1, model.context.input_size), np.int16)
        cuffs.append(
            Cuff(stage.call("estimator_begin_cuff", cuff, typical) if is_handed else Cuff.NO_BEATS)
        )
        if cuffs[-1] is Cuff.ACCEPTED:
            stage.call("estimator_finish_cuff", cuff, outputs_for(typical)[0])
    run(slice(start, None))
    return Estimates(model, records, stage.inputs, tuple(cuffs))


def assess(beats: Beats, context: ContextConfig, tuning: Tuning) -> tuple[Ints, np.ndarray]:
    """Each beat's int16 inputs and its `augpitn_assessment`, with no network and no readings."""
    return _Stage(beats, context, tuning).begin(slice(None))


def describe(beats: Beats, context: ContextConfig, tuning: Tuning) -> Floats:
    """Beats × terms, in octaves and in shares of the beat's height."""
    terms = np.empty((len(beats), TERMS), np.int32)
    _call(
        "describe_beats",
        config_words(context, tuning),
        len(beats),
        to_counts(beats, context),
        terms,
    )
    return terms / (1 << TERM_BITS)


class _Stage:
    """One estimator's memory, and the beats that it is given."""

    def __init__(self, beats: Beats, context: ContextConfig, tuning: Tuning) -> None:
        self._memory = (
            config_words(context, tuning),
            np.zeros(state_words(context), np.int32),
            np.zeros(1, CALIBRATION.dtype),
        )
        self._beats = to_counts(beats, context), beats.flags.astype(np.uint16), beats.starts_trial
        self.inputs = np.zeros((len(beats), context.input_size), np.int16)

    def begin(self, rows: slice) -> tuple[Ints, np.ndarray]:
        inputs = self.inputs[rows]
        assessments = np.zeros(len(inputs), ASSESSMENT.dtype)
        given = (column[rows] for column in self._beats)
        self.call("begin_beats", *inputs.shape, *given, inputs, assessments)
        return inputs, assessments

    def call(self, function: str, *arguments: np.ndarray | int) -> int:
        return _call(function, *self._memory, *arguments)


def _thousandths(mmhg: Floats) -> Ints:
    return np.ascontiguousarray(np.rint(mmhg.clip(-1e6, 1e6) * PER_MMHG), np.int32)


def _call(function: str, *arguments: np.ndarray | int) -> int:
    words = (ctypes.c_size_t(x) if isinstance(x, int) else x.ctypes for x in arguments)
    return int(getattr(_library(), f"augpitn_{function}")(*words))


@cache
def _library() -> ctypes.CDLL:
    host = read_sources(_FOLDER / "host", "augpitn_estimator_host.c")
    return host_library(device_sources() | host, "estimator")
