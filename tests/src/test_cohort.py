import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import augpitn
from augpitn.recordings import write_beats
from augpitn.subjects import find_subjects, source_of

from commands import cli, cli_json
from wearers import cuffed, wearer


@pytest.fixture
def study(table_file, tmp_path):
    """Two subjects, one of them in two files, and one whose file is broken."""
    table, folder = pd.read_csv(table_file).drop(columns=["sbp", "map"]), tmp_path / "a study"
    (folder / "s2").mkdir(parents=True)
    table[:80].to_csv(folder / "s1.csv", index=False)
    table[80:130].to_csv(folder / "s2/morning.csv", index=False)
    table[130:180].to_csv(folder / "s2/night.csv", index=False)
    (folder / "s0.csv").write_text("")
    (folder / "README.md").write_text("notes")
    return folder


def test_one_failure_stops_nobody_and_a_rerun_does_only_what_is_left(study, tmp_path):
    out = tmp_path / "out"
    first = cli_json("cohort", study, "--out", out, "--jobs", 2, status=1)
    assert [(s["name"], bool(s["error"]), s["resumed"]) for s in first["subjects"]] == [
        ("s0", True, False),
        ("s1", False, False),
        ("s2", False, False),
    ]
    assert first["pooled"]["dbp"]["pairs"] == sum(
        s["scores"]["dbp"]["beats"] for s in first["subjects"][1:]
    )
    assert json.loads((out / "cohort.json").read_text()) == first

    (study / "s0.csv").unlink()
    (study / "s2/night.csv").unlink()
    printed = cli("cohort", study, "--out", out, "--jobs", 1).stdout
    assert [
        "passed earlier" in line for line in printed.splitlines() if line.startswith(("s1", "s2"))
    ] == [True, False]


def test_accuracy_is_a_verdict_apart_from_parity_with_a_prior_from_the_others(tmp_path):
    study, times_s = tmp_path / "<b>study", np.arange(12, 320, 25)
    study.mkdir()
    for seed in range(1, 4):
        write_beats(cuffed(wearer(seed, swing=25), times_s), study / f"s{seed}.csv")
    noise = np.random.default_rng(0).normal(120, 4, 400)
    write_beats(replace(wearer(swing=0), pressure_mmhg={"sbp": noise}), study / "<i>random.csv")
    options = "--out", tmp_path / "out", "--prior-from-others", "--target", "sbp", "--jobs", 1
    cohort = cli_json("cohort", study, *options)
    random, *others = cohort["subjects"]
    assert all(subject["parity_passed"] for subject in cohort["subjects"])
    assert random["standing"]["sbp"]["verdict"] == "no better than holding"
    assert random["scores"]["sbp"]["within_aami"] is None
    assert cohort["pooled"]["sbp"]["pairs"] == 200 + 3 * 6
    priors = {augpitn.Run(run).stored.origin.prior_sha256 for run in (tmp_path / "out").glob("*/")}
    assert len(priors) == 4
    for subject in others:
        assert (
            subject["scores"]["sbp"]["rmse_mmhg"] < subject["hold_scores"]["sbp"]["rmse_mmhg"] / 2
        )
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "no better than holding" in page and "&lt;i&gt;random" in page and "<b>study" not in page


def test_a_dask_cluster_on_loopback_does_the_work(study, tmp_path):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        cohort = augpitn.run_cohort(study, tmp_path / "out", dask=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks >= 3
        (study / "s3.csv").write_bytes((study / "s1.csv").read_bytes())
        made = augpitn.make_prior(study, tmp_path / "a.prior", dask=cluster.scheduler_address)
    assert made == augpitn.make_prior(study, tmp_path / "a.prior", jobs=1)
    assert [subject.error is None for subject in cohort.subjects] == [False, True, True]
    assert cohort.pooled["dbp"].subjects == 2


def test_subjects_are_told_apart_by_name(tmp_path):
    names = [
        "ann.hea",
        "ann.mat",
        "ann_reference.csv",
        "subject1_day1/s/t_bioz.csv",
        "subject1_day2/s/t_bioz.csv",
        "out/x",
        ".DS_Store",
    ]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    sources = {
        name: source_of(entries, None, None)
        for name, entries in find_subjects(tmp_path, tmp_path / "out").items()
    }
    assert sources == {
        "ann": augpitn.Source([tmp_path / "ann.hea"], reference=tmp_path / "ann_reference.csv"),
        "subject1": augpitn.Source([tmp_path / "subject1_day1", tmp_path / "subject1_day2"]),
    }
