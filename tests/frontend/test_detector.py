"""The detector on the synthetic subject, whose beats and features are known."""

import numpy as np
import pytest
from scipy.ndimage import uniform_filter1d
from scipy.signal import butter, sosfilt

from augpitn.core.flags import Flag
from augpitn.frontend.detector import WAVEFORM_RATE_HZ, detect, resolution
from augpitn.frontend.detector_design import design, has_pulse
from augpitn.recordings.synthetic import PULSE_OHM, simulate

OHM_PER_COUNT = 1e-5
PULSE_COUNTS = PULSE_OHM / OHM_PER_COUNT
RATE_HZ = 250


def counts_of(subject):
    return np.rint(subject.bioz_ohm / OHM_PER_COUNT).astype(np.int32)


def run(samples, rate_hz=RATE_HZ, **options):
    samples = np.rint(samples).astype(np.int32)
    sensor = design([samples], rate_hz, units_per_count=OHM_PER_COUNT, **options)
    return sensor, detect([samples], sensor)


def assert_finds_the_beats(subject, samples):
    _, beats = run(samples, subject.rate_hz)
    clean_s = beats.foot[beats.flags == 0] / subject.rate_hz
    errors_s = np.abs(clean_s[:, None] - subject.truth.foot_s).min(axis=1)
    assert len(clean_s) >= 0.88 * len(subject.truth.foot_s)
    assert errors_s.max() < 0.06


def coloured_noise(count, low_hz, high_hz, seed=0):
    white = np.random.default_rng(seed).standard_normal(count)
    noise = sosfilt(butter(2, [low_hz, high_hz], "bandpass", fs=RATE_HZ, output="sos"), white)
    return noise / noise.std()


@pytest.fixture(scope="module")
def subject():
    return simulate(duration_s=100)


@pytest.mark.parametrize("heart_rate_bpm", [30, 70, 185])
@pytest.mark.parametrize("rate_hz", [32, 50, 125, 250, 1250, 2000])
def test_beats_are_found_at_every_sample_rate_and_heart_rate(rate_hz, heart_rate_bpm):
    subject = simulate(duration_s=100, rate_hz=rate_hz, heart_rate_bpm=heart_rate_bpm)
    assert_finds_the_beats(subject, counts_of(subject))


@pytest.mark.parametrize("trouble", [{"reflection": 0.75}, {"breathing": 4}, {"noise": 0.1}])
def test_beats_are_found_through_dicrotic_waves_breathing_and_noise(trouble):
    subject = simulate(duration_s=100, **trouble)
    assert_finds_the_beats(subject, counts_of(subject))


@pytest.mark.parametrize("heart_rate_bpm", [60, 85, 110])
@pytest.mark.parametrize(("height", "notch"), [(0.45, 0.4), (0.6, 0.25), (0.75, 0), (0.75, 0.5)])
def test_a_tall_dicrotic_wave_is_no_beat(height, notch, heart_rate_bpm):
    lengths_s = 60 / heart_rate_bpm * np.random.default_rng(0).normal(1, 0.02, 70)
    since_s = np.arange(30 * RATE_HZ)[:, None] / RATE_HZ - lengths_s.cumsum() + 1
    waves = [np.exp(-(((since_s - at_s) / 0.07) ** 2)).sum(axis=1) for at_s in (0, 0.15, 0.3)]
    sensor, beats = run(PULSE_COUNTS * np.dot([1, -notch, height], waves))
    rates_bpm = (beats.values * resolution(sensor))[beats.flags == 0, 2]
    assert len(rates_bpm) > 0.35 * heart_rate_bpm
    np.testing.assert_allclose(rates_bpm, heart_rate_bpm, rtol=0.1)


def test_a_sensor_designed_at_rest_keeps_the_beats_of_exercise(subject):
    sensor, _ = run(counts_of(subject))
    exercise = simulate(duration_s=100, trials=1, heart_rate_bpm=160)
    beats = detect([counts_of(exercise)], sensor)
    assert (beats.flags == 0).sum() > 0.9 * len(exercise.truth.foot_s)


@pytest.mark.parametrize("mains_hz", [50, 60])
def test_beats_are_found_under_a_hum_larger_than_the_pulse(subject, mains_hz):
    hum = 2 * PULSE_COUNTS * np.sin(2 * np.pi * mains_hz * subject.time_s)
    assert_finds_the_beats(subject, counts_of(subject) + hum)


def test_a_noiseless_pulse_that_rests_on_a_level_is_not_taken_for_clipped():
    pulse = np.maximum(np.sin(2 * np.pi * 1.2 * np.arange(60 * RATE_HZ) / RATE_HZ), 0) ** 2
    assert (run(PULSE_COUNTS * pulse)[1].flags == 0).sum() > 65


@pytest.mark.parametrize("clip", [np.minimum, np.maximum])
def test_clipping_throughout_is_not_learnt_as_normal(clip):
    samples = counts_of(simulate(duration_s=60, breathing=0))
    samples = samples - uniform_filter1d(samples, 2 * RATE_HZ)
    assert (run(clip(samples, np.median(samples)))[1].flags & Flag.CLIPPED).all()


def test_a_sensor_that_gives_a_noisy_derivative_is_integrated(subject):
    slope = np.diff(counts_of(subject), prepend=counts_of(subject)[0])
    sensor, beats = run(slope + 40 * coloured_noise(len(slope), 5, 12), is_derivative=True)
    assert sensor.detector["integrate"] == 1
    heart_rate = (beats.values * resolution(sensor))[beats.flags == 0, 2]
    assert np.median(heart_rate) == pytest.approx(np.median(subject.truth.heart_rate_bpm), abs=2)


