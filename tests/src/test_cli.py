import os
import signal
import subprocess
import sys
import time
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from commands import AUGPITN, cli, cli_json, contents, refusal


@pytest.fixture
def table(table_file):
    return pd.read_csv(table_file)


@pytest.fixture
def run(table_run, copy_of):
    return copy_of(table_run).folder


def test_help_and_boards_load_none_of_the_heavy_libraries():
    for command in ("--help", "boards"):
        result = subprocess.run(
            [sys.executable, "-X", "importtime", *AUGPITN[1:], command],
            capture_output=True,
            text=True,
        )
        imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
        assert "typer" in imported
        assert not imported & {"numpy", "pandas", "torch", "jinja2"}


def test_only_training_imports_torch(run, table_file):
    script = (
        "import sys, augpitn; run = augpitn.Run(sys.argv[1]); run.export(); run.report(); "
        "run.validate(sys.argv[2], sim='sim-m4'); run.predict(sys.argv[2]); sys.exit('torch' "
        "in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, run, table_file], check=True)


def test_boards_says_what_has_been_run():
    printed = cli("boards").stdout
    assert "None has been run on hardware" in printed
    assert {board["name"]: board["what_has_been_run"] for board in cli_json("boards")["boards"]}[
        "nrf52840-dk"
    ] == "emulated in Renode"


def test_doctor_says_how_to_get_what_is_missing():
    lines = cli("doctor", env=os.environ | {"PATH": ""}).stdout.splitlines()
    assert any("qemu-system-arm" in line and "missing: apt install" in line for line in lines)


def test_train_takes_several_targets_and_prints_the_baselines(table, tmp_path):
    table[:120].to_csv(tmp_path / "a b.csv", index=False)
    printed = cli(
        "train", tmp_path / "a b.csv", "--out", tmp_path / "run", "--target", "map", "sbp"
    ).stdout
    assert all(
        f"{target} {name}" in printed
        for target in ("MAP", "SBP")
        for name in ("model", "hold the calibration", "ridge")
    )
    assert "DBP" not in printed
    assert "before them" in printed


def test_train_says_plainly_when_too_little_was_held_out_to_tell(table, tmp_path):
    table[:120].drop(columns=["dbp", "map"]).to_csv(tmp_path / "short.csv", index=False)
    result = cli_json("train", tmp_path / "short.csv", "--out", tmp_path / "run")
    assert any("The SBP model is unproven" in warning for warning in result["warnings"])


def test_predict_writes_a_row_per_beat_with_either_engine(run, table, table_file, tmp_path):
    for engine in ("float", "int"):
        cli("predict", run, table_file, "--out", tmp_path / f"{engine}.csv", "--engine", engine)
    exact, integer = (pd.read_csv(tmp_path / f"{engine}.csv") for engine in ("float", "int"))
    assert list(exact) == ["beat", "dbp", "flags", "time_s", "dbp_low", "dbp_high"]
    assert list(exact.beat) == list(range(len(table)))
    clean = integer["flags"].isna()
    assert 0 < np.abs(exact.dbp - integer.dbp)[clean].max() < 1.5
    assert exact["flags"][0].startswith("settling")


def test_validate_and_bench_give_the_documented_json(run, table_file, tmp_path):
    validation = cli_json(
        "validate", run, table_file, "--sim", "sim-m4", "--junit", tmp_path / "junit.xml"
    )
    assert (
        validation["passed"] and validation["beats"] > 200 and validation["mismatched_beats"] == 0
    )
    assert 0 < validation["parity_rmse_mmhg"] < validation["parity_max_mmhg"] < 2
    assert ElementTree.parse(tmp_path / "junit.xml").find("testsuite").get("failures") == "0"
    of_run, of_file = (
        cli_json("bench", model, "--board", "sim-m0")
        for model in (run, run / "export/model.tflite")
    )
    for key in ("instructions", "flash_bytes", "ram_bytes"):
        assert of_run[key] > 0 and of_file[key] > 0
    assert of_run["macs"] >= of_file["macs"] and of_run["mismatches"] == of_file["mismatches"] == 0


def test_a_failed_check_exits_1_and_a_failed_link_3(run, table_file, tmp_path):
    assert "device against float" in refusal(
        "validate", run, table_file, "--sim", "sim-m4", "--max-rmse", "0", status=1
    )
    junit = tmp_path / "junit.xml"
    result = cli_json(
        "validate", run, table_file, "--port", tmp_path / "<&\x01", "--junit", junit, status=3
    )
    assert not result["passed"]
    assert "<&" in ElementTree.parse(junit).find(".//failure").get("message")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda t: t.drop(columns="phys_feat_2"), "phys_feat_2"),
        (
            lambda t: t.astype({"x3": object}).assign(
                x3=lambda t: t.x3.where(t.index != 7, "oops")
            ),
            "oops",
        ),
        (lambda t: t.assign(sbp=np.nan, dbp=np.nan, map=np.nan), "label"),
        (lambda t: t.assign(**dict.fromkeys(t.filter(regex="^x|^phys"), 1.0)), "constant"),
    ],
    ids=["missing column", "text cell", "no labels", "constant signal"],
)
def test_a_bad_table_gives_one_line_and_leaves_the_run_intact(run, table, tmp_path, spoil, cause):
    spoil(table).to_csv(tmp_path / "bad.csv", index=False)
    before = contents(run)
    assert cause in refusal("train", tmp_path / "bad.csv", "--out", run)
    assert contents(run) == before


