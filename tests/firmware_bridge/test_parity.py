"""`validate` passes a right device, and says where a wrong one goes wrong."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from serial.tools.list_ports_common import ListPortInfo

import augpitn
from augpitn.boards.description import find_board
from augpitn.boards.image import Image
from augpitn.cli.junit import write_junit
from augpitn.compiler.interpreter import probing_inputs, trace
from augpitn.core.errors import DeviceError
from augpitn.export.folder import open_export
from augpitn.firmware_bridge import ports


def tamper(run, file, old, new):
    path = run.folder / "export/c" / file
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.mark.parametrize("board", ["sim-m4", "sim-m0"])
@pytest.mark.parametrize("precision", ["int8", "int16x8"])
def test_raw_samples_give_exactly_the_hosts_beats_and_pressures(
    raw_run, raw_file, copy_of, board, precision
):
    run = copy_of(raw_run)
    run.export(precision)
    validation = run.validate(raw_file, sim=board)
    assert validation.passed, validation.checks
    streamed, predicted = (
        pd.read_csv(run.folder / "checks/validation.csv"),
        run.predict(raw_file, "int"),
    )
    assert validation.beats == len(predicted) > 200
    np.testing.assert_allclose(streamed.map_device, predicted["map"], atol=1e-9)
    np.testing.assert_allclose(streamed.sbp_low, predicted.sbp_low, atol=1e-9)
    assert list(streamed["flags"].fillna("")) == list(predicted["flags"])
    assert 0 < validation.flagged_beats < 0.2 * validation.beats


def test_a_model_trained_on_samples_also_takes_their_beat_table(raw_run, table_file, copy_of):
    validation = copy_of(raw_run).validate(table_file, sim="sim-m4")
    assert validation.passed
    assert "only the built-in samples exercise the detector" in validation.checks[2].detail


def test_cuff_readings_reach_the_device_between_the_same_beats(
    raw_run, raw_file, table_file, copy_of, tmp_path
):
    (tmp_path / "cuff.csv").write_text("time_s,sbp,dbp\n40,160,95\n130,150,90\n200,110,70\n")
    run = copy_of(raw_run)
    for recording in (raw_file, table_file):
        validation = run.validate(recording, sim="sim-m4", calibrate=tmp_path / "cuff.csv")
        assert validation.passed and validation.cuff_readings == 3
        raised = pd.read_csv(run.folder / "checks/validation.csv").sbp_device
        raised -= run.predict(recording, "int").sbp
        assert raised[:40].abs().max() < 0.001 and raised[60:100].min() > 10


def test_every_layer_can_be_dumped(table_run):
    network = open_export(table_run.stored).pipeline.network
    inputs = probing_inputs(network, 5)
    with table_run.connect(sim="sim-m4") as device:
        dumps = device.dump_layers([x[-1] for x in inputs])
    expected = trace(network, inputs)
    for step, dump in zip(network.steps, dumps, strict=True):
        np.testing.assert_array_equal(dump, expected[step.output][-1])


@pytest.mark.parametrize("board", ["sim-m4", "sim-m0"])
def test_one_changed_weight_byte_is_refused(table_run, table_file, copy_of, board):
    run = copy_of(table_run)
    elf = run.build(board).files["elf"]
    image = Image.read(elf, find_board(board).chip)
    weights = image.binary[image.symbols["person"] + 3000 :][:32]
    elf.write_bytes(image.elf.replace(weights, bytes([weights[0] ^ 1]) + weights[1:]))
    with run.simulate(board, elf) as simulator:
        validation = run.validate(table_file, port=simulator.port)
    assert not validation.passed
    assert "weights" in validation.error and "corrupt" in validation.error


def test_another_model_is_refused(table_run, raw_run, table_file, copy_of):
    table_run = copy_of(table_run)
    with raw_run.simulate() as simulator:
        assert "holds another model" in table_run.validate(table_file, port=simulator.port).error
    with raw_run.connect(sim="sim-m4") as device, pytest.raises(DeviceError, match="another model"):
        table_run.validate(table_file, device=device)


@pytest.mark.parametrize(
    ("file", "old", "new", "place"),
    [
        ("augpitn.c", "*next = &sample;", "*next = (sample &= ~1023, &sample);", "detector"),
        ("augpitn.c", "(above_lowest + INT8_MIN)", "(above_lowest / 2)", "input stage"),
        ("augpitn.c", "= convert(value, conv", "= 1 + convert(value, conv", "conversion to mmHg"),
        ("augpitn.c", "&& infer(model", "&& !infer(model", "its flags"),
        ("augpitn.c", "= estimate.low[i]", "= estimate.low[i] / 2", "its interval"),
        ("augpitn_network.h", "steps[index]", "steps[index == 2 ? 1 : index]", "layer 2 (ADD"),
    ],
    ids=["detector", "input", "output", "flags", "interval", "layer"],
)
def test_a_mismatch_names_the_first_stage_that_differs(
    raw_run, raw_file, copy_of, file, old, new, place
):
    run = copy_of(raw_run)
    tamper(run, file, old, new)
    validation = run.validate(raw_file, sim="sim-m4")
    assert not validation.passed
    assert validation.mismatched_beats > 0
    assert place in validation.first_difference


def test_the_gate_on_float_can_fail_an_exact_device(table_run, table_file, copy_of, tmp_path):
    validation = copy_of(table_run).validate(
        table_file, sim="sim-m4", gate=augpitn.Gate(rmse_mmhg=0.001)
    )
    assert (validation.passed, validation.mismatched_beats) == (False, 0)
    write_junit(tmp_path / "junit.xml", "validate", validation.checks)
    suite = ElementTree.parse(tmp_path / "junit.xml").find("testsuite")
    assert [case.get("name") for case in suite if case.find("failure") is not None] == [
        "device against float"
    ]


def test_a_recording_with_no_beats_is_no_pass(raw_run, raw_file, copy_of, tmp_path):
    (tmp_path / "short.csv").write_text("\n".join(raw_file.read_text().splitlines()[:40]))
    validation = copy_of(raw_run).validate(tmp_path / "short.csv", sim="sim-m4")
    assert (validation.passed, validation.beats, validation.error) == (False, 0, None)


def test_a_port_is_found_only_when_one_board_matches(monkeypatch):
    def plug(*devices):
        found = [ListPortInfo(name, skip_link_detection=True) for name, _ in devices]
        for port, (_, vid) in zip(found, devices, strict=True):
            port.vid, port.pid = vid, 0x204
        monkeypatch.setattr(ports.list_ports, "comports", lambda: found)

    plug(("built-in", None), ("other", 0x1234))
    assert ports.only_usb_port(["0d28:0204"]) is None
    plug(("first", 0xD28), ("other", 0x1234))
    assert ports.only_usb_port(["0d28:0204"]) == "first"
    plug(("first", 0xD28), ("second", 0xD28))
    with pytest.raises(DeviceError, match="--port from first, second"):
        ports.only_usb_port(["0d28:0204"])
