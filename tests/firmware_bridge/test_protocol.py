"""The device's end of the protocol, compiled for the host under ASan and UBSan."""

import random
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from augpitn.export.link_constants import FRAME_BYTES, FRAME_WORDS, VERSION, Kind, Message, Report
from augpitn.firmware_bridge.protocol import DELIMITER, WORD, Frame, message, words
from augpitn.toolchain.c_source import read_sources

from programs import sanitized

HELLO = Frame(Kind.HELLO, payload=words([VERSION, 7])).encode()
PAYLOADS = st.binary(max_size=WORD * FRAME_WORDS).map(lambda b: b[: len(b) // WORD * WORD])


@pytest.fixture(scope="module")
def firmware(raw_run):
    executable = sanitized(
        read_sources(raw_run.folder / "export/c") | read_sources(Path(__file__).parent)
    )

    def firmware(wire_bytes):
        result = subprocess.run([executable], input=wire_bytes, capture_output=True)
        assert result.returncode == 0, result.stderr.decode()
        frames = [Frame.decode(piece) for piece in result.stdout.split(DELIMITER) if piece]
        assert None not in frames
        return frames

    def connected(wire_bytes):
        result = subprocess.run([executable], input=wire_bytes, capture_output=True, check=True)
        return result.stderr == b"connected"

    firmware.connected = connected
    return firmware


def framed(request):
    step = WORD * FRAME_WORDS
    return [
        Frame(Kind.DATA, i, i * FRAME_WORDS, 0, request[i * step :][:step]).encode()
        for i in range(-(-len(request) // step))
    ]


@given(st.integers(0, 255), st.integers(0, 65535), PAYLOADS)
def test_a_frame_is_at_most_64_bytes_and_decodes_to_itself(tag, position, payload):
    frame = Frame(Kind.DATA, tag, position, position, payload)
    encoded = frame.encode()
    assert len(encoded) <= FRAME_BYTES
    assert encoded.index(DELIMITER) == len(encoded) - 1
    assert Frame.decode(encoded[:-1]) == frame


def test_neither_end_takes_a_frame_with_any_byte_lost_doubled_or_flipped(firmware):
    body = Frame(Kind.DATA, payload=message(Message.GAP) * FRAME_WORDS).encode()[:-1]
    damaged = [
        body[:i] + change + body[i + 1 :]
        for i, byte in enumerate(body)
        for change in (b"", bytes([byte] * 2), *(bytes([byte ^ 1 << bit]) for bit in range(8)))
    ]
    assert not any(Frame.decode(piece) for frame in damaged for piece in frame.split(DELIMITER))
    replies = firmware(HELLO + DELIMITER.join([*damaged, b""]))
    assert {frame.kind for frame in replies[1:]} == {Kind.NOISE}


def test_a_frame_that_comes_twice_is_applied_once(firmware, raw_run):
    values = np.arange(3 + raw_run.stored.model.context.window)
    frames = framed(message(Message.BEAT, words([0, *values])) * 2 + message(Message.GAP) * 26)
    once, twice = (
        firmware(HELLO + b"".join(frames)),
        firmware(HELLO + b"".join(f * 2 for f in frames)),
    )
    replies = [b"".join(frame.payload for frame in run[1:]) for run in (once, twice)]
    assert len(replies[0]) == 2 * WORD * len(Report)
    assert replies[0] == replies[1]


def test_a_goodbye_gives_the_model_back(firmware):
    gap, goodbye = framed(message(Message.GAP))[0], Frame(Kind.GOODBYE).encode()
    kinds = [frame.kind for frame in firmware(HELLO + gap + goodbye + gap)]
    assert kinds == [Kind.HELLO, Kind.DATA, Kind.NO_SESSION, Kind.NO_SESSION]
    assert (firmware.connected(HELLO + gap), firmware.connected(HELLO + goodbye)) == (True, False)


def test_a_device_with_no_session_says_so(firmware):
    assert [frame.kind for frame in firmware(framed(message(Message.GAP))[0])] == [Kind.NO_SESSION]


@pytest.mark.parametrize(
    "request_",
    [
        words([99]),
        message(Message.BEAT, words([0, 1, 2])),
        message(Message.RUN, words([1000])),
        message(Message.READ, words([1000, 0])),
        message(Message.WRITE, words([0] * FRAME_WORDS * 20)),
    ],
)
def test_a_request_that_makes_no_sense_is_refused(firmware, request_):
    assert firmware(HELLO + b"".join(framed(request_)))[-1].kind == Kind.REFUSED


@pytest.mark.parametrize("seed", range(4))
def test_fuzzed_bytes_and_frames_cause_no_fault(firmware, raw_run, seed):
    rng, stream, position = random.Random(seed), bytearray(), 0
    beat_words = 4 + raw_run.stored.model.context.window

    def word():
        header = (
            rng.randrange(len(Message) + 2)
            | rng.choice([0, 0, 1, 2, 3, 9, beat_words, 1 << 22]) << 8
        )
        return rng.choice([header, rng.randrange(12), rng.getrandbits(32), 2**31, 2**31 - 1])

    for _ in range(20_000):
        chance = rng.random()
        if chance < 0.15:
            stream += HELLO
            position = 0
        elif chance < 0.25:
            stream += rng.randbytes(rng.randrange(200)) + DELIMITER
        else:
            payload = words([word() for _ in range(rng.randint(0, FRAME_WORDS))])
            kind = rng.choice([Kind.DATA] * 8 + [Kind.RESUME, rng.randrange(256)])
            acknowledged = rng.choice([0, rng.randrange(80), rng.randrange(1 << 16)])
            stream += Frame(kind, 0, position, acknowledged, payload).encode()
            position += len(payload) // WORD * (rng.random() < 0.95)
    replies = firmware(bytes(stream))
    assert {Kind.DATA, Kind.REFUSED, Kind.NOISE} <= {frame.kind for frame in replies}
    assert any(frame.payload for frame in replies if frame.kind == Kind.DATA)


def test_a_full_outbox_stops_the_stream_rather_than_lose_a_reply(firmware):
    request = b"".join(message(Message.READ, words([0, 0, 0])) for _ in range(100))
    replies = firmware(HELLO + b"".join(framed(request)))[1:]
    taken, answered = replies[-1].acknowledged, sum(len(frame.payload) for frame in replies) // WORD
    assert taken < len(request) // WORD
    assert answered == taken // 4 * 2 + max(taken % 4 - 2, 0)
