"""Which column is the pulse, at what rate, with what gaps, and whether it suits a model."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from augpitn.core.errors import InputError
from augpitn.core.flags import Flag
from augpitn.frontend.detector import detect
from augpitn.recordings import read_recording
from augpitn.recordings.synthetic import simulate, write_recording


def test_the_beats_are_the_detectors_integers_for_the_trials(tmp_path):
    write_recording(tmp_path / "rec.csv", duration_s=200)
    recording = read_recording([tmp_path / "rec.csv"])
    beats, found = recording.beats, detect(recording.segments, recording.sensor)
    assert set(beats.trial) == {0, 1}
    np.testing.assert_array_equal(np.rint(beats.values / beats.resolution), found.values)
    np.testing.assert_array_equal(beats.trial, found.trial)


def test_the_synthetic_subject_is_seeded():
    first, again, other = (simulate(seed, 10).bioz_ohm for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other, atol=1e-3, rtol=0)


def test_two_possible_signals_are_named_and_either_can_be_chosen(frame, save, refusal):
    path = save(frame.rename(columns={"bioz": "Left (ohm)"}).assign(right=-frame["bioz"]))
    assert "(Left (ohm), right)" in refusal(path)
    assert "one of Left (ohm), abp, right" in refusal(path, signal="centre")
    for name in ("left", "LEFT (ohm)", "2"):
        assert read_recording([path], signal=name).sensor.signal == "Left (ohm)"


def test_a_signal_logged_in_both_counts_and_ohms_is_read_in_counts(frame, save):
    log = frame.assign(BIOZ_DATA=(frame["bioz"] * 1e6).round()).rename(columns={"bioz": "Z (ohm)"})
    assert read_recording([save(log)]).sensor.signal == "BIOZ_DATA"


@pytest.mark.parametrize(
    ("change", "rate_hz", "cause"),
    [
        (lambda f: f.drop(columns="time"), None, "no time column"),
        (lambda f: f.assign(time=f.index), None, "samples or milliseconds"),
        (lambda f: f, 250, "sampled at 125 Hz"),
        (lambda f: f, 0, "above zero"),
        (lambda f: f[::10].rename(columns={"time": "time_s"}), None, "32 to 2000 Hz"),
        (lambda f: f[::-1], None, "backwards"),
    ],
)
def test_a_rate_in_doubt_is_refused(change, rate_hz, cause, frame, save, refusal):
    assert cause in refusal(save(change(frame)), rate_hz=rate_hz)


@pytest.mark.parametrize(
    "stamp",
    [
        lambda time: time.round(2),
        lambda time: time // 0.08 * 0.08,
        lambda time: time + np.random.default_rng(0).uniform(0, 0.006, len(time)),
    ],
    ids=["rounded", "by packet", "jittered"],
)
def test_coarse_time_stamps_give_the_nominal_rate_and_one_trial(stamp, frame, save, clean):
    recording = read_recording([save(frame.assign(time=stamp(frame["time"])))])
    assert recording.sensor.rate_hz == 125
    np.testing.assert_array_equal(recording.beats.values, clean.beats.values)


GAPS = {
    "missing rows": lambda f: f.drop(range(3000, 3050)),
    "missing values": lambda f: f.assign(bioz=f["bioz"].mask(f.index // 50 == 60)),
    "a clock that restarts": lambda f: f.assign(time=f["time"] - 24 * (f.index >= 3000)),
    "another trial id": lambda f: f.assign(trial=np.where(f.index < 3000, "rest", "grip")),
}


@pytest.mark.parametrize("gap", GAPS)
def test_a_gap_starts_a_new_trial_and_keeps_the_labels_in_step(gap, frame, save, clean):
    beats = read_recording([save(GAPS[gap](frame))]).beats
    assert set(beats.trial) == {0, 1}
    assert beats.flags[beats.starts_trial].all()
    for target, pressures in clean.beats.pressure_mmhg.items():
        np.testing.assert_allclose(beats.pressure_mmhg[target][-25:], pressures[-25:], atol=0.5)


def test_blank_rows_in_a_file_with_no_times_are_a_gap(frame, save, clean):
    path = save(frame[["bioz"]].mask(frame[["time"]].to_numpy() // 2 == 10))
    beats = read_recording([path], rate_hz=125).beats
    assert set(beats.trial) == {0, 1}
    np.testing.assert_allclose(beats.time_s[-25:], clean.beats.time_s[-25:], atol=0.01)


def test_clipping_is_still_flagged_after_resampling(save, model):
    subject = simulate(duration_s=60, rate_hz=500, breathing=0)
    bioz, middle = subject.bioz_ohm, slice(15_000, 16_500)
    bioz[middle] = np.maximum(bioz[middle], np.quantile(bioz[middle], 0.2))
    beats = read_recording([save(pd.DataFrame({"bioz": bioz}))], rate_hz=500, model=model).beats
    flags = beats.flags[(beats.time_s > 30) & (beats.time_s < 32.7)]
    assert len(flags) >= 3
    assert (flags & Flag.CLIPPED).all()


def test_single_lost_samples_are_bridged(frame, save, clean):
    frame.loc[250::500, "bioz"] = np.nan
    recording = read_recording([save(frame.drop(range(100, 7000, 100)))])
    assert recording.sensor.rate_hz == 125
    np.testing.assert_array_equal(recording.beats.flags, clean.beats.flags)
    np.testing.assert_allclose(recording.beats.time_s, clean.beats.time_s, atol=0.01)


@pytest.mark.parametrize("noise", [0, 1])
@pytest.mark.parametrize("rows", [3, 7500])
def test_a_recording_with_no_pulse_reads_but_cannot_train(noise, rows, frame, save, model):
    frame["bioz"] = 50 + noise * np.random.default_rng(0).standard_normal(len(frame))
    path = save(frame[:rows])
    for recording in (read_recording([path]), read_recording([path], model=model)):
        assert recording.beats.flags.all()
        with pytest.raises(InputError, match="no pulse"):
            recording.require_pulse()


def test_whole_numbers_are_adc_counts_unless_the_user_sizes_a_count(frame, save):
    counts = (frame["bioz"] * 1e5).round()
    whole = read_recording([save(frame.assign(bioz=counts))])
    sized = read_recording([save(frame.assign(bioz=counts / 1e5))], units_per_count=1e-5)
    assert (whole.sensor.units_per_count, sized.sensor.units_per_count) == (1, 1e-5)
    np.testing.assert_array_equal(whole.segments[0], counts)
    np.testing.assert_array_equal(sized.segments[0], counts)


@pytest.mark.parametrize(("size", "cause"), [(1e-9, "overflows"), (0.1, "a pulse of only")])
def test_a_count_too_small_or_too_large_is_refused(size, cause, frame, save, refusal):
    assert cause in refusal(save(frame), units_per_count=size)


def test_a_model_remembers_its_signal(frame, save, clean, model, refusal, assert_same_beats):
    path = save(frame.assign(bioz2=frame["bioz"][::-1].to_numpy()))
    assert_same_beats(read_recording([path], model=model).beats, clean.beats)
    assert "trained on" in refusal(save(frame.rename(columns={"bioz": "ecg"})), model=model)


@pytest.mark.parametrize("rate_hz", [50, 500])
def test_another_rate_is_resampled_to_the_models(rate_hz, tmp_path, clean, model):
    write_recording(tmp_path / "rec.csv", duration_s=60, rate_hz=rate_hz)
    recording = read_recording([tmp_path / "rec.csv"], model=model)
    assert any(f"resampled from {rate_hz} to 125 Hz" in note for note in recording.notes)
    ours, theirs = recording.beats[-50:], clean.beats[-50:]
    np.testing.assert_allclose(ours.time_s, theirs.time_s, atol=0.02)
    np.testing.assert_allclose(ours.features, theirs.features, rtol=0.08)
    np.testing.assert_allclose(ours.pressure_mmhg["sbp"], theirs.pressure_mmhg["sbp"], atol=1)


@pytest.mark.parametrize(
    ("factor", "cause"), [(1000, "units"), (10, "units"), (0.001, "units"), (-1, "polarity")]
)
def test_a_signal_unlike_the_models_is_refused(factor, cause, frame, save, model, refusal):
    assert cause in refusal(save(frame.assign(bioz=frame["bioz"] * factor)), model=model)


def test_units_that_both_headings_name_are_converted(frame, save, clean, model, assert_same_beats):
    model = replace(model, sensor=model.sensor.model_copy(update={"unit": "ohm"}))
    path = save(frame.assign(bioz=frame["bioz"] * 1000).rename(columns={"bioz": "BioZ [mΩ]"}))
    assert_same_beats(read_recording([path], model=model).beats, clean.beats)


def test_a_model_trained_on_a_beat_table_refuses_raw_input(frame, save, model, refusal):
    assert "trained on a beat table" in refusal(save(frame), model=replace(model, sensor=None))


@pytest.mark.parametrize(
    ("heading", "integrate"),
    [("dZ/dt", 1), ("ICG", 1), ("bioz", 0), ("z_der", 1), ("z (Ω/s)", 1), ("bioz_shoulder", 0)],
)
def test_the_heading_says_whether_a_signal_is_a_derivative(heading, integrate, frame, save):
    path = save(frame[["time"]].assign(**{heading: np.gradient(frame["bioz"])}))
    assert read_recording([path]).sensor.detector["integrate"] == integrate
