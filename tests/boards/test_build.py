import io
import json
import math
import os
import shutil
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from intelhex import IntelHex

from augpitn.boards import build
from augpitn.boards.description import FlashRegion, find_board, known_boards
from augpitn.boards.image import Image
from augpitn.core.errors import DeviceError, InputError
from augpitn.device_sim.machine import POISON
from augpitn.device_sim.qemu import PROGRAM
from augpitn.monitoring import Monitor

from commands import cli_json
from programs import program

BOARDS = [board.name for board in known_boards()]
CUSTOM = """
chip = "stm32f411re"
tx = "PA9"
rx = "PA10"
baud = 921600
emulator = { machine = "netduinoplus2" }
"""
PICO = 'chip = "rp2040"\ntx = "GP0"\nrx = "GP1"\n'
SENSOR = """
[sensor]
part = "max30009"
sck = "GP18"
mosi = "GP19"
miso = "GP16"
cs = "GP17"
"""


@pytest.fixture(scope="module")
def run(raw_run, tmp_path_factory):
    return type(raw_run)(shutil.copytree(raw_run.folder, tmp_path_factory.mktemp("build") / "run"))


@pytest.mark.parametrize("toolchain", ["zig", "gcc"])
@pytest.mark.parametrize("name", [name for name in BOARDS if name != "sim-rv32"])
def test_every_format_holds_the_same_bootable_image(run, name, toolchain):
    if toolchain == "gcc":
        program(build.GCC)
    built, chip = run.build(name, toolchain), find_board(name).chip
    binary = built.files["bin"].read_bytes()
    hex_file = IntelHex(io.StringIO(built.files["hex"].read_text()))
    assert (hex_file.minaddr(), hex_file.tobinstr()) == (chip.flash_origin, binary)
    image = Image.read(built.files["elf"], chip)
    assert binary == image.binary.ljust(image.storage.stop - chip.flash_origin, b"\xff")
    stack, reset = struct.unpack_from("<2I", binary, 256 * chip.sealed_boot)
    assert stack == chip.ram_origin + chip.ram_bytes
    assert reset & 1 and chip.flash_origin < reset < chip.flash_origin + len(binary)


@pytest.mark.parametrize("name", ["sim-m4", "sim-m0", "sim-rv32"])
def test_the_stack_stays_within_its_reserve_with_room_for_an_interrupt(run, raw_file, name):
    chip = find_board(name).chip
    with run.simulate(name, play=raw_file, speed=math.inf) as simulator:
        run.load(simulator.port)
        assert Monitor(simulator.port).run(seconds=60).beats > 30
        assert run.validate(raw_file, port=simulator.port).passed
        top = simulator.emulator.read(chip.ram_origin + chip.ram_bytes - 2048, 2048)
    assert 100 < len(top.lstrip(POISON)) <= build.STACK_BYTES - 64


def test_builds_are_the_same_bytes_from_any_folder_and_cache(run, copy_of, tmp_path):
    """Two commands at once share the new cache, and every path has a space in it."""
    wanted = {suffix: path.read_bytes() for suffix, path in run.build("rpi-pico").files.items()}
    environment = os.environ | {"AUGPITN_CACHE": str(tmp_path / "new cache")}
    copies = [copy_of(run, name).folder for name in ("one copy", "another copy")]
    with ThreadPoolExecutor() as pool:
        results = pool.map(
            lambda copy: cli_json("build", copy, "--board", "rpi-pico", env=environment), copies
        )
    for result in results:
        assert {
            suffix: Path(path).read_bytes() for suffix, path in result["files"].items()
        } == wanted


def test_the_picos_second_stage_has_the_crc_that_its_boot_rom_checks(run):
    uf2 = run.build("rpi-pico").files["uf2"].read_bytes()
    assert struct.unpack_from("<8I", uf2) == (
        0x0A324655,
        0x9E5D5157,
        0x2000,
        0x10000000,
        256,
        0,
        len(uf2) // 512,
        0xE48BFF56,
    )
    crc = 0xFFFFFFFF
    for byte in uf2[32:][:252]:
        crc ^= byte << 24
        for _ in range(8):
            crc = (crc << 1 ^ (0x04C11DB7 if crc >> 31 else 0)) & 0xFFFFFFFF
    assert struct.unpack_from("<I", uf2, 32 + 252) == (crc,)


