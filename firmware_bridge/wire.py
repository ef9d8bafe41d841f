"""Frames over a serial port."""

import errno
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import serial

from augpitn.core.defaults import DEFAULT_BAUD
from augpitn.core.errors import DeviceError
from augpitn.export.link_constants import FRAME_BYTES
from augpitn.firmware_bridge.protocol import DELIMITER, Frame

Trace = Callable[[str, bytes], None]
"""Called with `>` for bytes sent or `<` for bytes received."""

# pyserial cannot wait for "whatever comes first" on every kind of port, so reads poll.
_POLL_S = 0.0002
_WRITE_TIMEOUT_S = 2.0


class Wire:
    """An open port, held exclusively."""

    def __init__(self, port: str, baud: int = DEFAULT_BAUD, trace: Trace | None = None) -> None:
        self.name, self.baud, self._trace = port, baud, trace
        self.damaged = 0
        """Runs of received bytes that were no frame."""
        self._partial = b""
        try:
            self._serial = serial.serial_for_url(
                port, baud, timeout=0, write_timeout=_WRITE_TIMEOUT_S, exclusive=True
            )
        except (OSError, ValueError) as error:
            busy = getattr(error, "errno", None) in (errno.EAGAIN, errno.EBUSY)
            cause = "it is busy: close the program that has it open" if busy else error
            raise DeviceError(f"cannot open {port}: {cause}") from error

    def close(self) -> None:
        self._serial.close()

    def send(self, frame: Frame) -> None:
        self._write(frame.encode())

    def break_off(self) -> None:
        """End whatever half of a frame the device may be holding."""
        self._write(DELIMITER)

    def receive(self, timeout_s: float) -> list[Frame]:
        """The frames that arrive next, or none if the time runs out first."""
        deadline = time.monotonic() + timeout_s
        while True:
            with self._connected():
                data = self._serial.read(4096)
            if data and self._trace:
                self._trace("<", data)
            *pieces, partial = (self._partial + data).split(DELIMITER)
            self._partial = partial[-FRAME_BYTES:]
            decoded = [Frame.decode(piece) for piece in pieces if piece]
            frames = [frame for frame in decoded if frame]
            self.damaged += len(decoded) - len(frames) + (len(partial) > FRAME_BYTES)
            if frames or time.monotonic() >= deadline:
                return frames
            if not data:
                time.sleep(_POLL_S)

    def _write(self, data: bytes) -> None:
        if self._trace:
            self._trace(">", data)
        with self._connected():
            self._serial.write(data)

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except serial.SerialTimeoutException as error:
            raise DeviceError(f"{self.name} takes no more bytes: reset the board") from error
        except OSError as error:
            raise DeviceError(
                f"{self.name} has vanished: check the cable, and that no other program is "
                "reading it"
            ) from error
