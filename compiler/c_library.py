"""The C for a network: the kernels, and a source file generated from the `.tflite`."""

import zlib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from augpitn.compiler.arena import WORD, Arena, Buffer, plan_arena
from augpitn.compiler.c_text import render
from augpitn.compiler.layers import Conv, Network
from augpitn.compiler.packing import (
    Kernels,
    choose_tiles,
    pack_channels,
    pack_weights,
    scratch_bytes,
)
from augpitn.core.defaults import DEFAULT_NAME
from augpitn.toolchain.c_source import read_sources


@dataclass(frozen=True)
class Library:
    sources: dict[str, str]
    checksums: dict[Kernels, int]
    """The CRC-32 of the constants, as a device with each family of kernels holds them."""


@dataclass(frozen=True)
class Constant:
    """One member of the generated `constants` struct."""

    name: str
    ctype: str
    data: np.ndarray

    @classmethod
    def plain(cls, name: str, data: np.ndarray) -> "Constant":
        """Padded to whole words, so that the struct has no hidden gaps."""
        flat = data.ravel()
        return cls(name, f"{flat.dtype}_t", np.pad(flat, (0, -flat.nbytes % WORD // flat.itemsize)))


def network_library(network: Network, name: str = DEFAULT_NAME) -> Library:
    """The network alone, for anyone's `.tflite`."""
    return generate(network, name, {}, ())[0]


def generate(
    network: Network, name: str, buffers: Mapping[Hashable, Buffer], constants: Sequence[Constant]
) -> tuple[Library, Arena]:
    """The caller's own buffers join the network's arena, and its constants the network's."""
    buffers = dict(buffers)
    tiles = {kernels: choose_tiles(network, kernels) for kernels in Kernels}
    for i, conv in network.convs.items():
        buffers[i] = Buffer(max(scratch_bytes(conv, tiles[k][i]) for k in Kernels), i, i)
    shared = [*_step_constants(network), *constants]
    packed = {kernels: list(_packed_constants(network, kernels)) for kernels in Kernels}
    arena = plan_arena(network, buffers)

    sources = read_sources(Path(__file__).with_name("c"))
    for suffix in "ch":
        sources[f"augpitn_{name}.{suffix}"] = render(
            f"network.{suffix}",
            name=name,
            network=network,
            arena=arena,
            tiles=tiles,
            packed=packed,
            shared=shared,
        )
    checksums = {
        kernels: zlib.crc32(b"".join(c.data.tobytes() for c in (*own, *shared)))
        for kernels, own in packed.items()
    }
    return Library(sources, checksums), arena


def _packed_constants(network: Network, kernels: Kernels) -> Iterable[Constant]:
    """Channels come first, since theirs is the strictest alignment."""
    tiles = choose_tiles(network, kernels)
    for i, conv in network.convs.items():
        yield Constant(f"channels_{i}", "augpitn_channel", pack_channels(conv, tiles[i], kernels))
    for i, conv in network.convs.items():
        yield Constant.plain(f"weights_{i}", pack_weights(conv, tiles[i], kernels))


def _step_constants(network: Network) -> Iterable[Constant]:
    for i, step in enumerate(network.steps):
        for side, tensor in enumerate(step.inputs):
            if tensor.data is not None:
                yield Constant.plain(f"operand_{i}_{side}", np.pad(tensor.data.ravel(), (0, 3)))
        if isinstance(step, Conv) and step.window.padded:
            source, run = step.inputs[0], step.window.columns.span * step.window.depth
            yield Constant.plain(f"padding_{i}", np.full(run + 3, source.zero_point, source.dtype))
