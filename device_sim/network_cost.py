"""What a network costs on a board's core: instructions, flash and RAM."""

from collections.abc import Sequence

import numpy as np

from augpitn.boards.build import STACK_BYTES, Toolchain, build_network, require_fit
from augpitn.boards.description import Board
from augpitn.compiler.c_library import network_library
from augpitn.compiler.interpreter import probing_inputs, trace
from augpitn.compiler.layers import Network
from augpitn.core.arrays import Ints
from augpitn.core.schema import Schema
from augpitn.device_sim.machine import read_words
from augpitn.device_sim.profiler import Profiler

_CASES = 32
_COUNTED_CASES = 3


class LayerCost(Schema):
    layer: str
    macs: int
    instructions: int
    estimated_cycles: int


class NetworkCost(Schema):
    board: str
    toolchain: str
    macs: int
    instructions: int
    """For one inference: the most over a few random inputs."""
    estimated_cycles: int
    flash_bytes: int
    """Weights, kernels and the compiler's helpers."""
    ram_bytes: int
    """The arena and the stack."""
    stack_bytes: int
    cases: int
    mismatches: int
    """Random and extreme inputs for which an output differs from the integer reference."""
    layers: tuple[LayerCost, ...]


class EmulatedNetwork:
    """A network compiled for a board, to be called without any protocol."""

    def __init__(self, network: Network, board: Board, toolchain: Toolchain = "zig") -> None:
        # What is plainly too big is refused before a long compilation.
        weights = sum(conv.weights.size for conv in network.convs.values())
        require_fit(board, weights, max(tensor.nbytes for tensor in network.tensors))
        self.network = network
        self.image = build_network(network_library(network).sources, board, toolchain)
        require_fit(board, len(self.image.binary), self.image.static_ram_bytes + STACK_BYTES)
        self.profiler = Profiler(self.image)
        table = read_words(
            self.profiler.core, self.image.symbols["tensors"], 2 * len(network.tensors)
        )
        self._addresses = dict(zip(network.tensors, table[::2], strict=True))

    def load(self, inputs: Sequence[Ints], case: int) -> None:
        for tensor, values in zip(self.network.inputs, inputs, strict=True):
            self.profiler.core.mem_write(self._addresses[tensor], values[case].tobytes())

    def __call__(self, inputs: Sequence[Ints]) -> Ints:
        """Cases × the elements of every output."""
        rows = []
        for case in range(len(inputs[0])):
            self.load(inputs, case)
            self.profiler.call("reset")
            read = self.profiler.core.mem_read
            rows.append(b"".join(read(self._addresses[t], t.nbytes) for t in self.network.outputs))
        return np.frombuffer(b"".join(rows), self.network.inputs[0].dtype).reshape(len(rows), -1)


def bench_network(network: Network, board: Board, toolchain: Toolchain = "zig") -> NetworkCost:
    emulated = EmulatedNetwork(network, board, toolchain)
    inputs = probing_inputs(network, _CASES)
    expected = trace(network, inputs)
    wrong = emulated(inputs) != np.hstack([expected[tensor] for tensor in network.outputs])

    totals = {}
    for case in range(_CASES - _COUNTED_CASES, _CASES):
        emulated.load(inputs, case)
        totals[case] = emulated.profiler.measure("reset")
    worst = max(totals, key=lambda case: totals[case].instructions)
    emulated.load(inputs, worst)
    costs = [emulated.profiler.measure(f"step_{i}") for i in range(len(network.steps))]
    return NetworkCost(
        board=board.name,
        toolchain=toolchain,
        macs=network.macs,
        instructions=totals[worst].instructions,
        estimated_cycles=totals[worst].cycles,
        flash_bytes=len(emulated.image.binary),
        ram_bytes=emulated.image.static_ram_bytes + emulated.profiler.stack_bytes,
        stack_bytes=emulated.profiler.stack_bytes,
        cases=_CASES,
        mismatches=int(wrong.any(axis=1).sum()),
        layers=tuple(
            LayerCost(
                layer=str(step),
                macs=step.macs,
                instructions=cost.instructions,
                estimated_cycles=cost.cycles,
            )
            for step, cost in zip(network.steps, costs, strict=True)
        ),
    )
