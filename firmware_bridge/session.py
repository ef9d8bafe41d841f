"""Two reliable streams of words, one each way, over a wire that loses and damages frames.

The device only ever answers, one frame for each of the host's, so the retry timers are here.
After a loss the host goes back to what the device last acknowledged, and so does the device.
"""

import secrets
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from augpitn.core.errors import DeviceError
from augpitn.export.link_constants import FRAME_WORDS, VERSION, Ability, Hello, Kind
from augpitn.firmware_bridge.protocol import POSITIONS, TAGS, WORD, Frame, words
from augpitn.firmware_bridge.wire import Wire

PATIENCE_S = 3.0
"""How long the device may go without progress, however many bytes arrive meanwhile."""
_HELLO_RETRY_S = 0.25
_MIN_RETRY_S = 0.03
_GOODBYES = 4
# The device's outbox holds the replies to this many frames.
_MAX_IN_FLIGHT = 4


class DeviceResetError(DeviceError):
    """The device has forgotten the session, and with it the model's state."""


@dataclass(frozen=True)
class Greeting:
    identity: str | None
    """None if the device holds nobody."""
    checksum: int
    """The CRC-32 that the device has just computed over its model."""
    shape: str
    abilities: Ability
    targets: int
    """A bit for each `Target` that the model gives."""
    rate_millihz: int
    """Of the samples that the model takes, or 0 if it takes none."""
    frames_in_flight: int
    tick_hz: int


@dataclass(frozen=True)
class _Flight:
    tag: int
    end: int
    """The position after its last word."""
    sent_at: float


