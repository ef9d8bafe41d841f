"""A network as a shape, which is code, and a block, which is data.

The shape has the layers, their sizes and their activation functions. The block has every value
that training or quantization decides, in one layout for every core, and is used where it lies.
"""

import hashlib
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from augpitn.compiler import layers
from augpitn.compiler.arena import WORD, Arena, Buffer
from augpitn.compiler.c_library import shared_sources
from augpitn.compiler.c_text import render
from augpitn.compiler.families import DSP
from augpitn.compiler.layers import Network
from augpitn.compiler.program import Program
from augpitn.core.defaults import DEFAULT_NAME
from augpitn.core.errors import InputError

LAYOUT_VERSION = 1
"""Part of every digest. It must change when the same shape's block would be read differently."""
_LOADABLE = layers.Conv | layers.MaxPool | layers.Add | layers.Mul | layers.Rearrange


@dataclass(frozen=True)
class LoadableNetwork:
    sources: dict[str, str]
    """Unless the block is linked in, they depend on the shape alone."""
    block: bytes
    digest: str
    """Networks with the same digest can run each other's blocks."""
    arena: Arena


@dataclass(frozen=True)
class ShiftRule:
    """The fields of `augpitn_shifts`, with the offset counted from a member of the block."""

    member: str
    offset: int
    stride: int
    count: int
    width: int
    limits: tuple[int, int]


def loadable_network(
    network: Network,
    name: str = DEFAULT_NAME,
    buffers: Mapping[Hashable, Buffer] | None = None,
    linked: str | bool | None = None,
    declaration: str = "",
) -> LoadableNetwork:
    """The caller's own buffers join the arena.

    `linked` is the address of a block that is compiled in, as C that may need the `declaration`.
    If it is True, this network's own block is put in the source.
    """
    for step in network.steps:
        if not isinstance(step, _LOADABLE) or (isinstance(step, layers.Conv) and step.depthwise):
            raise InputError(f"a loadable network cannot have {step.kind}")
    program = Program.of(network, DSP, buffers, loadable=True)
    if linked is True:
        linked, declaration = (
            "linked_block",
            render("block.c", words=np.frombuffer(program.block, "<u4")),
        )
    text = render(
        "program.c",
        name=name,
        program=program,
        rules=list(_shift_rules(program)),
        linked=linked,
        declaration=declaration,
    )
    sources = shared_sources(network, name, loadable=True) | {f"augpitn_{name}.c": text}
    return LoadableNetwork(sources, program.block, _digest(program), program.arena)


def _shift_rules(program: Program) -> Iterator[ShiftRule]:
    for member, datum in program.members.items():
        if datum.limits is None:
            continue
        if not datum.data.ndim:
            yield ShiftRule(member, 0, 0, 1, 1, datum.limits)
        words = list(datum.shift_words)
        while words:
            # The longest run that is evenly spaced.
            stride, count = words[:2][-1] - words[0], 1
            while count < len(words) and words[count] == words[0] + count * stride:
                count += 1
            yield ShiftRule(member, WORD * words[0], WORD * stride, count, WORD, datum.limits)
            del words[:count]


def _digest(program: Program) -> str:
    """Of what gives a block its meaning. Unrolling, strips and the arena may change under it."""
    network = program.network
    numbers = {tensor: i for i, tensor in enumerate(network.inputs)}
    facts: list[Any] = [LAYOUT_VERSION, network.bits, [tensor.size for tensor in network.inputs]]
    for layer in network.layers:
        facts.append([layer.kind, layer.output.size, [numbers.get(t) for t in layer.inputs]])
        numbers[layer.output] = len(numbers)
    facts.append([numbers[tensor] for tensor in network.outputs])
    for call in (call for step in program.steps for call in step.calls):
        facts.append(
            {key: item for key, item in call.fields.items() if key not in ("tile", "strip")}
        )
    for _, tiling in sorted(program.tilings.items()):
        facts.append(
            [tiling.tile.channels, tiling.tile.steps, tiling.tile.wide, tiling.strip.columns]
        )
    facts += [(name, d.data.dtype.name, d.data.size) for name, d in program.members.items()]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
