"""System programs and packages that some tests need."""

import shutil

import pytest

from augpitn.compiler.runtimes import has_tflite_micro
from augpitn.toolchain.driver import Compiler, compile_c

needs_tflite_micro = pytest.mark.skipif(
    not has_tflite_micro(), reason="PyPI has tflite-micro only for Linux on x86-64"
)


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def sanitized(sources, optimisation="-O1"):
    """A host program that stops at the first bad access or undefined operation."""
    flags = [optimisation, "-pedantic", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    return compile_c(Compiler((program("gcc"),), "sanitized"), sources, flags, "sanitized")
