"""Reference pressures, and the beats that they end up on."""

import numpy as np
import pandas as pd
import pytest

from augpitn.core.errors import InputError
from augpitn.recordings import read_recording, write_beats
from augpitn.recordings.synthetic import simulate


@pytest.fixture
def unlabelled(frame, save):
    return save(frame.drop(columns="abp"))


@pytest.fixture
def restarted(frame, save, unlabelled):
    """Two files whose clocks both start at zero."""
    return [unlabelled, save(frame.drop(columns="abp")[:-100], "second.csv")]


@pytest.fixture
def export(subject):
    """A monitor's list of beats, on the recording's clock."""
    truth = subject.truth
    return pd.DataFrame(
        {"Time(sec)": truth.foot_s, "reSYS(mmHg)": truth.sbp_mmhg, "reDIA(mmHg)": truth.dbp_mmhg}
    ).round(3)


def errors_mmhg(beats, subject, target):
    same = np.abs(beats.time_s[:, None] - subject.truth.foot_s).argmin(axis=1)
    return np.abs(beats.pressure_mmhg[target] - getattr(subject.truth, f"{target}_mmhg")[same])


def assert_labelled_truly(beats, subject, tolerance_mmhg=0.6):
    for target in ("sbp", "dbp"):
        errors = errors_mmhg(beats[beats.usable], subject, target)
        assert np.isfinite(errors).mean() > 0.9
        assert np.nanmax(errors) < tolerance_mmhg


@pytest.mark.parametrize("extra_lag_s", [-0.6, 0, 0.4, 1.0])
def test_a_pressure_waveform_labels_each_beat_whatever_the_lag(extra_lag_s, frame, save, subject):
    frame["abp"] = frame["abp"].shift(-round(extra_lag_s * 125))
    recording = read_recording([save(frame)])
    assert_labelled_truly(recording.beats, subject)
    (note,) = [note for note in recording.notes if "lags" in note]
    assert float(note.split()[-2]) == pytest.approx(0.12 + extra_lag_s, abs=0.02)
    sbp, dbp, mean = (recording.beats.pressure_mmhg[name][-9] for name in ("sbp", "dbp", "map"))
    assert dbp < mean < (sbp + dbp) / 2


@pytest.mark.parametrize("level_mmhg", [0, 95, 290])
def test_a_flush_or_a_calibration_labels_no_beat(level_mmhg, frame, save, subject):
    frame.loc[frame["time"].between(20, 24), "abp"] = level_mmhg
    beats = read_recording([save(frame)]).beats
    errors = errors_mmhg(beats, subject, "sbp")
    assert np.isnan(errors[(beats.time_s > 20) & (beats.time_s < 24)]).all()
    assert np.nanmax(errors[beats.usable]) < 0.6
    assert np.isfinite(errors).mean() > 0.75


def test_a_reference_waveform_may_have_its_own_rate(frame, save, unlabelled, subject):
    reference = save(frame[::2].rename(columns={"abp": "line 1"})[["time", "line 1"]], "ref.csv")
    assert_labelled_truly(read_recording([unlabelled], reference=reference).beats, subject)


@pytest.mark.parametrize("in_milliseconds", [False, True])
def test_a_beat_export_is_aligned_by_time(in_milliseconds, export, save, unlabelled, subject):
    time = (export.pop("Time(sec)") - 0.3) * (1000 if in_milliseconds else 1)
    reference = save(export.assign(time=time), "ref.csv")
    assert_labelled_truly(read_recording([unlabelled], reference=reference).beats, subject, 0.001)


def test_a_beat_table_with_times_takes_a_reference(tmp_path, clean, export, save, subject):
    write_beats(clean.beats, tmp_path / "beats.csv")
    beats = read_recording([tmp_path / "beats.csv"], reference=save(export, "ref.csv")).beats
    assert_labelled_truly(beats, subject, 0.001)


