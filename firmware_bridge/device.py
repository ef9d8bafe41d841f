"""A device that is known to hold one exported model, and what can be asked of it."""

import numpy as np

from augpitn.core.arrays import Ints
from augpitn.core.errors import DeviceError, InputError
from augpitn.export.folder import Export
from augpitn.export.link_constants import Message, Report
from augpitn.export.model_file import ModelFile
from augpitn.firmware_bridge.connection import OnReplies
from augpitn.firmware_bridge.network_device import NetworkDevice
from augpitn.firmware_bridge.protocol import WORD, message, words
from augpitn.firmware_bridge.session import PATIENCE_S, Greeting
from augpitn.firmware_bridge.wire import Wire

_SAMPLES_PER_MESSAGE = 1 << 16


class Device(NetworkDevice):
    """The wearer's own calibration is set aside while it is used, and is back afterwards."""

    def __init__(self, wire: Wire, export: Export, patience_s: float = PATIENCE_S) -> None:
        self.export, self._file = export, export.model_file
        super().__init__(wire, export.pipeline.network, patience_s)

    def require(self, greeting: Greeting) -> None:
        require_model(self.port, greeting, self._file)

    def push_samples(self, samples: Ints, on_replies: OnReplies | None = None) -> Ints:
        """Stream one trial of ADC counts from power-on. Returns a row of `Report` words a beat."""
        if self.export.pipeline.model.sensor is None:
            raise InputError("this model was trained on a beat table, so it takes no samples")
        request = message(Message.BORROW) + sample_messages(samples)
        return reports(self.transact(request, on_replies))

    def push_beats(self, values: Ints, flags: Ints, on_replies: OnReplies | None = None) -> Ints:
        """The same for beats that are already cut, in counts."""
        request = message(Message.BORROW) + beat_messages(values, flags)
        return reports(self.transact(request, on_replies))


def require_model(port: str, greeting: Greeting, file: ModelFile) -> None:
    if greeting.identity is None:
        raise DeviceError(f"{port} holds no model: send this run with `augpitn load`")
    if greeting.identity != file.identity:
        raise DeviceError(
            f"{port} holds another model, {greeting.identity} and not {file.identity}: "
            "load or flash this run"
        )
    if greeting.checksum != file.checksum:
        raise DeviceError(
            f"the weights on {port} are corrupt: their checksum is {greeting.checksum:08x} and "
            f"not {file.checksum:08x}. Export, and load or flash again"
        )


def sample_messages(samples: Ints) -> bytes:
    chunks = np.array_split(samples, len(samples) // _SAMPLES_PER_MESSAGE + 1)
    return b"".join(message(Message.SAMPLES, words(chunk)) for chunk in chunks)


def beat_messages(values: Ints, flags: Ints) -> bytes:
    return b"".join(message(Message.BEAT, words(row)) for row in np.column_stack([flags, values]))


def reports(replies: bytes | bytearray) -> Ints:
    """The whole reports among the replies, a row each."""
    whole = len(replies) // (WORD * len(Report)) * len(Report)
    return np.frombuffer(bytes(replies), "<i4", whole).reshape(-1, len(Report))
