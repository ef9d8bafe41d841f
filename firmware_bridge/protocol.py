"""The wire format. `augpitn_protocol.h` is generated from it; docs/protocol.md explains it."""

import struct
import zlib
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np
from cobs import cobs
from numpy.typing import ArrayLike

from augpitn.toolchain.c_source import constants_header, read_sources

VERSION = 1
WORD = 4
FRAME_BYTES = 64
FRAME_WORDS = 13
POSITIONS = 1 << 16
TAGS = 1 << 8
DELIMITER = b"\0"
_HEADER = struct.Struct("<BBHH")


class Kind(IntEnum):
    """What a frame is for."""

    HELLO = 1
    DATA = 2
    RESUME = 3
    NO_SESSION = 4
    REFUSED = 5
    FAULT = 6
    NOISE = 7


class Message(IntEnum):
    """What the words after a message's first word are."""

    GAP = 1
    SAMPLES = 2
    BEAT = 3
    WRITE = 4
    RUN = 5
    READ = 6


class Hello(IntEnum):
    """The words of the device's HELLO. The first two keep their places in every version."""

    VERSION = 0
    NONCE = 1
    IDENTITY_HIGH = 2
    IDENTITY_LOW = 3
    CHECKSUM = 4
    DSP = 5
    FRAMES_IN_FLIGHT = 6
    TICK_HZ = 7


class Report(IntEnum):
    """The words that the device sends for each beat."""

    FOOT = 0
    FEATURE_1 = 1
    FEATURE_2 = 2
    FEATURE_3 = 3
    VALUES_CRC = 4
    OUTPUT_CRC = 5
    SBP = 6
    DBP = 7
    MAP = 8
    FLAGS = 9
    TICKS = 10


@dataclass(frozen=True)
class Frame:
    kind: int
    tag: int = 0
    """Counts the host's frames. A reply repeats it."""
    position: int = 0
    """Where the payload starts in its sender's stream of words."""
    acknowledged: int = 0
    """How many words of the other stream the sender has taken."""
    payload: bytes = b""

    def encode(self) -> bytes:
        positions = self.position % POSITIONS, self.acknowledged % POSITIONS
        body = _HEADER.pack(self.kind, self.tag % TAGS, *positions) + self.payload
        return bytes(cobs.encode(body + struct.pack("<I", zlib.crc32(body)))) + DELIMITER

    @classmethod
    def decode(cls, encoded: bytes) -> "Frame | None":
        """The frame between two delimiters, or None if it is damaged."""
        try:
            raw = cobs.decode(encoded)
        except cobs.DecodeError:
            return None
        body, crc = raw[:-WORD], int.from_bytes(raw[-WORD:], "little")
        if len(body) < _HEADER.size or (len(body) - _HEADER.size) % WORD or zlib.crc32(body) != crc:
            return None
        kind, tag, position, acknowledged = _HEADER.unpack_from(body)
        return cls(kind, tag, position, acknowledged, body[_HEADER.size :])


def words(values: ArrayLike) -> bytes:
    return np.asarray(values, np.int64).astype("<i4").tobytes()


def message(kind: Message, body: bytes = b"") -> bytes:
    body += bytes(-len(body) % WORD)
    return words([kind | len(body) // WORD << 8]) + body


def device_sources() -> dict[str, str]:
    """The device's end of the protocol."""
    return read_sources(Path(__file__).with_name("c")) | constants_header(
        "augpitn_protocol",
        Kind,
        Message,
        Hello,
        Report,
        protocol_version=VERSION,
        frame_bytes=FRAME_BYTES,
        frame_words=FRAME_WORDS,
        hello_words=len(Hello),
        report_words=len(Report),
    )