def test_pressures_held_on_every_row_label_their_beats(frame, save, subject):
    beat = np.searchsorted(subject.truth.foot_s, frame["time"]) - 1
    held = frame.assign(sbp=subject.truth.sbp_mmhg[beat], dbp=subject.truth.dbp_mmhg[beat])
    assert_labelled_truly(read_recording([save(held.drop(columns="abp"))]).beats, subject, 0.001)


@pytest.mark.parametrize(
    "times",
    [
        ("12", "30", "50"),
        ("00:00:12", "00:00:30", "00:00:50"),
        ("10:00:12", "10:00:30", "10:00:50"),
        ("2024-05-01 10:00:12", "2024-05-01 10:00:30", "2024-05-01 10:00:50"),
        ("2024-05-01T08:00:12Z", "2024-05-01T08:00:30Z", "2024-05-01T08:00:50Z"),
    ],
)
def test_cuff_readings_label_the_beats_near_them_and_a_zero_none(times, frame, save):
    frame["time"] = pd.Timestamp("2024-05-01 10:00+02:00") + pd.to_timedelta(frame["time"], "s")
    cuff = pd.DataFrame({"Time": times, "Systolic": [120, 0, 140], "Diastolic": [80, 0, 90]})
    recording = read_recording([save(frame)], reference=save(cuff, "cuff.csv"))
    time_s = recording.beats.time_s
    expected = np.select([abs(time_s - 12) <= 10, abs(time_s - 50) <= 10], [120, 140], np.nan)
    np.testing.assert_array_equal(recording.beats.pressure_mmhg["sbp"], expected)
    assert any("ignored 2 impossible" in note for note in recording.notes)


def test_cuff_readings_may_be_written_as_fractions(save, unlabelled):
    cuff = save("time,bp\n10,120/80\n20,\n50,135 / 88\n", "cuff.csv")
    pressures = read_recording([unlabelled], reference=cuff).beats.pressure_mmhg
    assert (list(pressures["sbp"][[5, -5]]), list(pressures["dbp"][[5, -5]])) == (
        [120, 135],
        [80, 88],
    )


def test_kilopascals_are_converted_if_named_and_refused_if_not(frame, save, subject, refusal):
    frame["abp"] /= 7.50062
    assert "kPa" in refusal(save(frame))
    named = save(frame.rename(columns={"abp": "ABP (kPa)"}))
    assert_labelled_truly(read_recording([named]).beats, subject)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,sbp,dbp\n10,16.1,10.5\n40,17,11\n", "kPa"),
        ("time,sbp (psi)\n10,2.3\n40,2.4\n", "not in mmHg"),
        ("sbp,dbp\n120,80\n125,82\n", "no time column"),
        ("time (s),sbp\n900,120\n960,125\n", "same clock"),
        ("time,sbp\n2024-05-01 10:00:12,120\n", "same clock"),
        ("time,pulse,spo2\n10,60,98\n40,61,97\n", "no pressure column"),
        ("time,bp\n10,120\n40,125\n", "head the readings sbp"),
        ("time,sbp\n10,120\n,125\n", "line 3"),
        ("time (beats),sbp\n10,120\n40,125\n", "unit of time (beats)"),
        ("time,sbp\n0:10,120\n0:40,125\n", "'time (mm:ss)'"),
        ("time,sbp\n0.2,120\n0.5,125\n0.9,130\n", "covers only 0.7 s"),
        ("time,sbp,dbp\n10,80,120\n40,82,125\n", "swapped"),
        ("time,sbp,dbp,map\n10,93,80,120\n40,96,82,125\n", "map is not below sbp"),
        ("time,Sys,Dia,Mean\n10,93,80,120\n40,96,82,125\n", "Mean is not below Sys"),
        ("Reading Date,Reading Time,sbp\n01/05/24,00:00:10,120\n", "Reading Date is not under"),
        ("Quand,Heure,sbp\n19 mai 2024,00:00:10,120\n", "Quand is not understood"),
        ("Date;Time;sbp\n19.05.2024;10.00;120\n", "Time is not understood"),
        ("time,sbp\n10,120 mmHg\n40,16 kPa\n", "line 3"),
        ("Date,Time,sbp\n01/02/2024,00:00:10,120\n", "ISO 8601"),
    ],
)
def test_an_unusable_reference_is_refused_with_the_cause(text, cause, save, unlabelled, refusal):
    assert cause in refusal(unlabelled, reference=save(text, "cuff.csv"))


