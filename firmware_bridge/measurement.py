"""A device that measures with its own sensor, as a stream of events."""

import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from augpitn.core.arrays import Floats, Ints
from augpitn.core.errors import DeviceError
from augpitn.core.targets import PER_MMHG
from augpitn.export.device_constants import AGE_NEVER, AGE_UNKNOWN, Showing
from augpitn.export.link_constants import FRAME_WORDS, Ability, Event, Message, Report
from augpitn.firmware_bridge.connection import MOST_RESETS, Connection
from augpitn.firmware_bridge.protocol import WORD, message, words
from augpitn.firmware_bridge.session import PATIENCE_S, DeviceResetError
from augpitn.frontend.estimator_layout import Cuff
from augpitn.frontend.sensors.port import SensorStatus

# A poll asks for more events while there is a backlog, and pauses when there is none.
_FEWEST_EVENTS, _MOST_EVENTS = 4, 128
_PAUSE_S = 0.03
_RESET_GAP_S = 1.0


@dataclass(frozen=True)
class Samples:
    first: int
    """Samples are numbered from the sensor's start, and lost ones count too."""
    counts: Sequence[int]


@dataclass(frozen=True)
class Gap:
    first: int
    count: int
    lead_off: bool


@dataclass(frozen=True)
class Beat:
    time_s: float
    """Of its foot."""
    report: Ints


@dataclass(frozen=True)
class Reading:
    """The device's `augpitn_reading`."""

    showing: Showing
    mmhg: Floats
    """Rows of the median, the low end and the high end, by `Target`."""
    clean_beats: int
    is_calibrated: bool
    calibration_age_s: int | None
    """None also for a calibration from before the device's last reset."""


class Measurement:
    """Starts the sensor, which runs until the connection is closed."""

    def __init__(self, connection: Connection, estimating: bool) -> None:
        self._connection, self._estimating = connection, estimating
        self.position = self._trial_start = self._resets = 0
        self._asked, self._idle = _FEWEST_EVENTS, False
        self._identity = connection.greeting.identity
        self.rate_hz = self._start()

    @property
    def time_s(self) -> float:
        return self.position / self.rate_hz

    def poll(self, until_s: float = inf) -> Iterator[Samples | Gap | Beat]:
        """What has happened since the last poll. If the link fails, what came is given first."""
        if self._idle:
            time.sleep(_PAUSE_S)
        replies, end = bytearray(), until_s * self.rate_hz
        try:
            # With one word to a frame, each event comes back in a frame of its own.
            self._exchange(message(Message.TAKE, bytes(WORD * self._asked)), replies, 1)
        except DeviceResetError:
            yield from self._events(replies, end)
            yield self._restart()
            return
        except DeviceError:
            yield from self._events(replies, end)
            raise
        events = yield from self._events(replies, end)
        self._idle = events < self._asked
        self._asked = min(max(2 * events, _FEWEST_EVENTS), _MOST_EVENTS)
        if events:
            self._heard_at, self._resets = time.monotonic(), 0
        elif time.monotonic() - self._heard_at > PATIENCE_S:
            raise DeviceError(f"the sensor on {self._connection.port} gives no samples: reset it")

    def reading(self) -> Reading | None:
        """None if the device has been reset, which the next poll deals with."""
        if (reply := self._ask(message(Message.READING))) is None:
            return None
        showing, *pressures, clean_beats, age_s = reply.tolist()
        return Reading(
            Showing(showing),
            np.reshape(pressures, (3, -1)) / PER_MMHG,
            clean_beats,
            age_s != AGE_NEVER,
            None if age_s in (AGE_NEVER, AGE_UNKNOWN) else age_s,
        )

    def calibrate(self, pressure_mmhg: Floats) -> tuple[Cuff, bool]:
        """What became of the reading, and whether the device has saved its calibration."""
        cuff = np.rint(np.nan_to_num(pressure_mmhg) * PER_MMHG)
        reply = self._ask(message(Message.CUFF, words(cuff)))
        return (Cuff.NO_BEATS, False) if reply is None else (Cuff(reply[0]), bool(reply[1]))

    def _ask(self, request: bytes) -> Ints | None:
        replies = bytearray()
        try:
            self._exchange(request, replies)
        except DeviceResetError:
            return None
        return np.frombuffer(replies, "<i4")

    def _exchange(self, request: bytes, replies: bytearray, frame_words: int = FRAME_WORDS) -> None:
        session = self._connection.session
        session.exchange(request, lambda reply, _: replies.extend(reply), frame_words)

    def _start(self) -> float:
        port, greeting = self._connection.port, self._connection.greeting
        if Ability.SENSOR not in greeting.abilities:
            raise DeviceError(f"the firmware on {port} has no sensor: add one to its description")
        if self._estimating and greeting.identity is None:
            raise DeviceError(f"{port} holds no model: send a run with `augpitn load`")
        if self._estimating and not greeting.rate_millihz:
            raise DeviceError(
                f"the model on {port} was trained on a beat table, so it takes no samples: "
                "train on a recording from `augpitn record`"
            )
        reply = self._connection.transact(message(Message.START, words([self._estimating])))
        status, rate_millihz = np.frombuffer(reply, "<u4").tolist()
        self._require_working(status)
        self._heard_at = time.monotonic()
        return float(rate_millihz / 1000)

    def _restart(self) -> Gap:
        """The sensor's clock has stopped with it, so this computer's measures the gap."""
        port, heard_at = self._connection.port, self._heard_at
        self._resets += 1
        if self._resets >= MOST_RESETS:
            raise DeviceError(f"{port} keeps resetting: check its power and its watchdog")
        self._connection.greet()
        if self._connection.greeting.identity != self._identity or self._start() != self.rate_hz:
            raise DeviceError(f"{port} has come back with another model or rate: start again")
        count = round(max(time.monotonic() - heard_at, _RESET_GAP_S) * self.rate_hz)
        self.position = self._trial_start = self.position + count
        return Gap(self.position - count, count, lead_off=False)

    def _require_working(self, status: int) -> None:
        if status:
            known = status in set(SensorStatus)
            cause = SensorStatus(status).explanation if known else f"its sensor gave error {status}"
            raise DeviceError(f"{self._connection.port}: {cause}")

    def _events(self, replies: bytearray, end: float) -> Generator[Samples | Gap | Beat, None, int]:
        """Those up to the sample `end`. Returns how many the device sent."""
        stream = np.frombuffer(replies, "<i4", len(replies) // WORD).tolist()
        at = events = 0
        while at < len(stream):
            kind, value, first = stream[at] & 0xFF, stream[at] >> 8 & 0xFFFFFF, self.position
            length = {Event.SAMPLES: value, Event.BEAT: len(Report)}.get(kind, 0)
            body = stream[at + 1 : at + 1 + length]
            at, events = at + 1 + length, events + 1
            if first > end:
                break
            if kind == Event.FAILED:
                self._require_working(value)
            elif kind == Event.BEAT:
                if len(body) == length:
                    foot = self._trial_start + body[Report.FOOT] % (1 << 32)
                    yield Beat(foot / self.rate_hz, np.array(body))
            else:
                self.position += value
                wanted = round(min(value, end - first))
                if kind != Event.SAMPLES:
                    self._trial_start = self.position
                if wanted and kind == Event.SAMPLES:
                    yield Samples(first, body[:wanted])
                elif wanted:
                    yield Gap(first, wanted, kind == Event.LEAD_OFF)
        return events