@pytest.mark.parametrize(
    "samples",
    [np.zeros(20_000), np.random.default_rng(0).normal(size=20_000)],
    ids=["flat", "noise"],
)
def test_a_signal_with_no_pulse_is_not_trained_on(tmp_path, samples):
    np.save(tmp_path / "signal.npy", samples)
    assert "no pulse" in refusal(
        "train", tmp_path / "signal.npy", "--rate", 250, "--out", tmp_path / "run"
    )
    assert not (tmp_path / "run").exists()


def test_other_mistakes_give_one_line_too(run, raw_file, table_file, tmp_path):
    out = tmp_path / "out.csv"
    assert "does not exist" in refusal("export", tmp_path / "nowhere")
    assert "trained on a beat table" in refusal("predict", run, raw_file, "--out", out)
    assert "also an input" in refusal("predict", run, table_file, "--out", table_file)
    assert "part of a run" in refusal(
        "predict", run, table_file, "--out", run / "export/model.tflite"
    )
    assert "part of a run" in refusal("beats", table_file, "--out", run / "run.json")
    assert "also an input" in refusal("beats", raw_file, "--out", raw_file)
    assert "no HTML page" in refusal("report", run, "--out", table_file)
    assert "cannot write" in refusal("predict", run, table_file, "--out", tmp_path)
    assert "there is no board" in refusal("build", run, "--board", "uno")
    assert "no emulator" in refusal("validate", run, table_file, "--sim", "microbit-v2")
    assert "not a .tflite" in refusal("bench", table_file)
    assert "choose another --out" in refusal("train", table_file, "--out", table_file.parent)
    assert "does not exist" in cli_json("export", tmp_path / "nowhere", status=2)["error"]
    assert not cli_json("export", run, "--precision", "int4", status=2)["passed"]


def test_an_earlier_pass_does_not_stay_in_the_junit_file(run, table_file, tmp_path):
    junit = tmp_path / "junit.xml"
    cli("validate", run, table_file, "--sim", "sim-m4", "--junit", junit)
    (run / "export/c/augpitn_conv.h").unlink()
    assert "export again" in refusal(
        "validate", run, table_file, "--sim", "sim-m4", "--junit", junit
    )
    assert ElementTree.parse(junit).find("testsuite").get("failures") == "1"


def test_a_killed_train_leaves_the_run_intact(run, table_file):
    before = contents(run)
    with subprocess.Popen([*AUGPITN, "train", table_file, "--out", run, "--seed", "5"]) as training:
        time.sleep(1.5)
        training.send_signal(signal.SIGTERM)
    assert training.returncode != 0
    assert contents(run) == before
