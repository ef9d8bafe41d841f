"""`export` and `validate` for anyone's `.tflite`."""

import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from augpitn.any_model import export_tflite, validate_tflite
from augpitn.boards.description import find_board
from augpitn.core.errors import InputError
from augpitn.device_sim.qemu import PROGRAM
from augpitn.firmware import Firmware
from augpitn.toolchain.driver import STRICT_C99

from commands import cli, cli_json, refusal
from programs import program

MODELS = Path(__file__).parents[2] / "benchmarks/models"
MODEL = MODELS / "tiny2d.tflite"


@pytest.mark.parametrize("board", ["sim-m0", "sim-m33", "sim-rv32", "mps3-an547"])
def test_every_layer_is_exact_on_every_core(board):
    if board == "mps3-an547":
        program(PROGRAM)
    validation = validate_tflite(MODEL, sim=board)
    assert validation.passed and validation.cases == 16 and validation.layers > 4


def test_the_commands_export_and_validate_it(tmp_path):
    (tmp_path / "augpitn_port.c").write_text("typedef int mine;\n")
    export_tflite(MODELS / "mlp.tflite", tmp_path, name="earlier")
    cli("export", MODEL, "--out", tmp_path)
    assert (tmp_path / "augpitn_port.c").exists() and not list(tmp_path.glob("*earlier*"))
    sources = [*tmp_path.glob("*.c"), *tmp_path.glob("*/*.c")]
    subprocess.run([program("gcc"), *STRICT_C99, "-I.", *sources], cwd=tmp_path, check=True)
    assert cli_json("validate", MODEL, "--sim", "sim-m4")["passed"]
    assert "--out DIR" in refusal("export", MODEL)


def test_a_users_file_of_the_same_name_is_not_overwritten(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text("mine")
    with pytest.raises(InputError, match="not written by augpitn"):
        export_tflite(MODEL, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_first_layer_that_differs_is_named():
    firmware = Firmware.of(MODEL)
    skipping = firmware.library["augpitn_network_link.c"].replace(
        "augpitn_run_step(network, word,", "augpitn_run_step(network, word == 2 ? 1 : word,"
    )
    broken = replace(firmware, library={**firmware.library, "augpitn_network_link.c": skipping})
    with broken.simulate() as board:
        validation = validate_tflite(MODEL, port=board.port)
        other = validate_tflite(MODELS / "mlp.tflite", port=board.port)
    assert (validation.passed, validation.error) == (False, None)
    assert validation.first_difference.startswith("layer 2 (")
    assert "holds another model" in other.error


def test_a_changed_weight_fails_the_link_and_is_traced_to_its_layer(tmp_path):
    firmware = Firmware.of(MODEL)
    image = firmware.image(find_board("sim-m4"))
    weights = image.binary[image.symbols["constants"] + 400 :][:32]
    (tmp_path / "bad.elf").write_bytes(image.elf.replace(weights, weights[::-1]))
    with firmware.simulate(image=tmp_path / "bad.elf") as board:
        validation = validate_tflite(MODEL, port=board.port)
    assert "corrupt" in validation.error and "layer" in validation.first_difference
