"""Choosing a method and a port, and flashing through a drive, for which a folder stands in."""

import io
import struct
import threading
import time
from contextlib import contextmanager

import pytest
from capstone import CS_ARCH_ARM, CS_MODE_MCLASS, CS_MODE_THUMB, Cs
from elftools.elf.elffile import ELFFile
from intelhex import IntelHex
from serial.tools.list_ports_common import ListPortInfo

from augpitn import Programmer
from augpitn.boards import flash_drive
from augpitn.boards.description import find_board
from augpitn.core.errors import DeviceError, InputError
from augpitn.firmware import Firmware
from augpitn.firmware_bridge import ports


@pytest.fixture(autouse=True)
def nothing_on_usb(monkeypatch):
    monkeypatch.setattr(ports.list_ports, "comports", list)


@contextmanager
def drive(folder, failure=None):
    """Takes the file that is copied to it, as a board does."""
    (folder / "DETAILS.TXT").write_text("a board")
    taken = {}

    def take():
        for _ in range(600):
            time.sleep(0.05)
            for file in folder.glob("augpitn.*"):
                time.sleep(0.2)
                taken[file.suffix] = file.read_bytes()
                if failure:
                    (folder / "FAIL.TXT").write_text(failure)
                return file.unlink()
        return None

    thread = threading.Thread(target=take, daemon=True)
    thread.start()
    yield taken
    thread.join()


@pytest.mark.parametrize(
    ("name", "suffix"), [("microbit-v2", ".hex"), ("nucleo-f411re", ".bin"), ("rpi-pico", ".uf2")]
)
def test_a_drive_gets_its_boards_format_and_no_port_means_not_verified(tmp_path, name, suffix):
    with drive(tmp_path) as taken:
        flashed = Firmware.of().flash(name, Programmer(drive=tmp_path))
    assert taken == {suffix: Firmware.of().image(find_board(name)).files()[suffix[1:]]}
    assert (flashed.verified, flashed.port) == (False, None)


def test_fail_txt_is_noticed(tmp_path):
    with (
        drive(tmp_path, "error: The transfer timed out.\r\n"),
        pytest.raises(DeviceError, match=r"FAIL\.TXT says: error: The transfer timed out"),
    ):
        Firmware.of().flash("microbit-v1", Programmer(drive=tmp_path))


def test_a_folder_that_takes_nothing_is_no_success(tmp_path, monkeypatch):
    monkeypatch.setattr(flash_drive, "_PROGRAM_S", 0.2)
    with pytest.raises(DeviceError, match="has not taken"):
        Firmware.of().flash("rpi-pico", Programmer(drive=tmp_path))


def test_a_uf2_is_not_given_to_a_probes_drive(tmp_path):
    (tmp_path / "MICROBIT.HTM").touch()
    with pytest.raises(DeviceError, match="pass the drive called RPI-RP2"):
        Firmware.of().flash("rpi-pico", Programmer(drive=tmp_path))
    (tmp_path / "MICROBIT.HTM").rename(tmp_path / "INDEX.HTM")
    (tmp_path / "INFO_UF2.TXT").touch()
    with drive(tmp_path) as taken:
        Firmware.of().flash("rpi-pico", Programmer(drive=tmp_path))
    assert list(taken) == [".uf2"]


def test_a_board_that_still_answers_with_the_old_model_is_no_success(table_run, raw_run, tmp_path):
    with (
        drive(tmp_path),
        raw_run.simulate() as old,
        pytest.raises(DeviceError, match=r"was written, but .* holds another model"),
    ):
        table_run.flash("rpi-pico", Programmer(drive=tmp_path), old.port)


@pytest.mark.parametrize(
    ("name", "programmer", "cause"),
    [
        ("sim-m4", Programmer(), "virtual"),
        ("rpi-pico", Programmer(probe="1", gdb="localhost:1"), "choose one way"),
        ("rpi-pico", Programmer("gdb"), "--gdb HOST:PORT"),
    ],
)
def test_options_that_cannot_work_are_refused(name, programmer, cause):
    with pytest.raises(InputError, match=cause):
        Firmware.of().flash(name, programmer)


def usb_port(device, serial_number, location):
    port = ListPortInfo(device, skip_link_detection=True)
    port.vid, port.pid, port.serial_number, port.location = 0x1366, 0x1051, serial_number, location
    return port


@pytest.mark.parametrize(
    ("wired", "unused"),
    [
        (("/dev/ttyACM3", "1-2:1.0"), ("/dev/ttyACM1", "1-2:1.2")),
        (("/dev/cu.usbmodem0010501", "20-1"), ("/dev/cu.usbmodem0010503", "20-1")),
        (("COM12", None), ("COM4", "1-2:x.2")),
    ],
    ids=["Linux", "macOS", "Windows"],
)
def test_the_two_ports_of_a_dk_are_one_board(monkeypatch, wired, unused):
    connected = [usb_port(device, "001050", location) for device, location in (unused, wired)]
    monkeypatch.setattr(ports.list_ports, "comports", lambda: connected)
    usb = find_board("nrf52840-dk").usb
    assert ports.only_usb_port(usb) == wired[0]
    connected.append(usb_port("another", "001051", "1-3:1.0"))
    with pytest.raises(DeviceError, match="several boards"):
        ports.only_usb_port(usb)


@pytest.mark.parametrize(("name", "is_for_v2"), [("microbit-v1", False), ("microbit-v2", True)])
def test_daplink_can_tell_which_microbit_a_hex_is_for(name, is_for_v2):
    """The rules are those of DAPLink's validation.c and microbitv2.c."""
    board = find_board(name)
    text = Firmware.of().image(board).files()["hex"].decode()
    assert text[0] == ":" and text[8] in "02345"
    stack, *handlers = struct.unpack("<7I", IntelHex(io.StringIO(text)).gets(0, 28))
    assert 0 <= stack - board.chip.ram_origin <= board.chip.ram_bytes
    assert all(0 < handler < board.chip.flash_bytes for handler in handlers[:3])
    assert any(handlers[3:]) == is_for_v2


def test_the_f411_follows_every_wfi_with_the_three_nops_of_sts_errata():
    image = Firmware.of().image(find_board("nucleo-f411re"))
    thumb = Cs(CS_ARCH_ARM, CS_MODE_THUMB | CS_MODE_MCLASS)
    thumb.skipdata = True
    code = " ".join(
        mnemonic
        for symbol in ELFFile(io.BytesIO(image.elf)).get_section_by_name(".symtab").iter_symbols()
        if symbol["st_info"]["type"] == "STT_FUNC"
        for start in [(symbol["st_value"] & ~1) - image.chip.flash_origin]
        for _, _, mnemonic, _ in thumb.disasm_lite(image.binary[start:][: symbol["st_size"]], 0)
    )
    assert code.count("wfi") == code.count("wfi nop nop nop") > 0