def test_one_reference_cannot_serve_files_whose_clocks_restart(export, save, restarted, refusal):
    reference = save(export, "ref.csv")
    assert "one clock" in refusal(*restarted, reference=reference)
    assert "one clock" in refusal(*restarted, reference=[reference, reference])


def test_a_beat_export_from_another_session_is_refused(save, unlabelled, refusal):
    other = simulate(seed=1, duration_s=60, heart_rate_bpm=74).truth
    export = pd.DataFrame({"time": other.foot_s, "sbp": other.sbp_mmhg})
    assert "line up" in refusal(unlabelled, reference=save(export, "ref.csv"))


def test_numbers_logged_once_a_second_label_every_beat(save, unlabelled):
    time_s = np.arange(61) + np.random.default_rng(0).uniform(0, 0.005, 61)
    log = save(pd.DataFrame({"time": time_s, "sbp": 100 + time_s}), "ref.csv")
    beats = read_recording([unlabelled], reference=log).beats
    np.testing.assert_allclose(beats.pressure_mmhg["sbp"], 100.5 + beats.time_s, atol=0.7)


def test_a_dead_pressure_line_leaves_the_beats_unlabelled(frame, save):
    frame["abp"] = np.random.default_rng(0).normal(90, 10, len(frame))
    recording = read_recording([save(frame)])
    assert np.isnan(recording.beats.pressure_mmhg["sbp"]).all()
    assert any("no clean pressure pulse" in note for note in recording.notes)


CUFF = "time (s),sbp,dbp\n12,120,80\n30,120,80\n50,140,90\n"


def readings_of(beats):
    """The systolic pressures of each reading's beats."""
    sbp = beats.pressure_mmhg["sbp"]
    assert np.array_equal(beats.reading >= 0, np.isfinite(sbp))
    return [set(sbp[beats.reading == number]) for number in range(beats.reading.max() + 1)]


def test_each_cuff_reading_is_one_observation_through_tables_and_joins(tmp_path, save, unlabelled):
    beats = read_recording([unlabelled], reference=save(CUFF, "cuff.csv")).beats
    assert readings_of(beats) == [{120}, {120}, {140}]
    write_beats(beats, tmp_path / "beats.csv")
    write_beats(beats[1:], tmp_path / "other.csv")
    joined = read_recording([tmp_path / "beats.csv", tmp_path / "other.csv"]).beats
    assert readings_of(joined) == [{120}, {120}, {140}] * 2


def test_a_reading_that_is_repeated_down_a_beat_table_is_one(tmp_path, save, unlabelled):
    cuff = save("time (s),sbp\n5,120\n35,120\n50,140\n", "cuff.csv")
    write_beats(read_recording([unlabelled], reference=cuff).beats, tmp_path / "beats.csv")
    table = pd.read_csv(tmp_path / "beats.csv").drop(columns="cuff_reading")
    assert readings_of(read_recording([save(table, "old.csv")]).beats) == [{120}, {120}, {140}]


