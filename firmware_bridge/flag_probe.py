"""A short built-in sequence that raises every flag, which a good recording never does."""

from collections.abc import Iterator

import numpy as np

from augpitn.core.arrays import Floats, Ints
from augpitn.core.beats import FEATURE_COUNT, Beats
from augpitn.core.checks import Check
from augpitn.core.cuff import CuffReadings
from augpitn.core.flags import POOR_QUALITY, flag_names
from augpitn.core.sensor import Sensor
from augpitn.export.integer_model import Pipeline
from augpitn.export.link_constants import Report
from augpitn.firmware_bridge.device import Device
from augpitn.firmware_bridge.expected import Expected, expect
from augpitn.firmware_bridge.streaming import Stream
from augpitn.frontend.detector import detect, resolution, sensor_gain, setting
from augpitn.frontend.estimator_layout import AFTER_STEP, BEFORE_STEP
from augpitn.recordings import Recording

_BEAT_S = 0.8
_STEADY_BEATS, _STEPPED_BEATS, _WILD_BEATS = BEFORE_STEP + 8, AFTER_STEP + 4, 16
_CUFF_MMHG = 131.0, 79.0, np.nan


def check_flags(device: Device, typical: Floats) -> Check:
    """`typical` is the values of one beat of the wearer's."""
    raised, beats, wrong, difference = 0, 0, 0, None
    for expected in _probes(device.export.pipeline, typical):
        stream = Stream(expected)
        stream.run(device)
        raised |= np.bitwise_or.reduce(expected.reports[:, Report.FLAGS], initial=0)
        beats += len(expected.reports)
        wrong += int(stream.mismatched.sum()) + stream.surplus + stream.wrong_cuffs
        difference = difference or stream.first_difference(device)
    detail = f"{wrong} of {beats} built-in beats differ"
    detail += f", first at {difference}" if difference else f"; they raise {flag_names(raised)}"
    return Check(name="every flag", passed=not wrong, detail=detail)


def _probes(pipeline: Pipeline, typical: Floats) -> Iterator[Expected]:
    if sensor := pipeline.model.sensor:
        samples = _bad_signal(sensor)
        found, scale = detect([samples], sensor), resolution(sensor)
        beats = Beats(found.trial, found.values * scale, {}, found.flags, None, scale)
        yield expect(pipeline, Recording(beats, sensor, (samples,), ()))
    beats = _bad_beats(typical)
    cuff = CuffReadings(np.array([_STEADY_BEATS + _STEPPED_BEATS - 1.5]), np.array([_CUFF_MMHG]))
    yield expect(pipeline, Recording(beats, None, (), ()), cuff)


def _bad_signal(sensor: Sensor) -> Ints:
    """For the detector: a pulse of the size that it expects, and then one fault after another."""

    def beat(size: float = 1, length_s: float = _BEAT_S, is_odd: bool = False) -> Floats:
        time_s = np.arange(round(length_s * sensor.rate_hz)) / sensor.rate_hz
        fall = np.exp(-time_s / (0.04 if is_odd else 0.5)) * (1 - time_s / length_s)
        pulse = np.sin(np.pi / 2 * np.minimum(time_s / 0.14, 1)) ** 2 * fall
        return np.asarray(size * pulse / pulse.max())

    # The signal stands still on an upstroke, for longer than this detector's own signal ever does.
    still_s = (setting(sensor, "flat_ticks") + 4) * setting(sensor, "decimation") / sensor.rate_hz
    upstroke = round(0.08 * sensor.rate_hz)
    clipped = np.insert(
        beat(), upstroke, np.full(round(still_s * sensor.rate_hz), beat()[upstroke])
    )
    faults = (clipped, beat(length_s=_BEAT_S * 1.6), beat(is_odd=True), beat(size=2.5))
    pulse = np.concatenate([*[beat()] * 7, *(x for f in faults for x in (f, beat())), beat()])

    height = min(setting(sensor, "max_amplitude") / 3, 1 << 12) / sensor_gain(sensor)
    counts = np.sign(setting(sensor, "gain")) * height * pulse
    if setting(sensor, "integrate"):
        counts = np.diff(counts, prepend=0) * setting(sensor, "decimation")
        counts[counts == 0] = np.abs(counts).max()
    return np.asarray(np.rint(counts), np.int32)


def _bad_beats(typical: Floats) -> Beats:
    """For the estimator: a step in size, a cuff reading, each poor verdict, then wild beats."""
    larger = typical * np.r_[2, 1, 1, np.full(len(typical) - FEATURE_COUNT, 2)]
    generator = np.random.default_rng(0)
    sizes = generator.choice([0.02, 50], (_WILD_BEATS // 4, len(typical)))
    signs = generator.choice([-1, 1], (_WILD_BEATS // 4, len(typical)))
    wild = np.repeat(
        sizes * signs * np.where(typical == 0, typical[FEATURE_COUNT:].max(), typical), 4, 0
    )
    verdicts = [int(flag) for flag in POOR_QUALITY]
    values = np.vstack(
        [*[typical] * _STEADY_BEATS, *[larger] * (_STEPPED_BEATS + len(verdicts)), *wild]
    )
    flags = np.zeros(len(values), int)
    flags[_STEADY_BEATS + _STEPPED_BEATS :][: len(verdicts)] = verdicts
    return Beats(np.zeros(len(values), int), values, {}, flags, np.arange(len(values), dtype=float))
