"""Flashing by copying a file to the drive that a board presents."""

import ctypes
import os
import string
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from augpitn.boards.description import Drive
from augpitn.boards.image import Image
from augpitn.core.errors import DeviceError

_FAILURE = "FAIL.TXT"
_PROGRAM_S = 30.0
_REMOUNT_S = 10.0
_MOUNT_PATTERNS = ("media/{}*", "media/*/{}*", "run/media/*/{}*", "Volumes/{}*")


def flash_to_drive(image: Image, drive: Drive, folder: Path | None) -> None:
    """A board takes the file, drops off the bus, and returns with FAIL.TXT if it went wrong."""
    folder = folder or _only_drive(drive.labels)
    file, failure = folder / f"augpitn.{drive.format}", folder / _FAILURE
    if drive.format == "uf2" and _is_a_probes(folder):
        raise DeviceError(
            f"{folder} is a debug probe's drive, which would drop a UF2 file without a word: "
            f"pass the drive called {' or '.join(drive.labels)}"
        )
    earlier = _stamp(failure)
    try:
        with file.open("wb") as stream:
            stream.write(image.files()[drive.format])
            stream.flush()
            # The board may leave as soon as it has the last block.
            with suppress(OSError):
                os.fsync(stream.fileno())
    except OSError as error:
        raise DeviceError(f"cannot write to {folder}: {error.strerror}") from error

    if not _wait(lambda: not _stamp(file) or _stamp(failure) not in (earlier, None), _PROGRAM_S):
        raise DeviceError(f"{folder} has not taken {file.name}: is it the board's drive?")
    # A UF2 loader starts the firmware and does not come back.
    if drive.format != "uf2" and not _wait(lambda: _is_mounted(folder), _REMOUNT_S):
        raise DeviceError(
            f"{folder} has not come back, so {_FAILURE} cannot be checked: mount it and look"
        )
    if _stamp(failure):
        report = " ".join(failure.read_text("ascii", errors="replace").split())
        raise DeviceError(f"the board refused the image, and its {_FAILURE} says: {report}")


def _is_a_probes(folder: Path) -> bool:
    """Every board's drive holds a web page, and a UF2 loader's also says what it is."""
    return any(folder.glob("*.[Hh][Tt][Mm]*")) and not (folder / "INFO_UF2.TXT").exists()


def _stamp(path: Path) -> int | None:
    with suppress(OSError):
        return path.stat().st_mtime_ns
    return None


def _is_mounted(folder: Path) -> bool:
    """A board's drive always holds a few files of its own."""
    with suppress(OSError):
        return any(folder.iterdir())
    return False


def _wait(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return met


def _only_drive(labels: tuple[str, ...]) -> Path:
    drives = [drive for label in labels for drive in _drives(label)]
    if not drives:
        raise DeviceError(
            f"no drive called {' or '.join(labels)} is mounted: connect the board, or pass "
            "--drive FOLDER"
        )
    if len(drives) > 1:
        raise DeviceError(
            f"several boards are mounted: choose with --drive from {', '.join(map(str, drives))}"
        )
    return drives[0]


def _drives(label: str) -> list[Path]:
    if sys.platform == "win32":
        found, name = [], ctypes.create_unicode_buffer(64)
        for root in (f"{letter}:\\" for letter in string.ascii_uppercase):
            read = ctypes.windll.kernel32.GetVolumeInformationW(
                root, name, len(name), None, None, None, None, 0
            )
            if read and name.value == label:
                found.append(Path(root))
        return found
    paths = (path for pattern in _MOUNT_PATTERNS for path in Path("/").glob(pattern.format(label)))
    return sorted(path for path in paths if path.is_mount())
