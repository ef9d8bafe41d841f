"""Placing buffers in one arena, so that those never alive together share their bytes."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

from augpitn.compiler.layers import Add, Lookup, Mul, Network, Reshape
from augpitn.compiler.operators import Tensor

WORD = 4
OVERREAD = 16
"""Kernels read whole steps, so fewer than this many bytes past the end of a tensor."""


@dataclass(frozen=True)
class Buffer:
    nbytes: int
    first: int
    last: int
    """The first and last step at which it is alive."""


@dataclass(frozen=True)
class Arena:
    offsets: Mapping[Hashable, int]
    nbytes: int


def live_bytes(network: Network) -> list[int]:
    """What the activations take during each step."""
    buffers = _lifetimes(network, _owners(network)).values()
    return [
        sum(buffer.nbytes for buffer in buffers if buffer.first <= i <= buffer.last)
        for i in range(len(network.steps))
    ]


def plan_arena(network: Network, others: Mapping[Hashable, Buffer]) -> Arena:
    """Offsets for every activation and for the other buffers. Inputs are written at step -1."""
    owners = _owners(network)
    buffers = {**others, **_lifetimes(network, owners)}
    alignment = network.bits // 2  # That of a sum.
    # Greedy placement depends on the order, and neither of these is always the better.
    by_size = sorted(buffers, key=lambda key: -buffers[key].nbytes)
    by_birth = sorted(by_size, key=lambda key: buffers[key].first)
    arena = min(
        (_place(buffers, order, alignment) for order in (by_size, by_birth)), key=lambda a: a.nbytes
    )
    shared: dict[Hashable, int] = {tensor: arena.offsets[owner] for tensor, owner in owners.items()}
    return Arena({**arena.offsets, **shared}, arena.nbytes + OVERREAD)


def _lifetimes(network: Network, owners: Mapping[Tensor, Tensor]) -> dict[Hashable, Buffer]:
    uses = [(-1, tensor) for tensor in network.inputs]
    for i, step in enumerate(network.steps):
        uses += [(i, tensor) for tensor in (*step.inputs, step.output) if tensor.data is None]
    uses += [(len(network.steps), tensor) for tensor in network.outputs]
    buffers: dict[Hashable, Buffer] = {}
    for i, tensor in uses:
        first = buffers[owners[tensor]].first if owners[tensor] in buffers else i
        buffers[owners[tensor]] = Buffer(tensor.nbytes, first, i)
    return buffers


def _owners(network: Network) -> dict[Tensor, Tensor]:
    """The tensor whose bytes each tensor uses: a reshape's input, or a sum's last-used one."""
    owners = {tensor: tensor for tensor in network.inputs}
    for i, layer in enumerate(network.layers):
        reusable = [tensor for tensor in layer.inputs if tensor.data is None]
        if isinstance(layer, Add | Mul | Lookup):
            later = [tensor for after in network.layers[i + 1 :] for tensor in after.inputs]
            needed = {owners.get(tensor) for tensor in (*later, *network.outputs)}
            reusable = [tensor for tensor in reusable if owners[tensor] not in needed]
        elif not isinstance(layer, Reshape):
            reusable = []
        owners[layer.output] = owners[reusable[0]] if reusable else layer.output
    return owners


def _place(buffers: Mapping[Hashable, Buffer], order: list[Hashable], alignment: int) -> Arena:
    spans: dict[Hashable, tuple[int, int]] = {}
    for key in order:
        buffer = buffers[key]
        size = -(-buffer.nbytes // alignment) * alignment
        taken = sorted(
            span
            for other, span in spans.items()
            if buffers[other].first <= buffer.last and buffer.first <= buffers[other].last
        )
        offset = 0
        for start, end in taken:
            if offset + size <= start:
                break
            offset = max(offset, end)
        spans[key] = (offset, offset + size)
    return Arena(
        {key: span[0] for key, span in spans.items()}, max(end for _, end in spans.values())
    )
