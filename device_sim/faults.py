"""What can go wrong in a board, or between it and a host, repeatably."""

import random
from collections.abc import Iterable, Iterator
from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, ValidationError

from augpitn.core.errors import InputError
from augpitn.core.schema import Schema, first_problem
from augpitn.firmware_bridge.protocol import DELIMITER

_BITS_PER_BYTE = 10
_Chance = Annotated[float, Field(ge=0, le=1)]


class Faults(Schema):
    """The defaults are no faults. Positions on the cable count the bytes that the host has sent."""

    seed: int = 0
    corrupt: _Chance = 0.0
    """The chance that a byte is lost, flipped or doubled, either way."""
    lose_replies: _Chance = 0.0
    """The chance that a whole frame from the board is lost."""
    baud: NonNegativeInt = 0
    """Throttle to this rate, and garble everything if the host opens a pty at another."""
    latency_s: NonNegativeFloat = 0.0
    trickle_s: NonNegativeFloat = 0.0
    """Deliver bytes one at a time, this far apart."""
    boot_text: str = ""
    boot_s: NonNegativeFloat = 0.0
    """The board resets when the port is first used, and hears nothing for this long."""
    reset_at: tuple[int, ...] = ()
    fault_at: int | None = None
    hang_at: int | None = None
    vanish_at: int | None = None

    power_cut_at: NonNegativeInt | None = None
    """The power fails during this erase or write of the flash, counted from 0, and comes back."""
    power_cut_done: _Chance = 0.5
    """The share of that operation that was done."""

    overflow_at: tuple[NonNegativeInt, ...] = ()
    """The sensor's FIFO overflows, and loses the samples from each of these on."""
    overflow_samples: Annotated[int, Field(ge=1, le=1_000_000)] = 50
    lead_off_at: NonNegativeInt | None = None
    lead_off_samples: NonNegativeInt = 250
    sensor_gone_at: NonNegativeInt | None = None
    """The sensor's output comes loose at this sample."""
    no_sensor: bool = False
    no_lock: bool = False
    """The sensor's PLL never locks."""

    @property
    def need_a_virtual_board(self) -> bool:
        """Whether any of them is in the board, not in the cable."""
        positions = self.fault_at, self.hang_at, self.power_cut_at
        samples = self.lead_off_at, self.sensor_gone_at
        others = self.boot_s, self.reset_at, self.overflow_at, self.no_sensor, self.no_lock
        return any(at is not None for at in (*positions, *samples)) or any(others)

    @classmethod
    def parse(cls, settings: Iterable[str]) -> "Faults":
        """From texts such as `corrupt=0.001` or `reset_at=5000,9000`."""
        pairs = (setting.partition("=") for setting in settings)
        lists = "reset_at", "overflow_at"
        fields = {name: text.split(",") if name in lists else text for name, _, text in pairs}
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise InputError(
                f"--fault {first_problem(error)}; the faults are {', '.join(cls.model_fields)}"
            ) from error


class FaultyLine:
    """One direction of the cable: which bytes come out of it, and when."""

    def __init__(self, faults: Faults, direction: str) -> None:
        self._faults = faults
        self._random = random.Random(f"{faults.seed} {direction}")
        self._frame_loss = faults.lose_replies if direction == "to host" else 0.0
        self._losing = False
        self._free_at = 0.0

    def carry(
        self, data: bytes, now: float, garbled: bool = False
    ) -> Iterator[tuple[float, bytes]]:
        faults = self._faults
        if garbled:
            data = bytes(self._random.choice((0, self._random.randrange(256))) for _ in data)
        elif faults.corrupt or self._frame_loss:
            data = b"".join(self._damage(bytes([byte])) for byte in data)
        byte_s = max(faults.trickle_s, _BITS_PER_BYTE / faults.baud if faults.baud else 0.0)
        size = 1 if faults.trickle_s else 16 if faults.baud else max(len(data), 1)
        for start in range(0, len(data), size):
            chunk = data[start : start + size]
            self._free_at = max(self._free_at, now) + byte_s * len(chunk)
            yield self._free_at + faults.latency_s, chunk

    def _damage(self, byte: bytes) -> bytes:
        losing = self._losing
        if byte == DELIMITER:
            self._losing = self._random.random() < self._frame_loss
        if losing:
            return b""
        if self._random.random() >= self._faults.corrupt:
            return byte
        flipped = bytes([byte[0] ^ 1 << self._random.randrange(8)])
        return self._random.choice((b"", flipped, byte * 2))
