"""`record` and `monitor`, on the real driver in the real image, with an emulated sensor."""

import signal
import subprocess
import time
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import augpitn
from augpitn import Faults
from augpitn.core.errors import DeviceError, InputError
from augpitn.firmware import Firmware
from augpitn.firmware_bridge.connection import Connection
from augpitn.firmware_bridge.measurement import Measurement
from augpitn.firmware_bridge.wire import Wire
from augpitn.monitoring import Monitor
from augpitn.recorder import Recorder
from augpitn.recordings.synthetic import simulate
from augpitn.signal_quality import assess

from commands import AUGPITN, cli, cli_json, refusal

RATE_HZ = 250


@pytest.fixture(scope="module")
def subject():
    return simulate(0, 160, rate_hz=RATE_HZ, trials=1)


@pytest.fixture(scope="module")
def counts(subject):
    return np.rint((subject.bioz_ohm - 50) * 1e5).astype(int)


@pytest.fixture(scope="module")
def played(subject, counts, tmp_path_factory):
    path = tmp_path_factory.mktemp("played") / "played.csv"
    columns = {"time_s": subject.time_s, "bioz": counts, "abp": subject.pressure_mmhg}
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def run(played):
    """Trained on what `record` writes, as it is."""
    out = played.with_name("rec.csv")
    with playing(played) as board:
        Recorder(board.port, out).run(160)
    run = augpitn.Run.train(augpitn.Source(out, reference=played), played.with_name("run"))
    run.export()
    return run


def playing(path, speed=0, **faults):
    return Firmware.of().simulate(play=path, speed=speed, faults=Faults(**faults))


def numbered(path):
    """Each sample's number, and its count."""
    table = pd.read_csv(path)
    return np.rint(table.time_s * RATE_HZ).astype(int).to_numpy(), table.bioz.to_numpy()


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_record_writes_exactly_what_the_chip_gave_through_a_bad_cable(played, counts, tmp_path):
    given = []
    with playing(played, corrupt=0.001) as board:
        board.emulator.sensor.watch = lambda _, samples: given.extend(samples)
        recorded = Recorder(board.port, tmp_path / "rec.csv").run(40)
        assert not board.emulator.sensor.driving
    numbers, written = numbered(tmp_path / "rec.csv")
    assert (recorded.samples, recorded.gaps) == (40 * RATE_HZ, 0)
    assert list(numbers) == list(range(40 * RATE_HZ))
    assert list(written) == given[: len(written)] == list(counts[: len(written)])


def test_lost_samples_and_a_lead_that_is_off_become_gaps(played, counts, tmp_path):
    faults = {"overflow_at": (2000,), "lead_off_at": 4000, "lead_off_samples": 300}
    with playing(played, **faults) as board:
        recorded = Recorder(board.port, tmp_path / "rec.csv").run(24)
    numbers, written = numbered(tmp_path / "rec.csv")
    assert sorted(set(range(6000)) - set(numbers)) == [*range(2000, 2050), *range(4000, 4300)]
    assert list(written) == list(counts[numbers])
    assert (recorded.gaps, recorded.lost_samples) == (2, 350)
    assert len(augpitn.Source(tmp_path / "rec.csv").read().segments) == 3


def test_monitor_equals_predict_on_the_recorded_samples(run, played, tmp_path):
    samples, beats, predicted = (tmp_path / f"{name}.csv" for name in ("rec", "beats", "predicted"))
    faults = {"corrupt": 0.001, "overflow_at": (5000,)}
    with playing(played, **faults) as board:
        Recorder(board.port, samples).run(50)
    with playing(played, **faults) as board:
        run.load(board.port)
        monitored = cli_json("monitor", "--port", board.port, "--seconds", 50, "--out", beats)
    cli("predict", run.folder, samples, "--engine", "int", "--out", predicted)
    assert beats.read_text() == predicted.read_text()
    assert monitored["beats"] > 40 and 0 < monitored["flagged_beats"] < 20


def test_a_cuff_reading_calibrates_the_device_and_is_kept(run, played, tmp_path):
    def calibrate_once(monitor):
        if monitor.time_s > 20 and not monitor.notes:
            monitor.add_cuff(180, 120)

    with playing(played) as board:
        run.load(board.port)
        monitor = Monitor(board.port, tmp_path / "beats.csv")
        assert monitor.run(50, calibrate_once).calibrations == 1
        assert "saved on the device" in monitor.notes[0]
        assert 20 <= monitor.reading.calibration_age_s <= 36
        board.emulator.reset()
        again = Monitor(board.port)
        again.run(20)
    beats = pd.read_csv(tmp_path / "beats.csv")
    assert beats.sbp[beats.time_s < 18].max() < 150 < beats.sbp[beats.time_s > 30].min()
    assert again.reading.is_calibrated and again.reading.mmhg[0, 0] > 150


