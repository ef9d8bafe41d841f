"""A network on a device, run directly on tensors."""

import zlib
from collections.abc import Sequence

import numpy as np

from augpitn.compiler.interpreter import probing_inputs, trace
from augpitn.compiler.layers import Network
from augpitn.core.arrays import Ints
from augpitn.core.checks import Check
from augpitn.core.progress import Progress, quiet
from augpitn.export.link_constants import Message
from augpitn.firmware_bridge.connection import Connection
from augpitn.firmware_bridge.protocol import WORD, message, words
from augpitn.firmware_bridge.session import PATIENCE_S
from augpitn.firmware_bridge.wire import Wire

PROBES = 16


class NetworkDevice(Connection):
    def __init__(self, wire: Wire, network: Network, patience_s: float = PATIENCE_S) -> None:
        self.network = network
        super().__init__(wire, patience_s)

    def invoke(self, inputs: Sequence[Ints]) -> Ints:
        """Cases × the first output's elements, for inputs of cases × elements."""
        network, output = self.network, self.network.outputs[0]
        run = message(Message.RUN, words(range(len(network.steps))))
        read = self._read(len(network.inputs) + len(network.steps))
        replies = self.transact(
            b"".join(self._write(case) + run + read for case in zip(*inputs, strict=True))
        )
        return np.frombuffer(replies, output.dtype).reshape(len(inputs[0]), -1)[:, : output.size]

    def dump_layers(self, case: Sequence[Ints]) -> list[Ints]:
        """Every step's output, for one set of input tensors."""
        network, request = self.network, self._write(case)
        for i in range(len(network.steps)):
            request += message(Message.RUN, words([i])) + self._read(len(network.inputs) + i)
        replies, offset, dumps = self.transact(request), 0, []
        for step in network.steps:
            dumps.append(np.frombuffer(replies, step.output.dtype, step.output.size, offset))
            offset += -(-step.output.nbytes // WORD) * WORD
        return dumps

    def first_wrong_layer(self, case: Sequence[Ints]) -> str | None:
        """Compare every step's output with the integer reference's, by its checksum.

        The last output alone would not do, since a softmax or a ReLU can hide an earlier error.
        """
        network, request = self.network, self._write(case)
        for i in range(len(network.steps)):
            request += message(Message.RUN, words([i]))
            request += message(Message.CRC, words([len(network.inputs) + i]))
        found = np.frombuffer(self.transact(request), "<u4")
        expected = trace(network, [tensor[np.newaxis] for tensor in case])
        for i, (step, crc) in enumerate(zip(network.steps, found, strict=True)):
            if crc != zlib.crc32(expected[step.output].tobytes()):
                return f"layer {i} ({step})"
        return None

    def probe(self, progress: Progress = quiet) -> tuple[Check, str | None]:
        """Inputs that no recording gives. Returns the check, and the first layer that differs."""
        wrong = []
        for number, case in enumerate(zip(*probing_inputs(self.network, PROBES), strict=True)):
            progress("Probing", number / PROBES)
            if layer := self.first_wrong_layer(case):
                wrong.append(layer)
        first = min(wrong, key=lambda layer: int(layer.split()[1]), default=None)
        detail = f"{len(wrong)} of {PROBES} differ from the integer reference"
        detail += f", first in {first}" if first else " in any layer"
        return Check(name="random and extreme inputs", passed=not wrong, detail=detail), first

    def _write(self, case: Sequence[Ints]) -> bytes:
        pairs = enumerate(zip(self.network.inputs, case, strict=True))
        bodies = (words([i]) + x.astype(tensor.dtype).tobytes() for i, (tensor, x) in pairs)
        return b"".join(message(Message.WRITE, body) for body in bodies)

    def _read(self, number: int) -> bytes:
        return message(Message.READ, words([number]) + bytes(self.network.tensors[number].nbytes))