@pytest.mark.parametrize("every_s", [0.008, 1, 5])
def test_a_reading_that_a_monitor_holds_is_one(every_s, save, unlabelled):
    time_s = np.arange(0, 60, every_s)
    log = save(pd.DataFrame({"time": time_s, "sbp": 120 + 7 * (time_s // 20)}), "ref.csv")
    recording = read_recording([unlabelled], reference=log)
    assert readings_of(recording.beats) == [{120}, {127}, {134}]
    np.testing.assert_allclose(recording.read_cuff(log).time_s, [0, 20, 40], atol=0.01)


def test_beats_with_pressures_of_their_own_have_no_reading(clean):
    assert clean.beats.reading is None
    assert clean.summary == "Pulse: bioz at 125 Hz. Reference: abp in clean.csv."


def test_several_references_are_all_used_and_none_twice(export, save, unlabelled):
    early, late = save("time,sbp\n30,120\n", "a.csv"), save("time,sbp\n45,140\n", "b.csv")
    beats = read_recording([unlabelled], reference=[early, late, early]).beats
    assert readings_of(beats) == [{120}, {140}]
    assert beats.time_s[beats.reading == 1].min() == pytest.approx(38, abs=0.5)
    mixed = read_recording([unlabelled], reference=[early, save(export[:35], "c.csv")]).beats
    assert np.isfinite(mixed.pressure_mmhg["dbp"][3:30]).all()
    assert mixed.time_s[mixed.reading == 0].min() > export["Time(sec)"][34]


@pytest.mark.parametrize(
    "again", [CUFF, "time (min),sbp,dbp\n0.833,140,90\n", "time (s),sbp\n53,140\n"]
)
def test_a_reading_that_is_in_two_references_is_one(again, save, unlabelled):
    references = [save(CUFF, "cuff.csv"), save(again, "again.csv")]
    beats = read_recording([unlabelled], reference=references).beats
    assert readings_of(beats) == [{120}, {120}, {140}]


def test_a_row_that_is_in_a_reference_twice_is_one_reading(save, unlabelled):
    cuff = save(CUFF + "12,120,80\n", "cuff.csv")
    recording = read_recording([unlabelled], reference=cuff)
    assert readings_of(recording.beats) == [{120}, {120}, {140}]
    assert list(recording.read_cuff(cuff).time_s) == [12, 30, 50]


def test_files_whose_clocks_restart_take_a_reference_each(save, restarted):
    cuffs = [save(f"time,sbp\n30,{sbp}\n", f"{sbp}.csv") for sbp in (120, 140)]
    beats = read_recording(restarted, reference=cuffs).beats
    assert readings_of(beats) == [{120}, {140}]
    assert set(beats.trial[beats.reading == 1]) == {1}


def test_readings_to_calibrate_with_are_sorted_and_kept_beyond_the_beats(clean, export, save):
    cuff = clean.read_cuff(save("time (ms),sbp\n90000,140\n0,120\n30000,0\n", "cuff.csv"))
    np.testing.assert_array_equal(cuff.time_s, [0, 90])
    np.testing.assert_array_equal(
        cuff.pressure_mmhg, [[120, np.nan, np.nan], [140, np.nan, np.nan]]
    )
    with pytest.raises(InputError, match="every beat"):
        clean.read_cuff(save(export, "export.csv"))


@pytest.fixture(scope="module")
def long_subject():
    return simulate(duration_s=300, rate_hz=64, trials=1)


@pytest.fixture
def long_pulse(long_subject, tmp_path):
    np.savez(tmp_path / "long.npz", bioz=long_subject.bioz_ohm, fs=64)
    return tmp_path / "long.npz"


def long_export(truth, time_s):
    return pd.DataFrame({"time (s)": time_s, "sbp": truth.sbp_mmhg, "dbp": truth.dbp_mmhg})


@pytest.mark.parametrize(("offset_s", "digits"), [(-3, 3), (2.5, 3), (7, 3), (-40, 3), (-0.12, 1)])
def test_the_true_lag_is_found_on_a_clock_that_is_off_or_coarse(
    offset_s, digits, long_subject, long_pulse, save
):
    export = long_export(long_subject.truth, (long_subject.truth.foot_s + offset_s).round(digits))
    beats = read_recording([long_pulse], reference=save(export, "ref.csv")).beats
    assert_labelled_truly(beats, long_subject, 0.001)


def test_a_clock_that_is_too_far_off_is_refused(long_subject, long_pulse, save, refusal):
    export = long_export(long_subject.truth, long_subject.truth.foot_s + 100)
    assert "line up" in refusal(long_pulse, reference=save(export, "ref.csv"))


def test_a_paced_heart_whose_lag_cannot_be_told_is_refused(tmp_path, save, refusal):
    phase = np.arange(6000) % 80 / 80
    np.savez(tmp_path / "paced.npz", ppg=1000 * phase * np.exp(-6 * phase), fs=100)
    sbp = np.random.default_rng(0).normal(120, 5, 75)
    export = save(pd.DataFrame({"time (s)": np.arange(75) * 0.8, "sbp": sbp}), "ref.csv")
    assert "line up" in refusal(tmp_path / "paced.npz", reference=export)


@pytest.mark.parametrize(
    "text",
    [
        "time (mins),sbp\n0.25,120\n0.75,140\n",
        "time (mm:ss),sbp,map\n0:15,120,\n0:45,140,\n",
        "time_mm_ss,sbp\n0:15,120\n0:45,140\n",
        "Time [min.],sbp\n0.25,120\n0.75,140\n",
        "minute,sbp\n0.25,120\n0.75,140\n",
        "Date,time (s),sbp\n2024-05-21,15,120\n2024-05-21,45,140\n",
        "time,sbp\n15 s,120 mmHg\n45 s,140 mmHg\n",
    ],
)
def test_the_unit_of_a_cuff_logs_times_is_obeyed(text, clean, save):
    cuff = clean.read_cuff(save(text, "cuff.csv"))
    assert (list(cuff.time_s), list(cuff.pressure_mmhg[:, 0])) == ([15, 45], [120, 140])


@pytest.mark.parametrize(
    "row",
    [
        "2024-05-{},14:00",
        "{}.05.2024,14:00:00",
        "{}/05/2024,14:00",
        "5/{}/2024,2:00 PM",
        "{}.05.24,14:00",
        "5/{}/24 2:00 PM,",
        "{}-May-24,14:00",
        "5/{}/2024,2:00\u202fPM",
        '"May {}, 2024",02:00 pm',
        "{}.05.2024 - 14:00,",
        "5/{}/2024 2:00 pm,",
    ],
)
def test_only_the_days_own_reading_in_a_diary_labels_it(row, frame, save, refusal):
    frame["time"] = pd.Timestamp("2024-05-21 13:59:30") + pd.to_timedelta(frame["time"], "s")
    before, today, after = (f"{row.format(day)},{100 + day},80\n" for day in (19, 21, 22))
    diary = save(f"Date,Time,Sys,Dia\n{after}{today}{before}", "diary.csv")
    assert readings_of(read_recording([save(frame)], reference=diary).beats) == [{121}]
    diary = save(f"Date,Time,Sys,Dia\n{before}{after}", "diary.csv")
    assert "covers 2024-05-19 14:00" in refusal(save(frame), reference=diary)


def test_a_diary_does_not_label_a_recording_whose_day_is_unknown(frame, save, refusal):
    frame["time"] = [f"10:00:{time:06.3f}" for time in frame["time"]]
    diary = save("Date,Time,Sys,Dia\n2024-05-19,10:00:30,165,101\n", "diary.csv")
    assert "same clock" in refusal(save(frame), reference=diary)


def test_a_lone_mean_above_its_systolic_labels_nothing(save, unlabelled):
    cuff = save("time,sbp,map\n10,120,93\n30,100,130\n50,140,0\n", "cuff.csv")
    assert readings_of(read_recording([unlabelled], reference=cuff).beats) == [{120}, {140}]


@pytest.mark.parametrize("heading", ["PAP (mmHg)", "S_0A_Pressure_BMP280_CAL (kPa)"])
def test_a_pressure_that_is_not_arterial_labels_nothing(heading, frame, save):
    recording = read_recording([save(frame.rename(columns={"abp": heading}))])
    assert recording.summary.endswith("Reference: none.")
