"""Whatever the cable does, the result is the clean one or a failure that names the cause."""

import sys
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import augpitn
from augpitn import Faults
from augpitn.core.errors import DeviceError
from augpitn.export.link_constants import FRAME_BYTES
from augpitn.firmware_bridge import session
from augpitn.firmware_bridge.wire import Wire

needs_pty = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pty")


@pytest.fixture(scope="module")
def samples(raw_run, raw_file):
    return augpitn.Source(raw_file).read(raw_run.stored.model).segments[0][:2000]


@pytest.fixture(scope="module")
def clean(raw_run, samples):
    with raw_run.connect(sim="sim-m4") as device:
        reports = device.push_samples(samples)
    assert len(reports) > 10
    return reports


@pytest.fixture
def run(table_run, copy_of):
    return copy_of(table_run)


@pytest.mark.parametrize("tcp", [False, True])
@pytest.mark.parametrize(
    ("faults", "evidence"),
    [
        (Faults(boot_text="U-Boot 2024\r\nready\r\n" * 20), None),
        (Faults(boot_s=0.6, boot_text="reset\r\n"), None),
        (Faults(trickle_s=0.00005), None),
        (Faults(baud=115_200, latency_s=0.002), None),
        (Faults(corrupt=0.005, seed=1), "retries"),
        (Faults(lose_replies=0.3, seed=2), "retries"),
        (Faults(reset_at=(3000, 9000)), "replays"),
    ],
    ids=[
        "boot text",
        "reset on opening",
        "split at every byte",
        "slow",
        "corrupt",
        "lost replies",
        "resets",
    ],
)
def test_the_stateful_front_end_gives_the_clean_result(
    raw_run, samples, clean, faults, evidence, tcp
):
    with (
        raw_run.simulate(faults=faults, tcp=tcp) as board,
        raw_run.connect(port=board.port) as device,
    ):
        np.testing.assert_array_equal(device.push_samples(samples), clean)
        assert {"retries": device.session.retries, "replays": device.replays, None: 1}[evidence] > 0


def test_bytes_that_trickle_in_slowly_still_get_through(raw_run, samples, clean):
    with (
        raw_run.simulate(faults=Faults(trickle_s=0.002)) as board,
        raw_run.connect(port=board.port) as device,
    ):
        reports = device.push_samples(samples[:250])
    assert len(reports)
    np.testing.assert_array_equal(reports, clean[: len(reports)])


@pytest.mark.parametrize("frame_words", [1, 2, 5, 12])
def test_how_the_stream_is_cut_into_frames_changes_nothing(raw_run, samples, clean, frame_words):
    with raw_run.connect(sim="sim-m0") as device:
        device.frame_words = frame_words
        np.testing.assert_array_equal(device.push_samples(samples), clean)


def test_no_write_is_longer_than_a_frame(raw_run, samples):
    seen = []
    with raw_run.connect(
        sim="sim-m4", trace=lambda way, data: seen.append((way, len(data)))
    ) as device:
        device.push_samples(samples)
    assert max(length for way, length in seen if way == ">") == FRAME_BYTES
    assert any(way == "<" for way, _ in seen)


def test_ten_thousand_beats_survive_one_bad_byte_in_a_thousand(run, table_file, tmp_path):
    table = pd.read_csv(table_file).drop(columns="time_s")
    pd.concat([table] * (10_000 // len(table) + 1))[:10_000].to_csv(
        tmp_path / "long.csv", index=False
    )
    with run.simulate(faults=Faults(corrupt=0.001)) as board:
        validation = run.validate(tmp_path / "long.csv", port=board.port)
    assert (validation.passed, validation.beats, validation.mismatched_beats) == (True, 10_000, 0)
    assert validation.retries > 500


@pytest.mark.parametrize(
    ("faults", "cause"),
    [
        (Faults(fault_at=9000), "hard fault at 0xdead0000"),
        (Faults(hang_at=9000), "stopped answering"),
        (Faults(vanish_at=9000), "vanished"),
        (Faults(reset_at=tuple(range(9000, 900_000, 4000))), "keeps resetting"),
    ],
    ids=["fault", "hang", "vanish", "reset loop"],
)
def test_a_link_that_dies_names_the_cause_and_keeps_what_came(run, table_file, faults, cause):
    with run.simulate(faults=faults) as board:
        validation = run.validate(table_file, port=board.port)
    assert not validation.passed
    assert cause in validation.error
    assert validation.beats > 5
    assert validation.mismatched_beats == 0
    assert len(pd.read_csv(run.folder / "checks/validation.csv")) == validation.beats


def test_a_hopeless_cable_fails_and_never_passes(run, table_file):
    with run.simulate(faults=Faults(corrupt=0.3)) as board:
        validation = run.validate(table_file, port=board.port)
    assert (validation.passed, validation.beats) == (False, 0)
    assert "noise" in validation.error


@needs_pty
def test_a_wrong_baud_rate_is_named(run, table_file):
    with run.simulate(faults=Faults(baud=460_800)) as board:
        assert "is its baud rate 9600" in run.validate(table_file, port=board.port, baud=9600).error
        assert run.validate(table_file, port=board.port, baud=460_800).passed


@needs_pty
def test_a_busy_port_is_named(run, table_file):
    with run.simulate() as board, closing(Wire(board.port)):
        assert "busy" in run.validate(table_file, port=board.port).error


def test_a_missing_port_is_named(run, table_file, tmp_path):
    assert "cannot open" in run.validate(table_file, port=str(tmp_path / "ttyNone")).error


def test_another_protocol_version_is_named(run, monkeypatch):
    monkeypatch.setattr(session, "VERSION", 3)
    with (
        pytest.raises(DeviceError, match="speaks protocol version 2, not 3"),
        run.connect(sim="sim-m4"),
    ):
        pass