def test_the_picos_uf2_validates_in_rp2040js(table_run, table_file, copy_of, tmp_path):
    if subprocess.run(
        [program("node"), "-e", "require('rp2040js')"], capture_output=True
    ).returncode:
        pytest.skip("the npm package rp2040js is not on NODE_PATH")
    run = copy_of(table_run)
    (tmp_path / "short.csv").write_text("\n".join(table_file.read_text().splitlines()[:40]))
    command = ["node", Path(__file__).with_name("pico.js"), run.build("rpi-pico").files["uf2"]]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as pico:
        try:
            state = json.loads(pico.stdout.readline())
            validation = run.validate(
                tmp_path / "short.csv", port=f"socket://127.0.0.1:{state['port']}"
            )
        finally:
            pico.kill()
    assert validation.passed, validation.checks
    assert (state["hz"], state["baud"]) == (125e6, pytest.approx(115_200, rel=0.001))
    assert validation.device_us_per_beat > 100


@pytest.mark.parametrize("name", ["microbit-v1", "nucleo-f411re"])
def test_the_image_for_a_real_board_validates_in_qemu(run, raw_file, name):
    program(PROGRAM)
    validation = run.validate(raw_file, sim=name)
    assert validation.passed, validation.checks
    assert "QEMU" in validation.device
    assert validation.device_us_per_beat > 0


@pytest.mark.parametrize("name", ["sim-m33", "sim-rv32", "mps3-an547"])
def test_the_firmware_validates_on_the_other_cores(table_run, table_file, copy_of, name):
    if name == "mps3-an547":
        program(PROGRAM)
    validation = copy_of(table_run).validate(table_file, sim=name)
    assert validation.passed, validation.checks


def test_gcc_is_refused_for_risc_v(run):
    with pytest.raises(InputError, match="cannot compile for rv32imc"):
        run.build("sim-rv32", "gcc")


def test_a_fault_in_the_firmware_ends_the_stimulus(run, raw_file):
    with run.simulate("sim-m0", play=raw_file) as simulator:
        chip = simulator.emulator.sensor
        chip.watch = lambda first, counts: simulator.emulator.upset("fault")
        with pytest.raises(DeviceError, match="fault"):
            Monitor(simulator.port).run(seconds=60)
        assert not chip.driving


def test_a_users_own_board_is_one_file(table_run, table_file, copy_of, tmp_path):
    program(PROGRAM)
    (tmp_path / "my board.toml").write_text(CUSTOM)
    assert copy_of(table_run).validate(table_file, sim=tmp_path / "my board.toml").passed


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CUSTOM.replace("stm32f411re", "z80"), "chip must be one of"),
        (CUSTOM.replace("PA10", "PA3"), "no UART of stm32f411re"),
        (CUSTOM + "colour = 1\n", "colour: Extra inputs"),
        (CUSTOM.replace("netduinoplus2", "a,dumpdtb=x"), "emulator"),
        ("chip = ", "cannot read"),
        (CUSTOM + SENSOR, "stm32f411re has no SPI driver"),
        (PICO + SENSOR.replace("GP16", "GP12"), "no SPI with sck = 'GP18'"),
        (PICO + SENSOR.replace("GP17", "GP1"), "rx and cs are the same pin"),
        (PICO + SENSOR + "current_ua = 100\n", "current_ua must be one of 0.016, "),
        (PICO + SENSOR + "current_ua = 640\nstimulus_hz = 8191\n", "640 µA only from 8192 Hz"),
        (PICO + SENSOR + "stimulus_hz = 50\n", "stimulus_hz: Input should be greater"),
    ],
)
def test_a_faulty_description_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "board.toml").write_text(text, "utf-8")
    with pytest.raises(InputError, match=cause):
        find_board(tmp_path / "board.toml")


def test_firmware_that_does_not_fit_is_refused_with_both_sizes(run):
    board = find_board("microbit-v1")
    small = board.model_copy(
        update={
            "chip": board.chip.model_copy(
                update={"flash_regions": (FlashRegion(kb=8, block_kb=1),)}
            )
        }
    )
    with pytest.raises(InputError, match="8,192 bytes of flash have no room for two slots"):
        run.firmware().image(small)
