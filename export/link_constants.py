"""The numbers of the protocol, for both of its ends. docs/protocol.md explains them."""

from enum import IntEnum, IntFlag

from augpitn.toolchain.c_source import constants_header

VERSION = 2
FRAME_BYTES = 64
FRAME_WORDS = 13
TIMEOUT_MS = 5000
"""A device that hears nothing from its host for this long ends the session."""
SAMPLES_PER_EVENT = 11
"""At most. An event then leaves a word of its frame for earlier replies to catch up."""


class Kind(IntEnum):
    """What a frame is for."""

    HELLO = 1
    DATA = 2
    RESUME = 3
    NO_SESSION = 4
    REFUSED = 5
    FAULT = 6
    NOISE = 7
    GOODBYE = 8


class Message(IntEnum):
    """What the words after a message's first word are."""

    GAP = 1
    SAMPLES = 2
    BEAT = 3
    WRITE = 4
    RUN = 5
    READ = 6
    BORROW = 7
    CUFF = 8
    LOAD = 9
    START = 10
    TAKE = 11
    READING = 12
    CRC = 13


class Hello(IntEnum):
    """The words of the device's HELLO. The first two keep their places in every version."""

    VERSION = 0
    NONCE = 1
    IDENTITY_HIGH = 2
    IDENTITY_LOW = 3
    CHECKSUM = 4
    FRAMES_IN_FLIGHT = 5
    TICK_HZ = 6
    SHAPE_HIGH = 7
    SHAPE_LOW = 8
    ABILITIES = 9
    TARGETS = 10
    RATE_MILLIHZ = 11


class Ability(IntFlag):
    """What a firmware offers, besides validation."""

    LOADING = 1 << 0
    SENSOR = 1 << 1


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
    SBP_LOW = 11
    DBP_LOW = 12
    MAP_LOW = 13
    SBP_HIGH = 14
    DBP_HIGH = 15
    MAP_HIGH = 16


class Event(IntEnum):
    """What a measuring device has to tell. Its number is in the low byte of the first word."""

    SAMPLES = 1
    LOST = 2
    LEAD_OFF = 3
    BEAT = 4
    FAILED = 5


def protocol_header() -> dict[str, str]:
    return constants_header(
        "augpitn_protocol",
        *(Kind, Message, Hello, Ability, Report, Event),
        protocol_version=VERSION,
        frame_bytes=FRAME_BYTES,
        frame_words=FRAME_WORDS,
        timeout_ms=TIMEOUT_MS,
        samples_per_event=SAMPLES_PER_EVENT,
        hello_words=len(Hello),
        report_words=len(Report),
    )