class Session:
    """Opens with a handshake, which also resets the model's state."""

    def __init__(self, wire: Wire, patience_s: float = PATIENCE_S) -> None:
        self._wire, self._patience_s = wire, patience_s
        self._tag = self._taken = self._received = 0
        self._flights: deque[_Flight] = deque()
        self._round_trip_s = 0.0
        self.retries = 0
        self.greeting = self._greet()

    def _greet(self) -> Greeting:
        nonce, damaged = secrets.randbits(31), self._wire.damaged
        deadline, heard_noise = time.monotonic() + self._patience_s, False
        while (started := time.monotonic()) < deadline:
            self._wire.break_off()
            self._wire.send(Frame(Kind.HELLO, payload=words([VERSION, nonce])))
            while (left := started + _HELLO_RETRY_S - time.monotonic()) > 0:
                for frame in self._frames(left):
                    heard_noise |= frame.kind == Kind.NOISE
                    fields = np.frombuffer(frame.payload, "<u4").tolist()
                    if frame.kind == Kind.HELLO and fields[Hello.NONCE :][:1] == [nonce]:
                        self._round_trip_s = time.monotonic() - started
                        return self._read_greeting(fields)
        name, baud = self._wire.name, self._wire.baud
        if heard_noise or self._wire.damaged > damaged:
            raise DeviceError(f"{name} gives only noise: is its baud rate {baud}? Pass --baud")
        raise DeviceError(
            f"{name} does not answer: check that the firmware is flashed and running, "
            f"the wiring, and that its baud rate is {baud}"
        )

    def _read_greeting(self, fields: list[int]) -> Greeting:
        if fields[Hello.VERSION] != VERSION or len(fields) != len(Hello):
            raise DeviceError(
                f"{self._wire.name} speaks protocol version {fields[Hello.VERSION]}, "
                f"not {VERSION}: export and flash again"
            )
        identity = fields[Hello.IDENTITY_HIGH] << 32 | fields[Hello.IDENTITY_LOW]
        return Greeting(
            identity=f"{identity:016x}" if identity else None,
            checksum=fields[Hello.CHECKSUM],
            shape=f"{fields[Hello.SHAPE_HIGH]:08x}{fields[Hello.SHAPE_LOW]:08x}",
            abilities=Ability(fields[Hello.ABILITIES]),
            targets=fields[Hello.TARGETS],
            rate_millihz=fields[Hello.RATE_MILLIHZ],
            frames_in_flight=min(max(fields[Hello.FRAMES_IN_FLIGHT], 1), _MAX_IN_FLIGHT),
            tick_hz=fields[Hello.TICK_HZ],
        )

    def close(self) -> None:
        """Give the device its model back. If it does not hear this, its timeout does that."""
        with suppress(DeviceError):
            for _ in range(_GOODBYES):
                self._wire.break_off()
                self._wire.send(Frame(Kind.GOODBYE))
                deadline = time.monotonic() + max(3 * self._round_trip_s, _MIN_RETRY_S)
                while (left := deadline - time.monotonic()) > 0:
                    if any(frame.kind == Kind.NO_SESSION for frame in self._frames(left)):
                        return

    def _frames(self, timeout_s: float) -> Iterator[Frame]:
        for frame in self._wire.receive(timeout_s):
            if frame.kind == Kind.FAULT:
                address = int.from_bytes(frame.payload, "little")
                raise DeviceError(
                    f"{self._wire.name} reports a hard fault at {address:#010x}: reset the board"
                )
            yield frame

    def exchange(
        self,
        request: bytes,
        on_progress: Callable[[bytes, float], None],
        frame_words: int = FRAME_WORDS,
    ) -> None:
        """Have the device apply every word exactly once.

        `on_progress` gets the replies as they come, with the fraction of the request applied.
        """
        start = cursor = self._taken
        end = start + len(request) // WORD
        kind, resumed_tag, backoff = Kind.DATA, self._tag, 1
        deadline = time.monotonic() + self._patience_s
        while True:
            while len(self._flights) < self.greeting.frames_in_flight and (
                cursor < end or kind == Kind.RESUME or not self._flights
            ):
                payload = request[WORD * (cursor - start) : WORD * (cursor - start + frame_words)]
                cursor, kind = self._send(kind, cursor, payload), Kind.DATA

            retry_s = min(max(3 * self._round_trip_s, _MIN_RETRY_S) * backoff, self._patience_s / 3)
            answered = False
            for frame, flight in self._answers(retry_s):
                answered, backoff = True, 1
                taken, reply, in_order = self._absorb(frame, end)
                if taken or reply:
                    deadline = time.monotonic() + self._patience_s
                    on_progress(reply, (self._taken - start) / max(end - start, 1))
                if in_order and self._taken == end and len(frame.payload) < WORD * FRAME_WORDS:
                    return
                # Frames sent before the last step back are bound to fail in the same way.
                if (not in_order or self._taken < flight.end) and flight.tag >= resumed_tag:
                    cursor, kind, resumed_tag = self._taken, Kind.RESUME, self._tag
                    self.retries += 1
            if time.monotonic() > deadline:
                raise DeviceError(
                    f"{self._wire.name} has stopped answering: the firmware hangs, or the link "
                    "is too poor. Check the cable and reset the board"
                )
            if not answered:
                self._flights.clear()
                self._wire.break_off()
                cursor, kind, resumed_tag = self._taken, Kind.RESUME, self._tag
                self.retries += 1
                backoff *= 2

    def _send(self, kind: Kind, position: int, payload: bytes) -> int:
        self._wire.send(Frame(kind, self._tag, position, self._received, payload))
        self._flights.append(_Flight(self._tag, position + len(payload) // WORD, time.monotonic()))
        self._tag += 1
        return self._flights[-1].end

    def _answers(self, timeout_s: float) -> Iterator[tuple[Frame, _Flight]]:
        """The next replies to frames in flight. One reply settles every frame before its own."""
        deadline, found = time.monotonic() + timeout_s, False
        while not found and (left := deadline - time.monotonic()) > 0:
            for frame in self._frames(left):
                if frame.kind == Kind.NO_SESSION:
                    raise DeviceResetError(f"{self._wire.name} keeps resetting: check its power")
                if frame.kind == Kind.REFUSED:
                    raise DeviceError(
                        f"{self._wire.name} refused a request: export and flash again"
                    )
                if frame.kind == Kind.DATA and any(
                    f.tag % TAGS == frame.tag for f in self._flights
                ):
                    while (flight := self._flights.popleft()).tag % TAGS != frame.tag:
                        pass
                    self._round_trip_s += (
                        time.monotonic() - flight.sent_at - self._round_trip_s
                    ) / 4
                    found = True
                    yield frame, flight

    def _absorb(self, frame: Frame, end: int) -> tuple[int, bytes, bool]:
        """Words newly applied, new replies, and whether no reply is missing before them."""
        taken = (frame.acknowledged - self._taken) % POSITIONS
        if self._taken + taken > end:
            raise DeviceError(f"{self._wire.name} acknowledges words that were never sent")
        self._taken += taken
        repeated = WORD * ((self._received - frame.position) % POSITIONS)
        reply = frame.payload[repeated:]
        self._received += len(reply) // WORD
        return taken, reply, repeated < WORD * POSITIONS // 2
