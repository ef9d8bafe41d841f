"""Flashing with the real pyOCD, OpenOCD, GDB and QEMU, into a simulated chip."""

import socket
import time
from contextlib import closing, contextmanager

import pytest
from pylink import Library

from augpitn import Programmer
from augpitn.boards import flash_gdb, flash_pyocd
from augpitn.boards.description import find_board
from augpitn.boards.flash import flash_image
from augpitn.core.errors import DeviceError, InputError, ToolchainError
from augpitn.device_sim.cable import Cable
from augpitn.device_sim.faults import Faults
from augpitn.device_sim.plugs import SystemPlug
from augpitn.device_sim.qemu import PROGRAM, QemuBoard
from augpitn.firmware import Firmware

from commands import cli, refusal
from debug_port import Chip
from debug_servers import Probe, openocd_server, pyocd_server
from programs import program

DK = find_board("nrf52840-dk")
needs_gdb = pytest.mark.skipif(not flash_gdb.find_gdb(), reason="no GDB for Arm is installed")
each_server = pytest.mark.parametrize("server", [openocd_server, pyocd_server])


@pytest.fixture(scope="module")
def image():
    return Firmware.of().image(DK)


@pytest.fixture
def probes(monkeypatch):
    """What is plugged into USB."""
    connected = []
    monkeypatch.setattr(flash_pyocd, "connected_probes", lambda: connected)
    return connected


def assert_runs_the_image_and_keeps_other_sectors(chip, image):
    """The slots, which may have held the last wearer's model, are erased too."""
    assert len(image.binary) <= image.storage.start < image.storage.stop
    expected = (
        image.binary.ljust(image.storage.stop, b"\xff") + chip.old_flash[image.storage.stop :]
    )
    assert chip.flash == expected
    assert chip.booted_from == expected
    assert not chip.halted


def test_a_probe_writes_only_the_sectors_that_are_needed(image, probes):
    probes.append(Probe(chip := Chip()))
    flash_image(image, DK, Programmer())
    assert_runs_the_image_and_keeps_other_sectors(chip, image)


def test_a_probe_that_wrote_nothing_is_no_success(image, probes):
    probes.append(Probe(Chip(protected=True)))
    with pytest.raises(DeviceError, match="does not read back"):
        flash_image(image, DK, Programmer())


def test_a_locked_chip_is_erased_only_when_asked(image, probes):
    probes.append(Probe(chip := Chip(locked=True)))
    with pytest.raises(DeviceError, match="locked: pass --unlock"):
        flash_image(image, DK, Programmer())
    assert chip.locked and chip.flash == chip.old_flash
    assert not probes[0].is_open

    flash_image(image, DK, Programmer(unlock=True))
    assert not chip.locked and chip.booted_from.startswith(image.binary)


def test_unlock_erases_no_more_of_a_chip_that_is_open(image, probes):
    probes.append(Probe(chip := Chip()))
    flash_image(image, DK, Programmer(unlock=True))
    assert_runs_the_image_and_keeps_other_sectors(chip, image)


def test_a_probe_that_reaches_no_chip_is_not_blamed_on_a_lock(image, probes):
    probes.append(Probe(None))
    with pytest.raises(DeviceError, match="check the board's power") as raised:
        flash_image(image, DK, Programmer())
    assert "locked" not in str(raised.value)


def test_a_missing_support_pack_is_named(image, probes, monkeypatch, tmp_path):
    for variable in ("HOME", "XDG_DATA_HOME", "CMSIS_PACK_ROOT"):
        monkeypatch.setenv(variable, str(tmp_path))
    probes.append(Probe(Chip()))
    with pytest.raises(ToolchainError, match=r"run `pyocd pack install stm32f411retx`$"):
        flash_image(image, find_board("nucleo-f411re"), Programmer("pyocd"))


def test_with_no_probe_a_j_link_board_asks_for_seggers_library(image, probes, monkeypatch):
    monkeypatch.setattr(Library, "load_default", lambda _: False)
    with pytest.raises(ToolchainError, match=r"SEGGER's library.*--method drive"):
        flash_image(image, DK, Programmer())
    with pytest.raises(DeviceError, match="no debug probe is connected"):
        flash_image(image, find_board("microbit-v2"), Programmer())


