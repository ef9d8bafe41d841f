"""`augpitn_reading`, and the clock behind it."""

import numpy as np
import pytest

import augpitn
from augpitn.export.device_constants import AGE_NEVER, AGE_UNKNOWN, Showing
from augpitn.export.folder import open_export
from augpitn.frontend.estimator_layout import Cuff

from host_model import Call, nobody

READING, CALIBRATE = (Call.READING,), (Call.CALIBRATE, [140_000, 90_000, 0])


@pytest.fixture(scope="module")
def load(raw_run):
    return Call.LOAD, open_export(raw_run.stored).model_file.content


@pytest.fixture(scope="module")
def seconds(raw_run, raw_file):
    """Of the first trial, as samples."""
    recording = augpitn.Source(raw_file).read(raw_run.stored.model)
    rate = round(recording.sensor.rate_hz)
    return lambda start, end: recording.segments[0][start * rate : end * rate]


def test_a_reading_is_the_median_of_the_last_half_minute(raw_run, raw_file, load, seconds):
    *_, (showing, *mmhg, clean_beats, age) = nobody()(load, (Call.SAMPLES, seconds(0, 70)), READING)
    table = raw_run.predict(raw_file, "int")
    # A beat is known 0.4 s after its end.
    recent = table[table.time_s.between(39.7, 68.7) & (table["flags"] == "")]
    assert (showing, age) == (Showing.PRESSURE, AGE_NEVER)
    assert clean_beats == pytest.approx(len(recent), abs=2)
    columns = [f"{name}{end}" for end in ("", "_low", "_high") for name in ("sbp", "dbp", "map")]
    np.testing.assert_allclose(np.array(mmhg) / 1000, recent[columns].median(), atol=3)


@pytest.mark.parametrize("noise", [0, 0.3], ids=["flat", "noise"])
def test_the_number_goes_when_the_pulse_does(load, seconds, noise):
    pulse = seconds(0, 40)
    wobble = np.random.default_rng(0).normal(0, noise * np.diff(pulse).std(), len(pulse) // 5)
    _, _, before, _, after = nobody()(
        load, (Call.SAMPLES, pulse), READING, (Call.SAMPLES, pulse[-1] + wobble), READING
    )
    assert (before[0], after[0]) == (Showing.PRESSURE, Showing.NO_PULSE)
    assert not any(after[1:10])


def test_it_shows_nothing_without_a_person_or_enough_beats(load, seconds):
    empty, _, _, early = nobody()(READING, load, (Call.SAMPLES, seconds(0, 5)), READING)
    assert (empty[0], early[0]) == (Showing.NOBODY, Showing.TOO_FEW_BEATS)


def test_a_calibration_ages_with_the_samples_and_with_the_time_between(load, seconds):
    *_, outcome, _, reading, _, later, stale, saved = nobody()(
        *(load, (Call.SAMPLES, seconds(0, 30)), CALIBRATE, (Call.SAMPLES, seconds(30, 50))),
        *(READING, (Call.ELAPSE, 3_600_000), READING, CALIBRATE, (Call.SAVE,)),
    )
    assert (outcome, stale) == ([Cuff.ACCEPTED], [Cuff.NO_BEATS])
    assert (reading[0], reading[-1]) == (Showing.PRESSURE, 20)
    assert (later[0], *later[-2:]) == (Showing.NO_PULSE, 0, 3620)
    assert nobody()(load, (Call.RESTORE, saved), READING)[-1][-1] == AGE_UNKNOWN
