"""The C library for anyone's `.tflite`, with every value of the model compiled in."""

import hashlib
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

from augpitn.compiler.c_text import render
from augpitn.compiler.families import WEIGHT_OFFSET, Kernels, families_for
from augpitn.compiler.folding import fold_channels
from augpitn.compiler.layers import Network
from augpitn.compiler.lowering import load_network
from augpitn.compiler.program import Program
from augpitn.compiler.tflite_file import read_model_file
from augpitn.core.defaults import DEFAULT_NAME
from augpitn.core.errors import InputError
from augpitn.toolchain.c_source import constants_header, read_sources


@dataclass(frozen=True)
class Library:
    sources: dict[str, str]
    checksums: dict[Kernels, int]
    """The CRC-32 of the constants, as a device with each family of kernels holds them."""


@dataclass(frozen=True)
class CompiledModel(Library):
    name: str
    identity: str
    """A digest of the file."""
    original: Network
    network: Network
    """As it is compiled: without the channels that cannot change an output."""

    @property
    def files(self) -> dict[str, str]:
        """The sources, with a CMake project and an example."""
        return self.sources | {
            "CMakeLists.txt": render("CMakeLists.txt", name=self.name),
            "example/example.c": render("example.c", name=self.name, network=self.network),
        }


def compile_tflite(path: str | Path, name: str = DEFAULT_NAME) -> CompiledModel:
    """The library for a `.tflite` file. What cannot run exactly is refused by name."""
    content = read_model_file(path)
    original = load_network(content, str(path))
    network = fold_channels(original)
    library = network_library(network, name)
    identity = hashlib.sha256(content).hexdigest()[:16]
    return CompiledModel(library.sources, library.checksums, name, identity, original, network)


def network_library(network: Network, name: str = DEFAULT_NAME) -> Library:
    """Each family of kernels has its own file, and the C compiler picks the one for its core."""
    programs = {
        f"augpitn_{name}_for_{family.kernels.name.lower()}.h": Program.of(network, family)
        for family in families_for(network.bits)
    }
    sources = shared_sources(network, name)
    sources[f"augpitn_{name}.c"] = render("choice.c", name=name, network=network, files=programs)
    for file, program in programs.items():
        sources[file] = render("program.c", name=name, program=program)
    checksums = {p.family.kernels: zlib.crc32(p.block) for p in programs.values()}
    return Library(sources, checksums)


def shared_sources(network: Network, name: str, loadable: bool = False) -> dict[str, str]:
    """The kernels and the model's header."""
    families = {f"kernels_{kernels.name}": int(kernels) for kernels in Kernels}
    sources = read_sources(Path(__file__).with_name("c")) | constants_header(
        "augpitn_kernels", weight_offset=WEIGHT_OFFSET, **families
    )
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,23}", name):
        raise InputError(f"the name {name!r} must be up to 24 lower-case letters, digits and _")
    if f"augpitn_{name}.h" in sources:
        raise InputError(f"the library has its own augpitn_{name}: choose another name")
    header = render("network.h", name=name, network=network, loadable=loadable)
    return sources | {f"augpitn_{name}.h": header}
