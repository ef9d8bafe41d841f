"""Flashing through a debug probe, with pyOCD."""

import logging
from contextlib import closing, suppress

from pylink import Library as SeggerLibrary
from pyocd.core.exceptions import Error as PyocdError
from pyocd.core.exceptions import TargetSupportError
from pyocd.core.helpers import ConnectHelper
from pyocd.core.session import Session
from pyocd.flash.loader import MemoryLoader
from pyocd.probe.debug_probe import DebugProbe

from augpitn.boards.description import Board
from augpitn.boards.image import Image
from augpitn.core.errors import DeviceError, InputError, ToolchainError

_SEGGER_VENDOR = "1366:"


def flash_with_pyocd(image: Image, board: Board, probe_id: str | None, unlock: bool) -> None:
    """Erase only the sectors that the image needs, unless asked to unlock."""
    target = board.chip.pyocd_target
    if target is None:
        raise InputError("this board is virtual: run it with `augpitn sim`")
    logging.getLogger("pyocd").addHandler(logging.NullHandler())
    try:
        # Left to itself, pyOCD mass-erases a locked chip.
        session = Session(
            _choose_probe(board, probe_id), target_override=target, auto_unlock=unlock
        )
        with closing(session):
            _open(session)
            _program(session, image)
    except TargetSupportError as error:
        raise ToolchainError(
            f"pyOCD needs a support pack for this chip: run `pyocd pack install {target}`"
        ) from error
    except (PyocdError, OSError) as error:
        raise DeviceError(
            f"pyOCD could not flash the {target} ({error}): check the board's power and the "
            "probe's wiring, and that no debugger has the probe open"
        ) from error


def connected_probes() -> list[DebugProbe]:
    return list(ConnectHelper.get_all_connected_probes(blocking=False))


def _open(session: Session) -> None:
    try:
        session.open()
    except Exception:
        # A locked chip hides its core, and pyOCD then fails with any error, even a KeyError.
        _refuse_locked(session)
        raise
    _refuse_locked(session)


def _refuse_locked(session: Session) -> None:
    # The register that tells is not there to be asked if the probe never reached the chip.
    with suppress(AttributeError, PyocdError):
        if session.target.is_locked():
            raise DeviceError(
                "the chip is locked: pass --unlock to erase the whole chip and open it"
            )


def _program(session: Session, image: Image) -> None:
    target = session.target
    target.reset_and_halt()
    loader = MemoryLoader(session, progress=lambda _: None, chip_erase="sector")
    for address, data in image.spans:
        loader.add_data(address, data)
    loader.commit()
    # pyOCD does not check what it has written. The reset also empties the chip's flash cache.
    target.reset_and_halt()
    if any(bytes(target.read_memory_block8(at, len(data))) != data for at, data in image.spans):
        raise DeviceError(
            "flash does not read back as written: check that it is not write-protected"
        )
    target.reset()


def _choose_probe(board: Board, probe_id: str | None) -> DebugProbe:
    probes = [p for p in connected_probes() if (probe_id or "").lower() in p.unique_id.lower()]
    if len(probes) > 1:
        choices = ", ".join(f"{probe.unique_id} ({probe.description})" for probe in probes)
        raise DeviceError(f"several debug probes are connected: choose with --probe from {choices}")
    if probes:
        return probes[0]
    otherwise = ", or use --method drive" if board.drive else ""
    if any(usb.startswith(_SEGGER_VENDOR) for usb in board.usb) and SeggerLibrary().dll() is None:
        raise ToolchainError(
            f"{board.name} has a J-Link, which pyOCD sees only through SEGGER's library: install "
            f"the J-Link Software and Documentation Pack from segger.com{otherwise}"
        )
    which = f"debug probe matches {probe_id}" if probe_id else "debug probe is connected"
    raise DeviceError(f"no {which}: check the cable and its USB permissions{otherwise}")