@pytest.mark.parametrize("heart_rate_bpm", [40, 68, 120])
def test_each_feature_follows_its_true_value(heart_rate_bpm):
    subject = simulate(duration_s=200, trials=1, heart_rate_bpm=heart_rate_bpm)
    sensor, beats = run(counts_of(subject))
    clean, truth = beats.flags == 0, subject.truth
    same = np.abs(beats.foot[clean, None] / RATE_HZ - truth.foot_s).argmin(axis=1)
    measured = (beats.values * resolution(sensor))[clean, :3].T
    true = truth.amplitude_ohm, truth.reflection_hz, truth.heart_rate_bpm
    # The high-pass takes a steady share of the amplitude.
    for ours, theirs, tolerance in zip(measured, true, (0.3, 0.12, 0.005), strict=True):
        assert np.corrcoef(ours, theirs[same])[0, 1] > 0.95
        assert np.median(ours / theirs[same]) == pytest.approx(1, abs=tolerance)


def test_neither_polarity_nor_baseline_changes_a_beat(subject):
    samples = counts_of(subject).astype(np.int64)
    _, usual = run(samples)
    for changed in (-samples, samples + 2_000_000_000, samples - 2_000_000_000):
        _, beats = run(changed)
        np.testing.assert_array_equal(beats.foot, usual.foot)
        np.testing.assert_array_equal(beats.values, usual.values)


def test_the_window_holds_a_slow_beat_and_pads_it_with_zeros():
    sensor, beats = run(counts_of(simulate(duration_s=100, heart_rate_bpm=42)))
    for beat in (beats.values * resolution(sensor))[beats.flags == 0]:
        length = 60 / beat[2] * WAVEFORM_RATE_HZ
        assert np.flatnonzero(beat[3:]).max() == pytest.approx(length - 1, abs=1.5)
        assert length < sensor.detector["window"]


def test_a_beat_never_depends_on_later_samples(subject):
    samples = counts_of(subject)
    sensor, whole = run(samples)
    start = detect([samples[:10_001]], sensor)
    assert len(start.foot) > 30
    np.testing.assert_array_equal(start.values, whole.values[: len(start.foot)])
    np.testing.assert_array_equal(start.flags, whole.flags[: len(start.foot)])


def test_each_segment_starts_afresh_and_settles(subject):
    samples = counts_of(subject)
    sensor, once = run(samples)
    twice = detect([samples, samples[:3], samples], sensor)
    np.testing.assert_array_equal(twice.values[twice.trial == 2], once.values)
    assert once.flags[0] & Flag.SETTLING
    assert once.flags[:3].all()


def noise_like(part, size, low_hz=0.5, high_hz=100):
    return size * PULSE_COUNTS * coloured_noise(len(part), low_hz, high_hz)


ARTEFACTS = {
    "flat": lambda part: np.full(len(part), part[0]),
    "lead off": np.zeros_like,
    "at the rail": lambda part: np.full(len(part), np.iinfo(np.int32).max),
    "clipped peaks": lambda part: np.maximum(part, np.quantile(part, 0.5)),
    "white noise": lambda part: part[0] + noise_like(part, 1),
    "faint noise": lambda part: part[0] + noise_like(part, 0.02),
    "noise in the pulse's band": lambda part: part[0] + noise_like(part, 0.4, 0.5, 5),
    "motion": lambda part: part + noise_like(part, 3, 0.5, 4),
    "walking": lambda part: part + 3 * PULSE_COUNTS * np.sin(np.arange(len(part)) / 23),
}


@pytest.mark.parametrize("seconds", [3, 15])
@pytest.mark.parametrize("artefact", ARTEFACTS)
def test_an_artefact_gives_no_clean_beat_and_recovery_takes_a_few(artefact, seconds):
    subject = simulate(duration_s=100, breathing=0.1)
    samples = counts_of(subject).astype(float)
    start, stop = 40 * RATE_HZ, (40 + seconds) * RATE_HZ
    samples[start:stop] = ARTEFACTS[artefact](samples[start:stop])
    _, beats = run(samples)
    clean = beats.foot[beats.flags == 0]
    assert (clean < start).sum() > 30
    assert 0 < clean[clean > start - RATE_HZ // 4].min() - (stop - RATE_HZ // 4) < 7 * RATE_HZ


NO_PULSE = {
    "flat": lambda count: np.full(count, 1234),
    "white": lambda count: 1000 * np.random.default_rng(0).standard_normal(count),
    "random walk": lambda count: 50 * np.random.default_rng(0).standard_normal(count).cumsum(),
    "the pulse's band": lambda count: 1000 * coloured_noise(count, 1, 3),
    "50 Hz": lambda count: 1e5 * np.sin(2 * np.pi * 50 * np.arange(count) / RATE_HZ),
    "60 Hz": lambda count: 1e5 * np.sin(2 * np.pi * 60 * np.arange(count) / RATE_HZ),
    "breathing": lambda count: 1e4 * np.sin(2 * np.pi * 0.25 * np.arange(count) / RATE_HZ),
}


@pytest.mark.parametrize("signal", NO_PULSE)
def test_a_signal_with_no_pulse_gives_no_clean_beat(signal):
    sensor, beats = run(NO_PULSE[signal](600 * RATE_HZ))
    assert beats.flags.all()
    assert not has_pulse(sensor)


def test_a_trained_sensor_finds_no_clean_beat_in_an_hour_of_noise_of_the_pulses_size(subject):
    sensor, _ = run(counts_of(subject))
    noise = 2 * PULSE_COUNTS * np.random.default_rng(0).standard_normal(3600 * RATE_HZ)
    beats = detect([noise.astype(np.int32)], sensor)
    assert len(beats.flags) > 1000
    assert beats.flags.all()
