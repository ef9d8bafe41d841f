"""A session that outlives a device's resets, by sending again what the device has forgotten."""

import time
from collections.abc import Callable, Sequence

from augpitn.core.errors import DeviceError
from augpitn.export.link_constants import FRAME_WORDS, TIMEOUT_MS
from augpitn.firmware_bridge.session import PATIENCE_S, DeviceResetError, Greeting, Session
from augpitn.firmware_bridge.wire import Wire

OnReplies = Callable[[bytearray, float], None]
"""Called with all of a request's replies so far, and the fraction of the request applied."""

MOST_RESETS = 5
_LONGEST_IDLE_S = TIMEOUT_MS / 1000 / 2


class Connection:
    """To a device with any firmware of ours. Closing it gives the device its model back."""

    def __init__(self, wire: Wire, patience_s: float = PATIENCE_S) -> None:
        self._wire, self._patience_s = wire, patience_s
        self.port = wire.name
        self.frame_words = FRAME_WORDS
        """How finely requests are cut into frames."""
        self.replays = self._earlier_retries = 0
        self.session = Session(wire, patience_s)
        self._used_at = time.monotonic()
        self._admit()

    @property
    def greeting(self) -> Greeting:
        return self.session.greeting

    @property
    def retries(self) -> int:
        return self._earlier_retries + self.session.retries

    def require(self, greeting: Greeting) -> None:
        """Raise if this is not the device that is wanted. Any will do here."""

    def greet(self) -> None:
        """Start a new session."""
        self._earlier_retries = self.retries
        self.session = Session(self._wire, self._patience_s)
        self._used_at = time.monotonic()
        self._admit()

    def close(self) -> None:
        self.session.close()

    def transact(
        self, request: bytes, on_replies: OnReplies | None = None, after: Sequence[bytes] = ()
    ) -> bytes:
        """The replies to a request. `after` holds the earlier requests that it builds on."""
        replies = bytearray()

        def collect(reply: bytes, fraction: float) -> None:
            replies.extend(reply)
            if on_replies:
                on_replies(replies, fraction)

        forgotten = time.monotonic() - self._used_at > _LONGEST_IDLE_S
        for _ in range(MOST_RESETS):
            try:
                if forgotten:
                    self.greet()
                    for earlier in after:
                        self.session.exchange(earlier, lambda *_: None)
                self.session.exchange(request, collect, self.frame_words)
                self._used_at = time.monotonic()
                return bytes(replies)
            except DeviceResetError:
                self.replays += 1
                forgotten, replies = True, bytearray()
        raise DeviceError(f"{self.port} keeps resetting: check its power and its watchdog")

    def _admit(self) -> None:
        try:
            self.require(self.greeting)
        except DeviceError:
            self.close()
            raise
