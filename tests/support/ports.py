"""A firmware that only calls its board's ports, and the host's end of it."""

import struct
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from augpitn import export
from augpitn.boards.build import build_firmware
from augpitn.boards.description import find_board
from augpitn.frontend.sensors.port import SensorStatus
from augpitn.toolchain.c_source import constants_header, read_sources


class Call(IntEnum):
    """What the host asks for."""

    READ = 1
    ERASE = 2
    WRITE = 3
    START = 4
    STOP = 5
    TAKE = 6
    SLEEP = 7
    RESET = 8


class Block(NamedTuple):
    status: SensorStatus
    lost: int
    lead_off: bool
    samples: np.ndarray


def build_ports(board, **options):
    sources = {
        "main.c": Path(__file__).with_name("ports_main.c").read_text(),
        **read_sources(Path(export.__file__).with_name("c"), "augpitn_flash.h"),
        **constants_header("ports_calls", Call),
    }
    return build_firmware(sources, None, board, **options)


@cache
def ports_image(name):
    return build_ports(find_board(name))


class Ports:
    def __init__(self, line):
        """`line` is a socket, or an open serial port."""
        if hasattr(line, "makefile"):
            line.settimeout(120)
            line = line.makefile("rwb", buffering=0)
        self._line = line

    def send(self, call, first=0, second=0, data=b""):
        self._line.write(struct.pack("<3I", call, first, second) + data)

    def receive(self, count):
        data = b""
        while len(data) < count:
            more = self._line.read(count - len(data))
            assert more, "the board has gone"
            data += more
        return data

    def words(self, count):
        return struct.unpack(f"<{count}i", self.receive(4 * count))

    def call(self, *request):
        self.send(*request)
        return self.words(1)[0]

    def booted(self):
        assert self.words(1) == (Call.RESET,)
        return self

    def read(self, offset, count):
        self.send(Call.READ, offset, count)
        return self.receive(count)

    def write(self, offset, data):
        return self.call(Call.WRITE, offset, len(data), data)

    def start(self, rate_hz=0):
        status = self.call(Call.START, round(1000 * rate_hz))
        return SensorStatus(status), self.words(1)[0] / 1000

    def take(self, capacity=256):
        self.send(Call.TAKE, capacity)
        status, count, lost, lead_off = self.words(4)
        samples = np.frombuffer(self.receive(4 * count), "<i4")
        return Block(SensorStatus(status), lost, bool(lead_off), samples)

    def check_flash(self, image):
        """Each end of both slots takes an erase and a write, and its neighbours do not change."""
        size = len(image.storage)
        block = next(r.step for r in image.chip.flash_blocks if image.storage.start in r)
        offsets = [0, size // 2 - 32, size // 2, size - 32]
        written = {offset: np.random.default_rng(offset).bytes(32) for offset in offsets}
        for start in {offset - offset % block for offset in offsets}:
            assert self.call(Call.ERASE, start) == 0
        for offset, data in written.items():
            assert self.write(offset, data) == 0
        assert self.call(Call.ERASE, size // 2) == 0
        for offset in offsets:
            if size // 2 <= offset < size // 2 + block:
                written[offset] = b"\xff" * 32
        assert {offset: self.read(offset, 32) for offset in offsets} == written
        return written
