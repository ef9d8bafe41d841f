"""Other people's recordings, from `AUGPITN_DATA`."""

import numpy as np
import pytest

from augpitn.core.errors import InputError
from augpitn.recordings import read_recording


@pytest.mark.parametrize(
    ("name", "options", "heart_rate_bpm", "clean_share"),
    [
        ("v720s.hea", {"signal": "PLETH"}, 114, 0.85),
        ("v292s.hea", {"signal": "PLETH"}, 77, 0.9),
        ("v154s.hea", {"signal": "PLETH"}, 112, 0.9),
        ("bidmc_04_Signals.csv", {"signal": "PLETH"}, 93, 0.85),
        ("icg_ID001.json", {"rate_hz": 400}, 75, 0.6),
        ("icg_ID002.json", {"rate_hz": 400}, 98, 0.9),
        ("pepbench_vp001_icg.csv", {}, 84, 0.15),
        ("opensignals_bvp_sample.txt", {}, 63, 0.8),
    ],
)
def test_each_recording_gives_its_heart_rate(name, options, heart_rate_bpm, clean_share, data):
    beats = read_recording([data / "waveforms" / name], **options).beats
    assert np.median(beats.features[beats.usable, 2]) == pytest.approx(heart_rate_bpm, rel=0.08)
    assert beats.usable.mean() >= clean_share


@pytest.mark.parametrize(("name", "arterial"), [("v720s", 531), ("v292s", 361), ("v154s", 524)])
def test_nearly_every_arterial_beat_is_found_and_labelled(name, arterial, data):
    beats = read_recording([data / "waveforms" / name], signal="PLETH").beats
    beats = beats[beats.time_s < 280]
    assert len(beats) == pytest.approx(arterial, rel=0.02)
    assert np.isfinite(beats.pressure_mmhg["sbp"]).sum() >= 0.96 * arterial


def test_a_beat_export_gives_the_labels_of_the_waveform_it_came_from(data):
    record = [data / "waveforms" / "v292s"]
    export = data / "waveforms" / "v292s_reference_beats.csv"
    ours = read_recording(record, signal="PLETH", reference=export).beats.pressure_mmhg
    theirs = read_recording(record, signal="PLETH").beats.pressure_mmhg
    for target in ("sbp", "dbp"):
        assert np.isfinite(ours[target]).mean() > 0.9
        assert np.nanmedian(np.abs(ours[target] - theirs[target])) < 0.1


def test_a_piece_of_meat_has_no_pulse(data):
    recording = read_recording([data / "waveforms" / "max30001_no_pulse.csv"])
    assert recording.beats.flags.all()
    with pytest.raises(InputError, match="no pulse"):
        recording.require_pulse()


def test_every_patient_gets_the_monitors_lag_and_nearly_all_beats_clean(data):
    shares = []
    for path in sorted((data / "people").glob("*.npz")):
        recording = read_recording([path])
        (note,) = [note for note in recording.notes if "lags" in note]
        assert 0.35 < float(note.split()[-2]) < 0.55, path.name
        shares.append(recording.beats.usable.mean())
    assert np.mean(shares) > 0.95


def test_no_file_of_one_instrument_is_taken_for_a_derivative(data):
    sensors = [read_recording([path]).sensor for path in (data / "bioz_cuff").glob("*.npz")]
    assert {sensor.detector["integrate"] for sensor in sensors} == {0}
