"""Each chip's flash, timer and bus drivers, in every emulator that has the part."""

import json
import math
import socket
import subprocess
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest

from augpitn.boards.build import GCC
from augpitn.boards.description import find_board
from augpitn.device_sim.faults import Faults
from augpitn.device_sim.max30009 import Max30009
from augpitn.device_sim.playback import Playback
from augpitn.device_sim.qemu import PROGRAM, QemuBoard
from augpitn.device_sim.virtual_board import VirtualBoard
from augpitn.frontend.sensors.port import SensorStatus

from ports import Call, Ports, build_ports, ports_image
from programs import program


@contextmanager
def running(name, **faults):
    board, image = find_board(name), ports_image(name)
    if board.chip.virtual:
        emulator = VirtualBoard(image, Faults(**faults))
    else:
        program(PROGRAM)
        emulator = QemuBoard(board.emulator, image)
    with closing(emulator):
        yield Ports(emulator.uart).booted(), emulator


@pytest.mark.parametrize("name", ["sim-m0", "sim-rv32", "microbit-v1", "mps3-an547"])
def test_the_slots_take_erases_and_writes_and_keep_them_over_a_reset(name):
    with running(name) as (ports, emulator):
        written = ports.check_flash(ports_image(name))
        emulator.reset() if name.startswith("sim") else ports.send(Call.RESET)
        ports.booted()
        assert {offset: ports.read(offset, 32) for offset in written} == written


@pytest.mark.parametrize("name", ["sim-m0", "microbit-v1"])
def test_a_write_only_clears_bits_and_says_when_that_is_not_enough(name):
    with running(name) as (ports, _):
        assert ports.call(Call.ERASE, 0) == ports.write(0, b"\x0f" * 4) == 0
        assert ports.write(0, b"\x3c" * 4) < 0
        assert ports.read(0, 8) == b"\x0c" * 4 + b"\xff" * 4


def test_the_port_touches_nothing_but_whole_units_of_the_slots():
    size = len(ports_image("sim-m0").storage)
    with running("sim-m0") as (ports, emulator):
        assert all(ports.call(Call.ERASE, offset) < 0 for offset in (4, size, 2**32 - 4096))
        assert all(ports.write(offset, bytes(8)) < 0 for offset in (2, size - 4, 2**32 - 4))
        assert ports.write(0, bytes(3)) < 0
        assert emulator.flash.operations == 0


def test_flash_that_ignores_a_write_is_an_error():
    """QEMU's STM32 has no flash controller."""
    with running("nucleo-f411re") as (ports, _):
        assert ports.call(Call.ERASE, 0) < 0
        assert ports.write(0, b"\x55" * 4) < 0


@pytest.mark.parametrize("done", [0, 0.5, 1])
def test_a_power_cut_leaves_a_write_partly_done_and_restarts_the_board(done):
    with running("sim-m0", power_cut_at=1, power_cut_done=done) as (ports, _):
        assert ports.write(0, bytes(4)) == 0
        assert ports.write(4, bytes(64)) == Call.RESET
        words = np.frombuffer(ports.read(4, 64), "<i4")
    finished = int(16 * done)
    assert (words[:finished] == 0).all() and (words[finished + (done > 0) :] == -1).all()
    assert done != 0.5 or words[finished] not in (0, -1)


def test_a_power_cut_leaves_an_erase_done_here_and_there():
    with running("sim-m0", power_cut_at=1) as (ports, _):
        assert ports.write(0, bytes(1024)) == 0
        assert ports.call(Call.ERASE, 0) == Call.RESET
        words = np.frombuffer(ports.read(0, 1024), "<i4")
    assert 0.3 < np.mean(words == -1) < 0.7 and 0.3 < np.mean(words == 0) < 0.7


@pytest.mark.parametrize("name", ["sim-rv32", "microbit-v1", "nucleo-f411re", "mps3-an547"])
def test_the_timer_ends_a_sleep_and_so_does_a_byte(name):
    with running(name) as (ports, _):
        assert ports.call(Call.SLEEP, 50) >= 50
        ports.send(Call.SLEEP, 100_000)
        ports.send(Call.SLEEP, 0)
        assert ports.words(2)[0] < 100_000


def test_slots_move_to_larger_blocks_when_a_model_needs_them():
    nucleo = find_board("nucleo-f411re")
    assert ports_image("nucleo-f411re").storage == range(0x0800_8000, 0x0801_0000)
    assert build_ports(nucleo, slot_bytes=16_385).storage == range(0x0802_0000, 0x0806_0000)


def answer_spi(pico, chip):
    """pico.js writes its time and a transfer on a line, and waits for what the chip sends back."""
    for line in pico.stdout:
        milliseconds, sent = line.split()
        while not chip.driving and chip.read_clock_ms() < float(milliseconds):
            pass
        print(chip.exchange(bytes.fromhex(sent)).hex(), file=pico.stdin, flush=True)


@pytest.mark.parametrize("toolchain", ["zig", "gcc"])
def test_the_picos_flash_and_sensor_work_in_rp2040js(tmp_path, toolchain):
    if toolchain == "gcc":
        program(GCC)
    node = program("node")
    if subprocess.run([node, "-e", "require('rp2040js')"], capture_output=True).returncode:
        pytest.skip("the npm package rp2040js is not on NODE_PATH")
    image = build_ports(find_board("rpi-pico"), toolchain=toolchain)
    counts = np.arange(-100, 100) * 2001
    chip = Max30009(Playback.of(counts, 125, math.inf))
    (tmp_path / "ports.uf2").write_bytes(image.files()["uf2"])
    command = [node, Path(__file__).with_name("pico.js"), tmp_path / "ports.uf2", "sensor"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as pico:
        try:
            state = json.loads(pico.stdout.readline())
            threading.Thread(target=answer_spi, args=(pico, chip), daemon=True).start()
            with socket.create_connection(("127.0.0.1", state["port"])) as line:
                ports = Ports(line)
                ports.check_flash(image)
                assert ports.start() == (SensorStatus.OK, 125)
                assert ports.take().samples.tolist() == counts.tolist()
        finally:
            pico.kill()
    assert chip.complaints == []
