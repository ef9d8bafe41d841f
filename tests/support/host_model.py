"""The device library as a host program under ASan and UBSan, and the calls that it takes."""

import subprocess
from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np

from augpitn.export.library import empty_library
from augpitn.firmware_bridge.protocol import words
from augpitn.toolchain.c_source import constants_header

from programs import sanitized


class Call(IntEnum):
    """What the program is asked to do."""

    LOAD = 1
    LOAD_ASKEW = 2
    SAMPLES = 3
    BEAT = 4
    CALIBRATE = 5
    READING = 6
    SAVE = 7
    RESTORE = 8
    ELAPSE = 9


ANSWER_WORDS = {Call.SAMPLES: 11, Call.BEAT: 10, Call.READING: 12, Call.SAVE: 8, Call.ELAPSE: 0}


class HostModel:
    def __init__(self, sources):
        main = (Path(__file__).parents[1] / "export/model_main.c").read_text()
        self._program = sanitized(
            {**sources, "model_main.c": main, **constants_header("model_calls", Call)}
        )

    def __call__(self, *calls):
        """From power-on. A call is a `Call` and its bytes or words. Returns each one's words."""
        given = b""
        for call, *data in calls:
            body = data[0] if data and isinstance(data[0], bytes) else words(data)
            given += words([call, len(body)]) + body
        ran = subprocess.run([self._program], input=given, capture_output=True, timeout=300)
        assert ran.returncode == 0, ran.stderr.decode()
        ends = np.cumsum([ANSWER_WORDS.get(call, 1) for call, *_ in calls])
        return [part.tolist() for part in np.split(np.frombuffer(ran.stdout, "<i4"), ends[:-1])]


@cache
def nobody():
    """The default shape."""
    return HostModel(empty_library().sources)
