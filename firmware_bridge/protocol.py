"""Frames and messages as bytes. Their numbers are in `augpitn.export.link_constants`."""

import struct
import zlib
from dataclasses import dataclass

import numpy as np
from cobs import cobs
from numpy.typing import ArrayLike

from augpitn.export.link_constants import Message

WORD = 4
POSITIONS = 1 << 16
TAGS = 1 << 8
DELIMITER = b"\0"
_HEADER = struct.Struct("<BBHH")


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