def test_typed_readings_and_ctrl_c_leave_files_that_can_be_read(played, counts, tmp_path):
    out, reference = tmp_path / "rec.csv", tmp_path / "rec_reference.csv"
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with (
        playing(played, speed=10) as board,
        subprocess.Popen([*AUGPITN, "record", "--port", board.port, "--out", out], **pipes) as ran,
    ):
        wait_for(lambda: out.exists() and out.stat().st_size > 80_000)
        print("80/120", "soon", "121/79", sep="\n", file=ran.stdin, flush=True)
        wait_for(reference.exists)
        ran.send_signal(signal.SIGINT)
        said = ran.communicate()[1]
        assert not board.emulator.sensor.driving
    assert ran.returncode == 0 and said.count("was not taken") == 2
    numbers, written = numbered(out)
    assert list(written) == list(counts[: len(numbers)])
    labels = augpitn.Source(out, reference=reference).read().beats.pressure_mmhg
    assert (np.nanmax(labels["sbp"]), np.nanmax(labels["dbp"])) == (121, 79)


@pytest.mark.parametrize(
    ("faults", "cause"), [({"vanish_at": 5000}, "vanished"), ({"sensor_gone_at": 3000}, "sensor")]
)
def test_a_pulled_cable_or_sensor_loses_nothing_that_came(played, counts, tmp_path, faults, cause):
    with playing(played, **faults) as board, pytest.raises(DeviceError, match=f"{cause}.*are kept"):
        Recorder(board.port, tmp_path / "rec.csv").run()
    _, written = numbered(tmp_path / "rec.csv")
    assert len(written) > 2000 and list(written) == list(counts[: len(written)])


def test_a_reset_of_the_board_is_a_gap(played, tmp_path):
    with playing(played, reset_at=(3000,)) as board:
        assert Recorder(board.port, tmp_path / "rec.csv").run(20).gaps == 1
    assert np.diff(numbered(tmp_path / "rec.csv")[0]).max() > RATE_HZ


def test_nothing_is_overwritten_and_a_failed_start_leaves_no_file(played, table_run, tmp_path):
    (tmp_path / "old_reference.csv").write_text("mine")
    assert "never overwritten" in refusal("record", "--port", "none", "--out", played)
    for make in (lambda: Recorder("none", tmp_path / "old.csv"), lambda: Monitor("none", played)):
        with pytest.raises(InputError, match="never overwritten"):
            make()
    with playing(played, no_sensor=True) as board:
        with pytest.raises(DeviceError, match="does not answer with its identity"):
            Recorder(board.port, tmp_path / "rec.csv").run()
        with pytest.raises(DeviceError, match="holds no model"):
            Monitor(board.port, tmp_path / "beats.csv").run()
        table_run.load(board.port)
        with pytest.raises(DeviceError, match="beat table"):
            Monitor(board.port).run()
    assert [path.name for path in tmp_path.iterdir()] == ["old_reference.csv"]


def test_the_current_stops_when_the_host_falls_silent(played):
    with playing(played, speed=1) as board, closing(Wire(board.port)) as wire:
        assert not board.emulator.sensor.driving
        measurement = Measurement(Connection(wire), estimating=False)
        assert board.emulator.sensor.driving
        wait_for(lambda: not board.emulator.sensor.driving)
        assert measurement.reading() is None


def test_the_screen_tells_a_pulse_from_noise(subject, counts):
    quality = assess(counts[: 20 * RATE_HZ], RATE_HZ)
    assert quality.clean_share > 0.9 and quality.polarity == -1
    assert quality.heart_rate_bpm == pytest.approx(subject.truth.heart_rate_bpm[:20].mean(), abs=3)
    for samples in (np.zeros(5000, int), np.random.default_rng(0).integers(-99, 99, 5000)):
        assert assess(samples, RATE_HZ).heart_rate_bpm is None


def test_a_block_of_samples_takes_at_most_60_instructions_each(run):
    assert run.bench().firmware.instructions_per_sample <= 60
