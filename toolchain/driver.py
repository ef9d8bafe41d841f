"""The C compiler driver, with a cache that several commands can share."""

import ctypes
import hashlib
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import ziglang

from augpitn.core.cache import cache_folder
from augpitn.core.errors import ToolchainError
from augpitn.toolchain.c_source import Sources

STRICT_C99 = ("-std=c99", "-Wall", "-Wextra", "-Werror")


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]
    version: str


def zig() -> Compiler:
    """The clang that comes with pip, for the host and for every board."""
    return Compiler((str(Path(ziglang.__file__).with_name("zig")), "cc"), version("ziglang"))


def compile_c(compiler: Compiler, sources: Sources, flags: Sequence[str], output: str) -> Path:
    """Compile and link every `.c` among the sources, unless the cache holds the result."""
    recipe = repr((compiler.version, platform.machine(), sorted(sources.items()), tuple(flags)))
    cache = cache_folder("builds")
    product = cache / f"{hashlib.sha256(recipe.encode()).hexdigest()[:24]}-{output}"
    if product.exists():
        return product
    with tempfile.TemporaryDirectory(dir=cache) as folder:
        for name, text in sources.items():
            Path(folder, name).write_text(text, "utf-8")
        units = sorted(name for name in sources if name.endswith(".c"))
        result = subprocess.run(
            [*compiler.command, *STRICT_C99, *units, *flags, "-o", output],
            cwd=folder,
            env={"ZIG_GLOBAL_CACHE_DIR": str(cache_folder("zig")), **os.environ},
            capture_output=True,
            text=True,
        )
        if result.returncode:
            raise ToolchainError(f"compiling {output} failed:\n{result.stderr.strip()}")
        Path(folder, output).replace(product)
    return product


def host_library(sources: Sources, name: str) -> ctypes.CDLL:
    """The device's own C, built for this computer and loaded."""
    suffix = {"win32": "dll", "darwin": "dylib"}.get(sys.platform, "so")
    flags = ("-O2", "-shared", "-fPIC", "-mcpu=baseline", "-s")
    return ctypes.CDLL(str(compile_c(zig(), sources, flags, f"{name}.{suffix}")))
