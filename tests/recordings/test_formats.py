"""Binary formats, JSON, and several files as one recording."""

import json

import edfio
import numpy as np
import pandas as pd
import pytest
import wfdb
from scipy.io import savemat

from augpitn.recordings import read_recording


def records(frame):
    return frame.to_records(index=False)


WRITERS = {
    "named.npz": lambda path, f: np.savez(path, bioz=f["bioz"], abp=f["abp"], fs=125),
    "records.npy": lambda path, f: np.save(path, records(f)),
    "lists.json": lambda path, f: path.write_text(json.dumps(f.to_dict("list"))),
    "records.json": lambda path, f: f.to_json(path, orient="records"),
    "pandas.json": lambda path, f: f.to_json(path),
    "lines.jsonl": lambda path, f: f.to_json(path, orient="records", lines=True),
    "arrays.mat": lambda path, f: savemat(path, {"bioz": f[["bioz"]], "abp": f["abp"], "Fs": 125}),
    "struct.mat": lambda path, f: savemat(path, {"visit": f.to_dict("list")}),
    "sheet.xlsx": lambda path, f: f.to_excel(path, index=False, startrow=2),
    "text.csv.gz": lambda path, f: f.to_csv(path, index=False),
    "text.tsv.gz": lambda path, f: f.to_csv(path, index=False, sep="\t"),
    "records.json.gz": lambda path, f: f.to_json(path, orient="records"),
    "nested.json": lambda path, f: path.write_text(
        json.dumps(
            {"Sample Rate": 125, "gains": [1, 2], "data": f[["bioz", "abp"]].to_dict("list")}
        )
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_arrays_give_the_same_beats_as_text(name, tmp_path, frame, clean, assert_same_beats):
    WRITERS[name](tmp_path / name, frame)
    assert_same_beats(read_recording([tmp_path / name]).beats, clean.beats)


@pytest.mark.parametrize("transposed", [False, True])
def test_a_matrix_is_read_either_way_round(transposed, tmp_path, frame, clean, assert_same_beats):
    matrix = frame[["time", "bioz"]].to_numpy()
    np.save(tmp_path / "rec.npy", matrix.T if transposed else matrix)
    assert_same_beats(read_recording([tmp_path / "rec.npy"]).beats, clean.beats, labels=False)


def test_a_workbooks_longest_sheet_is_read_and_named(tmp_path, frame):
    with pd.ExcelWriter(tmp_path / "rec.xlsx") as book:
        pd.DataFrame({"age": [31]}).to_excel(book, sheet_name="Subject")
        frame[:500].to_excel(book, sheet_name="Samples", index=False)
    recording = read_recording([tmp_path / "rec.xlsx"])
    assert len(recording.segments[0]) == 500
    assert "rec.xlsx: read only its longest sheet, Samples" in recording.notes


def assert_close_to(beats, clean):
    """As close as 16 bits allow."""
    np.testing.assert_allclose(beats.time_s, clean.time_s, atol=0.01)
    np.testing.assert_allclose(beats.features, clean.features, rtol=0.02)
    for target, pressures in clean.pressure_mmhg.items():
        assert np.nanmedian(np.abs(beats.pressure_mmhg[target] - pressures)) < 0.3


def test_edf_channels_may_have_different_rates(tmp_path, frame, clean):
    pressure = np.interp(np.arange(0, 60, 1 / 200), frame["time"], frame["abp"])
    signals = [
        edfio.EdfSignal(frame["bioz"].to_numpy(), 125, label="BioZ", physical_dimension="Ohm"),
        edfio.EdfSignal(pressure, 200, label="ABP", physical_dimension="mmHg"),
    ]
    edfio.Edf(signals).write(tmp_path / "rec.edf")
    assert_close_to(read_recording([tmp_path / "rec.edf"]).beats, clean.beats)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", ["rec", "rec.hea", "rec.dat"])
def test_a_wfdb_record_opens_by_any_of_its_names(name, tmp_path, frame, clean):
    signals = frame[["bioz", "abp"]].to_numpy()
    wfdb.wrsamp(
        "rec", 125, ["Ohm", "mmHg"], ["BioZ", "ABP"], signals, fmt=["16"] * 2, write_dir=tmp_path
    )
    assert_close_to(read_recording([tmp_path / name]).beats, clean.beats)


@pytest.mark.parametrize(
    "name", ["rec.edf", "rec.hea", "rec.npy", "rec.json", "rec.xlsx", "rec.mat"]
)
def test_a_damaged_or_foreign_file_is_refused_by_name(name, save, refusal):
    assert name in refusal(save("{not what it claims", name))


@pytest.mark.parametrize(
    ("start", "kind"),
    [
        (b"PAR1", "Parquet"),
        (b"\x89HDF\r\n", "HDF5"),
        (b"MATLAB 7.3 MAT", "-v7"),
        (b"\x1f\x8b", "read"),
    ],
)
def test_another_format_is_called_by_its_name(start, kind, tmp_path, refusal):
    (tmp_path / "rec.bin").write_bytes(start + bytes(100))
    assert kind in refusal(tmp_path / "rec.bin")


def at_100_hz(frame):
    return np.interp(np.arange(6000) / 100, frame["time"], frame["abp"]).tolist()


NESTS = {
    "a rate in each": lambda z, p, slow: {
        "abp": {"fs": 100, "data": slow},
        "bioz": {"fs": 125, "data": z},
    },
    "a list of channels": lambda z, p, slow: [
        {"label": "abp", "sample_rate": 100, "samples": slow},
        {"label": "bioz", "sample_rate": 125, "samples": z},
    ],
    "a mapping of rates": lambda z, p, slow: {"fs": {"z": 125, "abp": 100}, "z": z, "abp": slow},
    "a rate after each": lambda z, p, slow: {"z_rate": 125, "bp_rate_hz": 100, "z": z, "bp": slow},
    "a rate for one": lambda z, p, slow: {"fs": 125, "fs_abp": 100, "bioz": z, "abp": slow},
    "an excitation": lambda z, p, slow: {"frequency": 100, "fs": 125, "bioz": z, "abp": p},
    "settings apart": lambda z, p, slow: {"meta": {"fs": 125}, "bioz": z, "abp": p},
    "a longer ECG": lambda z, p, slow: {"fs": 125, "bioz": z, "ecg": [*p, 0], "abp": p},
    "a shorter pressure": lambda z, p, slow: {"fs": 125, "bioz": z, "abp": p[:-1]},
    "one time more": lambda z, p, slow: {"t": [n / 125 for n in range(7501)], "bioz": z, "abp": p},
}


@pytest.mark.parametrize("nest", NESTS)
def test_each_array_has_its_own_rate_and_length(nest, frame, save, clean):
    content = NESTS[nest](list(frame["bioz"]), list(frame["abp"]), at_100_hz(frame))
    assert_close_to(read_recording([save(json.dumps(content), "rec.json")]).beats, clean.beats)


@pytest.mark.parametrize(
    ("content", "rate_hz", "cause"),
    [
        (lambda z, slow: {"fs": 125, "bioz": z, "abp": slow}, None, "--rate"),
        (lambda z, slow: {"fs": 125, "bioz": z, "abp": slow}, 125, "fs_abp"),
        (lambda z, slow: {"frequency": 100, "bioz": z}, None, "--rate"),
        (lambda z, slow: {"fs": 125, "sample_rate": 100, "bioz": z}, None, "100 and 125"),
        (lambda z, slow: {"fs": 125, "ecg": z}, None, "--signal 'ecg'"),
        (lambda z, slow: {f"key{n}": [n, n] for n in range(2000)}, None, "1,000 names"),
        (lambda z, slow: [{f"key{n}": n} for n in range(2000)], None, "1,000 names"),
    ],
)
def test_arrays_in_doubt_are_refused(content, rate_hz, cause, frame, save, refusal):
    text = json.dumps(content(list(frame["bioz"]), at_100_hz(frame)))
    assert cause in refusal(save(text, "rec.json"), rate_hz=rate_hz)


def test_a_complex_impedance_is_refused(tmp_path, frame, refusal):
    savemat(tmp_path / "rec.mat", {"bioz": frame["bioz"].to_numpy() + 1j, "fs": 125})
    assert "bioz is complex" in refusal(tmp_path / "rec.mat")


def edf_bytes(frame, **options):
    signals = [
        edfio.EdfSignal(frame[name].to_numpy(), 125, label=name, physical_dimension=unit)
        for name, unit in (("bioz", "Ohm"), ("abp", "mmHg"))
    ]
    return edfio.Edf(signals, **options).to_bytes()


EDF_HABITS = {
    "short records": lambda f: edf_bytes(f, data_record_duration=0.2, annotations=()),
    "no count": lambda f: (plain := edf_bytes(f))[:236] + b"-1      " + plain[244:],
    "trailing bytes": lambda f: edf_bytes(f) + bytes(5001),
}


@pytest.mark.parametrize("habit", EDF_HABITS)
def test_an_edf_file_is_read_as_recorders_leave_it(habit, tmp_path, frame, clean):
    (tmp_path / "rec.edf").write_bytes(EDF_HABITS[habit](frame))
    recording = read_recording([tmp_path / "rec.edf"])
    assert_close_to(recording.beats, clean.beats)
    assert len(recording.segments[0]) == len(frame)


def test_an_edf_channel_with_equal_limits_is_not_in_its_unit(tmp_path, frame, refusal):
    content = bytearray(edf_bytes(frame))
    content[488:496] = content[472:480]  # The second channel's physical maximum and minimum.
    (tmp_path / "rec.edf").write_bytes(content)
    assert "abp (uncalibrated) is not in mmHg" in refusal(tmp_path / "rec.edf")


def save_trial(save, frame, folder, trial):
    time_s = 300 + frame["time"]
    bioz = frame.assign(time=time_s, BioZ1=frame["bioz"] * 1000, BioZ2=frame["bioz"] * 900)
    save(bioz[["time", "BioZ1", "BioZ2"]], f"{folder}/data_trial{trial:02}_bioz.csv")
    pressure = frame.assign(time=time_s, FinapresBP=frame["abp"] + trial)[["time", "FinapresBP"]]
    save(pressure, f"{folder}/data_trial{trial:02}_finapresBP.csv")


def test_each_trial_of_a_graphene_folder_is_labelled_by_its_own_file(tmp_path, frame, save, clean):
    for setup, trial in ((10, 7), (2, 1)):
        save_trial(save, frame, f"subject1_day1/setup{setup}_rest", trial)
    beats = read_recording([tmp_path / "subject1_day1"], signal="BioZ1").beats
    for trial, offset_mmhg in enumerate((1, 7)):
        own = beats[beats.trial == trial]
        np.testing.assert_allclose(own.time_s, clean.beats.time_s + 300)
        expected = clean.beats.pressure_mmhg["dbp"] + offset_mmhg
        np.testing.assert_allclose(own.pressure_mmhg["dbp"], expected)


def test_a_folder_of_several_people_is_refused(tmp_path, frame, save, refusal):
    for subject in (1, 2):
        save_trial(save, frame[:10], f"subject{subject}_day1/setup01_rest", 1)
    assert "subject1, subject2" in refusal(tmp_path, signal="BioZ1")


def test_several_files_become_trials_at_the_first_ones_rate(frame, save, clean):
    recording = read_recording([save(frame), save(frame[::2].drop(columns="abp"), "half.csv")])
    first, second = (recording.beats[recording.beats.trial == trial] for trial in (0, 1))
    assert recording.sensor.rate_hz == 125
    assert len(recording.segments) == 2
    np.testing.assert_allclose(second.time_s[-30:], first.time_s[-30:], atol=0.02)
    assert np.isnan(second.pressure_mmhg["sbp"]).all()


@pytest.mark.parametrize("again", ["clean.csv", "copy.csv"])
def test_a_file_that_is_given_twice_is_read_once(again, tmp_path, frame, save, clean):
    recording = read_recording([tmp_path / "clean.csv", save(frame, again)])
    np.testing.assert_array_equal(recording.beats.values, clean.beats.values)
    assert recording.notes[0] == f"{again}: left out, as it repeats {tmp_path / 'clean.csv'}"


def test_a_file_that_is_also_in_a_folder_is_read_once(tmp_path, frame, save, clean):
    save_trial(save, frame, "visit", 1)
    paths = [tmp_path / "visit", tmp_path / "visit" / "data_trial01_bioz.csv"]
    assert len(read_recording(paths, signal="BioZ1").beats) == len(clean.beats)


def test_several_files_in_unlike_units_are_refused(frame, save, refusal):
    other = save(frame.assign(bioz=frame["bioz"] / 1000), "other.csv")
    assert "other.csv" in refusal(save(frame), other)
