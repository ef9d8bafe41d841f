"""A network laid out for one family of kernels: its steps, its constants and its arena."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from augpitn.compiler.arena import OVERREAD, WORD, Arena, Buffer, plan_arena
from augpitn.compiler.families import Family
from augpitn.compiler.layers import Layer, Network
from augpitn.compiler.steps import Call, Datum, calls_for
from augpitn.compiler.tiling import Tiling, choose_tilings


@dataclass(frozen=True)
class Step:
    layer: Layer
    calls: list[Call]
    """With every `Datum` replaced by a number or by the C that reads it."""
    arguments: list[list[str]]
    """For each call, what follows its struct."""
    reads_constants: bool


@dataclass
class Program:
    family: Family
    network: Network
    loadable: bool
    tilings: Mapping[int, Tiling]
    arena: Arena
    steps: list[Step] = field(default_factory=list)
    members: dict[str, Datum] = field(default_factory=dict)
    """Of the struct of constants: arrays, then numbers from the widest down, so it has no gaps."""

    @classmethod
    def of(
        cls,
        network: Network,
        family: Family,
        buffers: Mapping[Hashable, Buffer] | None = None,
        loadable: bool = False,
    ) -> "Program":
        """The caller's own buffers join the network's arena."""
        tilings = choose_tilings(network, family, loadable)
        scratch: dict[Hashable, Buffer] = {
            i: Buffer(tiling.scratch_bytes, i, i) for i, tiling in tilings.items()
        }
        arena = plan_arena(network, {**(buffers or {}), **scratch})
        program = cls(family, network, loadable, tilings, arena)
        for i, layer in enumerate(network.steps):
            program._add_step(i, layer)
        by_width = sorted(program.members.items(), key=lambda item: -_alignment(item[1]))
        program.members = dict(by_width)
        return program

    @property
    def block(self) -> bytes:
        """The constants, as the device holds them."""
        content = b"".join(datum.data.tobytes() for datum in self.members.values())
        return content + bytes(self.filling)

    @property
    def filling(self) -> int:
        """Bytes after the last member. A struct cannot be empty."""
        size = sum(datum.data.nbytes for datum in self.members.values())
        return -size % WORD if size else WORD

    @property
    def headers(self) -> list[str]:
        return sorted({call.header for step in self.steps for call in step.calls})

    def _add_step(self, i: int, layer: Layer) -> None:
        calls: list[Call] = []
        arguments, members = [], len(self.members)
        for call in calls_for(layer, self.tilings.get(i), self.loadable):
            places = []
            for tensor in call.inputs:
                if tensor.data is None:
                    places.append(self.place(tensor))
                else:
                    data = np.pad(tensor.data.ravel(), (0, OVERREAD))
                    name = f"step_{i}_operand_{len(calls) + len(places)}"
                    places.append(self._resolve(name, Datum(data)))
            own = [layer.output, i] if i in self.tilings else [layer.output]
            arguments.append([*places, *map(self.place, own)])
            calls.append(Call(call.kernel, self._resolve(f"step_{i}", call.fields), call.inputs))
        self.steps.append(Step(layer, calls, arguments, len(self.members) > members))

    def place(self, key: Hashable) -> str:
        return f"AT({self.arena.offsets[key]})"

    def _resolve(self, name: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: self._resolve(f"{name}_{key}", item) for key, item in value.items()}
        if not isinstance(value, Datum):
            return value
        data = value.data
        if not data.ndim and not self.loadable:
            return data.item()
        if data.ndim:
            data = np.pad(data, (0, -data.nbytes % WORD // data.itemsize))
        self.members[name] = Datum(data, value.limits, value.shift_words)
        return f"constants->{name}" if self.loadable else f"constants.{name}"


def _alignment(datum: Datum) -> int:
    return 2 * WORD if datum.data.ndim else datum.data.itemsize
