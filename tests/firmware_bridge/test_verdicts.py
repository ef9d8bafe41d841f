"""A verdict says only what was shown, and the last attempt is the one that stands."""

import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import augpitn
from augpitn.core.errors import InputError
from augpitn.core.flags import Flag
from augpitn.firmware_bridge.attempts import last_attempt

from commands import cli_json

OLDER = Path(__file__).parents[1] / "core/run_format_1"


def failures(validation):
    return {check.name: check.detail for check in validation.checks if not check.passed}


def test_a_later_failure_replaces_a_pass(table_run, table_file, copy_of, tmp_path):
    run = copy_of(table_run)
    assert last_attempt(run.stored) is None
    run.validate(table_file, sim="sim-m4")
    passed = last_attempt(run.stored)
    assert passed.validation.passed and passed.is_current and len(passed.beats) > 200
    assert abs(datetime.now(UTC) - passed.date) < timedelta(minutes=10)

    run.validate(table_file, port=str(tmp_path / "none"))
    failed = last_attempt(run.stored)
    assert not failed.validation.passed and failed.beats is None
    assert "cannot open" in failed.validation.error
    assert "constants intact" not in run.report().read_text()


def test_a_verdict_is_not_for_an_export_that_has_changed(table_run, table_file, copy_of):
    run = copy_of(table_run)
    run.validate(table_file, sim="sim-m4")
    with (run.folder / "export/c/augpitn.c").open("a") as source:
        source.write("#error\n")
    assert not last_attempt(run.stored).is_current
    run.export()
    assert last_attempt(run.stored).is_current
    run.export("int16x8")
    assert not last_attempt(run.stored).is_current


def test_a_verdict_that_cannot_be_saved_is_an_error(table_run, table_file, copy_of):
    run = copy_of(table_run)
    (run.folder / "checks").write_text("in the way")
    with pytest.raises(InputError, match="cannot write"):
        run.validate(table_file, sim="sim-m4")


def test_the_checks_and_the_export_of_version_0_1_still_open(tmp_path):
    run = augpitn.Run(shutil.copytree(OLDER, tmp_path / "run"))
    shutil.copytree(Path(__file__).with_name("checks_0_1"), run.folder / "checks")
    attempt = last_attempt(run.stored)
    assert attempt.is_current and attempt.validation.beats == len(attempt.beats) == 15
    assert attempt.validation.accuracy["sbp"].rmse_mmhg == pytest.approx(0.3024, abs=1e-4)

    sensor = run.stored.model.sensor
    np.save(tmp_path / "own.npy", run.stored.excerpt.samples * sensor.units_per_count)
    own = augpitn.Source(tmp_path / "own.npy", rate_hz=sensor.rate_hz)
    validation = run.validate(own, sim="sim-m4")
    assert validation.passed and "export again" in validation.checks[0].detail
    run.export()
    assert not last_attempt(run.stored).is_current
    assert run.validate(own, sim="sim-m4").passed


def test_a_few_flagged_beats_are_no_pass(raw_run, raw_file, copy_of, tmp_path):
    (tmp_path / "short.csv").write_text("\n".join(raw_file.read_text().splitlines()[:500]))
    validation = copy_of(raw_run).validate(tmp_path / "short.csv", sim="sim-m4")
    assert 0 < validation.beats == validation.flagged_beats and not validation.mismatched_beats
    assert "too short" in failures(validation)["clean beats"]


def test_no_pulse_is_named(raw_run, copy_of, tmp_path):
    np.save(tmp_path / "noise.npy", np.random.default_rng(0).normal(50, 0.02, 5000))
    noise = augpitn.Source(tmp_path / "noise.npy", rate_hz=125)
    assert "no pulse" in failures(copy_of(raw_run).validate(noise, sim="sim-m4"))["clean beats"]


def test_another_persons_pulse_is_named(table_run, table_file, copy_of, tmp_path):
    table = pd.read_csv(table_file)
    waveform = table.filter(regex="^x").columns
    table[waveform] = table[waveform].to_numpy()[:, ::-1] * 3
    table.to_csv(tmp_path / "other.csv", index=False)
    validation = copy_of(table_run).validate(tmp_path / "other.csv", sim="sim-m4")
    assert "another person" in failures(validation)["clean beats"]
    assert not validation.mismatched_beats


def test_the_built_in_beats_raise_every_flag_and_catch_one_that_is_gone(raw_run, raw_file, copy_of):
    run = copy_of(raw_run)
    (check,) = (c for c in run.validate(raw_file, sim="sim-m4").checks if c.name == "every flag")
    assert check.passed and all(flag.name.lower() in check.detail for flag in Flag)
    path = run.folder / "export/c/augpitn_detector.c"
    path.write_text(path.read_text().replace("AUGPITN_FLAG_CLIPPED", "0"))
    assert list(failures(run.validate(raw_file, sim="sim-m4"))) == ["every flag"]


def test_junit_and_json_carry_the_real_error(table_run, copy_of, tmp_path):
    missing, junit = tmp_path / "missing.csv", tmp_path / "junit.xml"
    run = copy_of(table_run).folder
    error = cli_json("validate", run, missing, "--sim", "sim-m4", "--junit", junit, status=2)
    assert "missing.csv" in error["error"]
    assert ElementTree.parse(junit).find(".//failure").get("message") == error["error"]