def test_among_several_probes_the_user_chooses(image, probes):
    other, chosen = Chip(), Chip()
    probes += [Probe(other, "9904AB"), Probe(chosen, "1050CD")]
    with pytest.raises(DeviceError, match=r"--probe from 9904AB \(Simulated probe\), 1050CD"):
        flash_image(image, DK, Programmer())
    flash_image(image, DK, Programmer(probe="50cd"))
    assert chosen.flash.startswith(image.binary) and other.flash == other.old_flash


@needs_gdb
@each_server
def test_a_server_writes_only_the_sectors_that_are_needed(image, server):
    with server(chip := Chip()) as address:
        flash_image(image, DK, Programmer(gdb=address))
        assert_runs_the_image_and_keeps_other_sectors(chip, image)


@needs_gdb
@each_server
@pytest.mark.parametrize("cause", ["protected flash", "a server that does not know the flash"])
def test_a_server_that_wrote_nothing_is_no_success(image, server, cause):
    chip = Chip(protected=cause == "protected flash")
    with (
        server(chip, knows_the_flash=chip.protected) as address,
        pytest.raises(DeviceError, match="does not read back"),
    ):
        flash_image(image, DK, Programmer(gdb=address))
    assert chip.flash == chip.old_flash


@needs_gdb
def test_a_server_that_refuses_the_image_is_no_success():
    nucleo = find_board("nucleo-f411re")
    image = Firmware.of().image(nucleo)
    with (
        pyocd_server(Chip()) as address,
        pytest.raises(DeviceError, match="could not write to flash"),
    ):
        flash_image(image, nucleo, Programmer(gdb=address))


@needs_gdb
def test_a_server_that_is_not_running_ends_the_command_with_one_line():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        options = ("--board", DK.name, "--gdb", f"127.0.0.1:{deaf.getsockname()[1]}")
        assert "could not reach the server" in refusal("flash", *options, status=3)


def test_without_a_gdb_for_arm_the_user_learns_what_to_install(image, monkeypatch, tmp_path):
    (tmp_path / "gdb").symlink_to(program("false"))
    monkeypatch.setenv("PATH", str(tmp_path))
    with (
        pyocd_server(Chip()) as address,
        pytest.raises(ToolchainError, match="apt install gdb-multiarch"),
    ):
        flash_image(image, DK, Programmer(gdb=address))


@pytest.mark.parametrize(
    "address", ["3333", "localhost:", "localhost:70000", "| true :0", ":0\nquit"]
)
def test_only_a_host_and_a_port_reach_gdb(image, address):
    with pytest.raises(InputError, match="is no address"):
        flash_image(image, DK, Programmer(gdb=address))


@contextmanager
def blank_board(name):
    """A halted board in QEMU with empty flash: its serial port, and its GDB server's address."""
    program(PROGRAM)
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    options = ["-S", "-gdb", f"tcp:{address}"]
    with closing(QemuBoard(find_board(name).emulator, None, options)) as board:
        plug = SystemPlug()
        with closing(Cable(plug, board.uart, Faults(), print)):
            time.sleep(0.3)
            yield plug.port, address


@needs_gdb
@pytest.mark.parametrize("name", ["microbit-v1", "nucleo-f411re"])
def test_flashing_one_model_and_then_another_into_qemu(
    raw_run, table_run, table_file, copy_of, name
):
    first, second = raw_run, copy_of(table_run)
    with blank_board(name) as (port, address):
        assert first.flash(name, Programmer(gdb=address), port).verified
        printed = cli(
            "flash", second.folder, "--board", name, "--gdb", address, "--port", port
        ).stdout
        assert second.firmware().identity in printed
        assert second.validate(table_file, port=port).passed
        with pytest.raises(DeviceError, match="holds another model"), first.connect(port=port):
            pass


@needs_gdb
def test_new_firmware_forgets_the_wearer_who_was_loaded(raw_run):
    with blank_board("microbit-v1") as (port, address):
        for _ in range(2):
            flashed = Firmware.of().flash("microbit-v1", Programmer(gdb=address), port)
            assert (flashed.verified, flashed.identity) == (True, None)
            assert raw_run.load(port).replaced is None
