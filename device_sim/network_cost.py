"""What a network costs on a board's core: instructions, flash and RAM."""

from collections.abc import Sequence

import numpy as np

from augpitn.boards.build import STACK_BYTES, Toolchain, build_network, require_fit
from augpitn.boards.description import Board
from augpitn.compiler.c_library import network_library
from augpitn.compiler.folding import fold_channels
from augpitn.compiler.interpreter import output_bytes, probing_inputs
from augpitn.compiler.layers import Network
from augpitn.compiler.loadable import loadable_network
from augpitn.core.arrays import Ints
from augpitn.core.schema import Schema
from augpitn.device_sim.profiler import Profiler
from augpitn.device_sim.timing import Cost

_MOST_CASES, _FEWEST_CASES, _COUNTED_CASES = 32, 6, 3
# A large model is checked on fewer inputs, which come to about this many multiply-adds.
_CHECKED_MACS = 50_000_000


class LayerCost(Schema):
    layer: str
    macs: int
    instructions: int
    estimated_cycles: int | None


class NetworkCost(Schema):
    board: str
    toolchain: str
    macs: int
    """That are computed: channels that cannot change an output are left out."""
    instructions: int
    """For one inference: the most over a few random inputs."""
    estimated_cycles: int | None
    """There is no estimate for a core whose maker publishes no table of cycles."""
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

    def __init__(
        self, network: Network, board: Board, toolchain: Toolchain = "zig", loadable: bool = False
    ) -> None:
        self.network = network = network if loadable else fold_channels(network)
        # What is plainly too big is refused before a long compilation.
        weights = sum(conv.weights.size for conv in network.convs.values())
        require_fit(board, weights, max(tensor.nbytes for tensor in network.tensors))
        library = loadable_network(network, linked=True) if loadable else network_library(network)
        self.image = build_network(library.sources, board, toolchain)
        require_fit(board, len(self.image.binary), self.image.static_ram_bytes + STACK_BYTES)
        self.profiler = Profiler(self.image)
        table = self.profiler.read_words(self.image.symbols["tensors"], 2 * len(network.tensors))
        self._addresses = dict(zip(network.tensors, table[::2], strict=True))

    def load(self, inputs: Sequence[Ints], case: int) -> None:
        for tensor, values in zip(self.network.inputs, inputs, strict=True):
            self.profiler.write(self._addresses[tensor], values[case].tobytes())

    def __call__(self, inputs: Sequence[Ints]) -> Ints:
        """Cases × the bytes of every output."""
        rows = []
        for case in range(len(inputs[0])):
            self.load(inputs, case)
            self.profiler.call("reset")
            read = self.profiler.read
            rows.append(b"".join(read(self._addresses[t], t.nbytes) for t in self.network.outputs))
        return np.frombuffer(b"".join(rows), np.uint8).reshape(len(rows), -1)

    def measure_steps(self) -> list[Cost]:
        block = self.image.symbols.get("linked_block", 0)
        return [self.profiler.measure(f"step_{i}", block) for i in range(len(self.network.steps))]


def bench_network(
    network: Network, board: Board, toolchain: Toolchain = "zig", loadable: bool = False
) -> NetworkCost:
    """With `loadable`, as a pressure model runs: with its values read from a block."""
    emulated = EmulatedNetwork(network, board, toolchain, loadable)
    cases = int(np.clip(_CHECKED_MACS // max(network.macs, 1), _FEWEST_CASES, _MOST_CASES))
    inputs = probing_inputs(network, cases)
    wrong = emulated(inputs) != output_bytes(network, inputs)

    totals = {}
    for case in range(cases - _COUNTED_CASES, cases):
        emulated.load(inputs, case)
        totals[case] = emulated.profiler.measure("reset")
    worst = max(totals, key=lambda case: totals[case].instructions)
    emulated.load(inputs, worst)
    costs = emulated.measure_steps()
    return NetworkCost(
        board=board.name,
        toolchain=toolchain,
        macs=emulated.network.macs,
        instructions=totals[worst].instructions,
        estimated_cycles=totals[worst].cycles,
        flash_bytes=len(emulated.image.binary),
        ram_bytes=emulated.image.static_ram_bytes + emulated.profiler.stack_bytes,
        stack_bytes=emulated.profiler.stack_bytes,
        cases=cases,
        mismatches=int(wrong.any(axis=1).sum()),
        layers=tuple(
            LayerCost(
                layer=str(step),
                macs=step.macs,
                instructions=cost.instructions,
                estimated_cycles=cost.cycles,
            )
            for step, cost in zip(emulated.network.steps, costs, strict=True)
        ),
    )
