"""`model.bin`: all that depends on the person, for a firmware of the right shape to use in place.

It is little-endian words: a header, and then sections. The C reads it by the numbers here.
"""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

MAGIC = int.from_bytes(b"AUGP", "little")
VERSION = 1
_WORD = 4
_LOG_BYTES = 2048


class Field(IntEnum):
    """The words of a model file's header. The first two keep their places in every version."""

    MAGIC = 0
    VERSION = 1
    BYTES = 2
    CHECKSUM = 3
    """The CRC-32 of all that follows it."""
    SHAPE_HIGH = 4
    SHAPE_LOW = 5
    IDENTITY_HIGH = 6
    IDENTITY_LOW = 7
    TARGETS = 8
    """A bit for each `Target` that the model gives."""
    RATE_MILLIHZ = 9
    """0 for a model that takes only beats."""
    UNITS_PER_COUNT = 10
    """A float32."""
    VALUES = 11
    """In a beat."""
    # The word at which each section starts. It ends where the next one starts.
    DETECTOR = 12
    INPUTS = 13
    OUTPUTS = 14
    RAILS = 15
    ESTIMATOR = 16
    NETWORK = 17
    END = 18


class Status(IntEnum):
    """Why a model or a calibration was refused."""

    OK = 0
    NOT_A_MODEL = 1
    NEWER = 2
    TRUNCATED = 3
    CORRUPT = 4
    WRONG_SHAPE = 5
    UNSAFE = 6
    MISALIGNED = 7
    TOO_BIG = 8
    FLASH_FAILED = 9
    SOMEONE_ELSES = 10

    @property
    def explanation(self) -> str:
        """The cause and the next step, for an error message."""
        return _EXPLANATIONS[self]


_EXPLANATIONS = {
    Status.OK: "it was taken",
    Status.NOT_A_MODEL: "it is no model.bin: export again",
    Status.NEWER: "its format is newer than the firmware's: flash the firmware again",
    Status.TRUNCATED: "it is cut short: export again",
    Status.CORRUPT: "its checksum is wrong: export again",
    Status.WRONG_SHAPE: (
        "it has another shape than the firmware, as an int16x8 export, a model of the paper's or "
        "an older run does: put it on the board with `augpitn flash RUN`"
    ),
    Status.UNSAFE: "it holds values that are not safe to run: export again",
    Status.MISALIGNED: "its address is no multiple of four",
    Status.TOO_BIG: "it is too big for a slot: put it on the board with `augpitn flash RUN`",
    Status.FLASH_FAILED: (
        "its flash could not be written: check the board's power. QEMU's STM32 has no flash "
        "controller, so there use `augpitn sim RUN`"
    ),
    Status.SOMEONE_ELSES: "it was saved for another model",
}


@dataclass(frozen=True)
class ModelFile:
    content: bytes

    @classmethod
    def of(
        cls, shape: str, identity: str, fields: Mapping[Field, int], sections: Mapping[Field, bytes]
    ) -> "ModelFile":
        header, body = np.zeros(len(Field), "<u4"), b""
        header[: Field.BYTES] = MAGIC, VERSION
        header[Field.SHAPE_HIGH : Field.TARGETS] = np.frombuffer(
            bytes.fromhex(shape + identity), ">u4"
        )
        header[list(fields)] = list(fields.values())
        for section in map(Field, range(Field.DETECTOR, Field.END)):
            header[section] = len(Field) + len(body) // _WORD
            body += sections[section] + bytes(-len(sections[section]) % _WORD)
        header[Field.END] = len(Field) + len(body) // _WORD
        header[Field.BYTES] = _WORD * header[Field.END]
        return cls(header.tobytes() + body).sealed()

    def sealed(self) -> "ModelFile":
        """With the checksum of what it holds."""
        start, rest = _WORD * Field.CHECKSUM, self.content[_WORD * (Field.CHECKSUM + 1) :]
        return ModelFile(self.content[:start] + zlib.crc32(rest).to_bytes(_WORD, "little") + rest)

    def __getitem__(self, field: Field) -> int:
        return int.from_bytes(self.content[_WORD * field : _WORD * (field + 1)], "little")

    @property
    def checksum(self) -> int:
        return self[Field.CHECKSUM]

    @property
    def slot_bytes(self) -> int:
        """What a slot needs for this file, and for a log of calibrations."""
        return len(self.content) + _LOG_BYTES

    @property
    def shape(self) -> str:
        return f"{self[Field.SHAPE_HIGH]:08x}{self[Field.SHAPE_LOW]:08x}"

    @property
    def identity(self) -> str:
        return f"{self[Field.IDENTITY_HIGH]:08x}{self[Field.IDENTITY_LOW]:08x}"
