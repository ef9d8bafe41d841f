"""Beat tables, as CSV and as their authors' pickles."""

import gzip
import os
import pickle

import numpy as np
import pandas as pd
import pytest

from augpitn.recordings import read_recording, write_beats


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    names = ["phys_feat_1", "phys_feat_2", "phys_feat_3", *(f"x{n}" for n in range(12))]
    frame = pd.DataFrame(rng.uniform(1, 2, (6, 15)), columns=names)
    return frame.assign(trial_id=1, sys=[120.0, 121, 122, 123, 124, 125])


def test_a_written_table_gives_the_detectors_integers_back(tmp_path, clean, assert_same_beats):
    write_beats(clean.beats, tmp_path / "beats.csv")
    recording = read_recording([tmp_path / "beats.csv"])
    assert_same_beats(recording.beats, clean.beats)
    assert (recording.sensor, recording.segments) == (None, ())
    ours, theirs = (
        np.rint(b.values / clean.beats.resolution) for b in (recording.beats, clean.beats)
    )
    np.testing.assert_array_equal(ours, theirs)


def test_columns_are_found_by_name_in_any_order(table, save):
    beats = read_recording([save(table[sorted(table.columns)])]).beats
    np.testing.assert_allclose(beats.values, table.iloc[:, :15])
    assert list(beats.pressure_mmhg) == ["sbp"]


@pytest.mark.parametrize("ids", [[7, 7, 3, 3, 7, 7], ["rest", "rest", "2", "2", "rest", "Rest"]])
def test_a_trial_id_that_recurs_is_a_new_trial(ids, table, save):
    path = save(table.assign(trial_id=ids))
    assert list(read_recording([path]).beats.trial) == [0, 0, 1, 1, 2, 2]
    other = save(table.assign(trial_id=ids, sys=table["sys"] + 1), "other.csv")
    assert list(read_recording([path, other]).beats.trial[6:]) == [3, 3, 4, 4, 5, 5]


def test_blank_and_impossible_pressures_are_unlabelled(table, save):
    beats = read_recording([save(table.assign(sys=[120, None, 0, 999, "n/a", 125]))]).beats
    np.testing.assert_array_equal(beats.pressure_mmhg["sbp"], [120, *[np.nan] * 4, 125])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t: t.drop(columns="phys_feat_2"), "no column phys_feat_2"),
        (lambda t: t.drop(columns="x4"), "no column x4"),
        (lambda t: t.drop(columns="trial_id"), "no column trial_id"),
        (lambda t: t.assign(x3=[1, 2, "oops", 4, 5, 6]), "line 4: x3 is 'oops'"),
        (lambda t: t.assign(x3=[1, 2, 3, np.inf, 5, 6]), "line 5: x3 is blank or not finite"),
        (lambda t: t.assign(trial_id=[1, None, 1, 1, 1, 1]), "line 3: trial_id is blank"),
        (lambda t: t.assign(flags="wobbly"), "no flag called 'wobbly'"),
        (lambda t: t.assign(sbp=t["sys"]), "more than one column for sbp"),
        (lambda t: t.assign(sys=t["sys"] / 7.5), "kPa"),
    ],
)
def test_a_faulty_table_is_refused_with_the_cause(change, cause, table, save, refusal):
    assert cause in refusal(save(change(table)))


def test_tables_and_waveforms_do_not_mix(table, frame, save, refusal):
    assert "one kind" in refusal(save(table), save(frame, "raw.csv"))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_loading_a_pickle_never_runs_its_code(pack, tmp_path, refusal):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "beats.pkl").write_bytes(pack(pickle.dumps(MakesAFolder())))
    assert "mkdir, which is not allowed" in refusal(tmp_path / "beats.pkl")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("content", [pickle.dumps([1, 2]), pickle.dumps(np.ones(99))[:80]])
def test_a_pickle_of_something_else_is_refused(content, tmp_path, refusal):
    (tmp_path / "beats.pkl").write_bytes(content)
    assert "cannot be read as a pickle" in refusal(tmp_path / "beats.pkl")


@pytest.mark.parametrize(
    ("pickled", "converted", "target"),
    [("demo_data.pkl", "pitn_demo.csv", "dbp"), ("data_demo_pinn_bioz_bp", "sel_demo.csv", "sbp")],
)
def test_the_authors_pickles_read_as_their_csv_forms(pickled, converted, target, data):
    ours, theirs = (read_recording([data / "beats" / name]).beats for name in (pickled, converted))
    np.testing.assert_allclose(ours.values, theirs.values, rtol=1e-7)
    np.testing.assert_allclose(ours.pressure_mmhg[target], theirs.pressure_mmhg[target])
    np.testing.assert_array_equal(ours.trial, theirs.trial)
