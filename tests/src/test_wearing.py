"""What a wearer meets, through the command line: a prior, readings, intervals and `evaluate`."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import augpitn
from augpitn.core.flags import Flag
from augpitn.recordings import write_beats

from commands import cli, cli_json, refusal
from wearers import wearer, with_gain


def write_cuff(path, *rows):
    path.write_text("time (s),sbp,dbp\n" + "".join(f"{t},{s:.0f},{d:.0f}\n" for t, s, d in rows))
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A study of five, one of them unreadable, and a wearer's first and later recordings."""
    folder, beats = tmp_path_factory.mktemp("wearing"), wearer(20, 1000, sbp=135)
    (folder / "study").mkdir()
    for seed in range(1, 5):
        write_beats(wearer(seed, sbp=100 + 10 * seed), folder / f"study/s{seed}.csv")
    (folder / "study/s0.csv").write_text("")
    write_beats(replace(beats[:200], pressure_mmhg={}), folder / "first.csv")
    near = np.abs(beats.time_s - 60) <= 10
    write_cuff(folder / "cuff.csv", (60, *(p[near].mean() for p in beats.pressure_mmhg.values())))
    later = replace(beats, flags=(np.arange(1000) % 50 == 7) * int(Flag.NOISY))[200:]
    write_beats(later, folder / "later.csv")
    return folder


@pytest.fixture(scope="module")
def run(folder):
    made = cli_json("prior", "study", "--out", "a.prior", "--jobs", 1, cwd=folder)
    assert (made["people"], list(made["left_out"])) == (4, ["s0"])
    options = "first.csv", "--reference", "cuff.csv", "--out", "run"
    assert "pass --prior" in refusal("train", *options, cwd=folder)
    trained = cli_json("train", *options, "--prior", "a.prior", cwd=folder)
    assert (trained["calibration"]["sbp"]["readings"], trained["scores"]) == (1, {})
    assert trained["prior_sha256"] == made["sha256"] and "unproven" in trained["warnings"][0]
    run = augpitn.Run(folder / "run")
    run.export()
    return run


def test_predict_writes_times_and_intervals_and_no_pressure_for_a_poor_beat(run, folder, tmp_path):
    cli("predict", run.folder, folder / "later.csv", "--out", tmp_path / "out.csv")
    table = pd.read_csv(tmp_path / "out.csv")
    pressures = ["sbp", "dbp", "sbp_low", "sbp_high", "dbp_low", "dbp_high"]
    assert list(table) == ["beat", *pressures[:2], "flags", "time_s", *pressures[2:]]
    assert table.time_s.to_numpy() == pytest.approx(0.8 * np.arange(200, 1000))
    poor = (table["flags"] == "noisy").to_numpy()
    assert poor.sum() == 16 and (table[pressures].isna().to_numpy() == poor[:, None]).all()
    assert ((table.sbp_low < table.sbp) & (table.sbp < table.sbp_high))[~poor].all()


def test_evaluate_scores_a_later_recording_beside_holding_and_gates_ci(run, folder, tmp_path):
    options = run.folder, folder / "later.csv", "--engine", "int", "--junit", tmp_path / "e.xml"
    found = cli_json("evaluate", *options, "--max-mae", 4, "--min-coverage", 0.8, "--beat-holding")
    scores, standing = found["scores"]["sbp"], found["standing"]["sbp"]
    assert scores["model"]["beats"] == found["answered_beats"] == 784
    assert scores["model"]["rmse_mmhg"] < 4 < 9 < scores["mean"]["rmse_mmhg"]
    assert (standing["verdict"], standing["changes"]["right_way"]) == ("better than holding", 1)
    assert not ElementTree.parse(tmp_path / "e.xml").findall(".//failure")

    assert "SBP MAE" in cli("evaluate", *options, "--max-mae", 0.1, status=1).stderr
    assert "limit 0.1" in ElementTree.parse(tmp_path / "e.xml").find(".//failure").get("message")
    refusal("evaluate", run.folder, folder / "first.csv", *options[2:])
    assert "--reference" in ElementTree.parse(tmp_path / "e.xml").find(".//failure").get("message")


def test_a_reading_that_calibrates_is_held_by_the_baseline_and_never_scored(run, folder, tmp_path):
    handed = write_cuff(tmp_path / "handed.csv", (300, 150, 90))
    others = write_cuff(tmp_path / "others.csv", (400, 140, 85), (500, 170, 95))
    source = augpitn.Source(folder / "later.csv", reference=[handed, others])
    scores = run.evaluate(source, calibrate=handed).scores["sbp"]
    assert (scores["model"].beats, scores["mean"].mae_mmhg) == (2, 15)
    with pytest.raises(augpitn.AugpitnError, match="but those that it was calibrated with"):
        run.evaluate(replace(source, reference=handed), calibrate=handed)


def test_scores_on_the_training_readings_are_named_as_such(run, folder):
    found = run.evaluate(augpitn.Source(folder / "first.csv", reference=folder / "cuff.csv"))
    assert found.standing["sbp"].withheld == "the model was trained on these very pressures"


def test_readings_change_later_beats_and_one_that_is_not_used_is_named(run, folder, tmp_path):
    cuff = write_cuff(tmp_path / "cuff.csv", (100, 150, 90), (400, 190, 110))
    plain, table = (run.predict(folder / "later.csv", "int", each) for each in (None, cuff))
    assert table[table.time_s < 400].equals(plain[plain.time_s < 400])
    assert (table.sbp - plain.sbp)[table.time_s >= 400].min() > 30
    assert "at 100 s was not used" in table.attrs["notes"][-1]
    with pytest.raises(augpitn.AugpitnError, match="no other reading was used"):
        run.predict(folder / "later.csv", calibrate=write_cuff(cuff, (100, 150, 90)))


def test_every_engine_flags_the_same_beats_of_another_wearer(run, copy_of, tmp_path):
    write_beats(with_gain(wearer(20, hump=0.7), 1.4, start=300), tmp_path / "other.csv")
    run = copy_of(run)
    tables = [run.predict(tmp_path / "other.csv"), run.predict(tmp_path / "other.csv", "int")]
    run.export("int16x8")
    tables.append(run.predict(tmp_path / "other.csv", "int"))
    flags = [table["flags"].str.replace(" saturated", "").tolist() for table in tables]
    assert flags[0] == flags[1] == flags[2]
    assert set(flags[0]) == {"unfamiliar", "unfamiliar stepped"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ("train", "a.csv", "--out", "r", "--signal", "a", "--signal=b"),
            "--signal is given 2 times",
        ),
        (("predict", "run", "later.csv", "--out", "o", "--reference", "cuff.csv"), "--calibrate"),
        (("train", "first.csv", "--out", "r", "--prior", "cuff.csv"), "is not a prior"),
        (
            ("train", "first.csv", "--out", "r", "--prior", "a.prior", "--model", "deeponet"),
            "no prior",
        ),
        (("prior", "study", "--out", "cuff.csv"), "exists and is no prior"),
    ],
)
def test_an_option_that_would_be_lost_is_refused(run, folder, arguments, message):
    assert message in refusal(*arguments, cwd=folder)


def test_json_carries_the_cause_of_a_usage_error():
    assert "--out" in cli_json("train", "rec.csv", status=2)["error"]
