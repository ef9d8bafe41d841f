"""Running a `.tflite` in Google's own runtimes, to check ours against them."""

import os
import re
import sys
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

_MICRO_ARENA_BYTES = 1 << 24


def run_litert(content: bytes, inputs: Sequence[np.ndarray]) -> np.ndarray:
    """Cases × elements of the first output."""
    # The default delegate announces itself on stderr, and has no int16.
    plain = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(model_content=content, experimental_op_resolver_type=plain)
    interpreter.allocate_tensors()
    details, output = interpreter.get_input_details(), interpreter.get_output_details()[0]
    rows = []
    for case in zip(*inputs, strict=True):
        for detail, values in zip(details, case, strict=True):
            interpreter.set_tensor(
                detail["index"], values.reshape(detail["shape"]).astype(detail["dtype"])
            )
        interpreter.invoke()
        rows.append(interpreter.get_tensor(output["index"]).ravel())
    return np.array(rows)


def has_tflite_micro() -> bool:
    """PyPI has it only for Linux on x86-64."""
    return find_spec("tflite_micro") is not None


def run_tflite_micro(content: bytes, inputs: Sequence[np.ndarray]) -> np.ndarray:
    """Cases × elements of the first output."""
    interpreter = _micro_interpreter(content)
    shapes = [interpreter.get_input_details(i)["shape"] for i in range(len(inputs))]
    rows = []
    for case in zip(*inputs, strict=True):
        for i, values in enumerate(case):
            interpreter.set_input(values.reshape(shapes[i]), i)
        interpreter.invoke()
        rows.append(interpreter.get_output(0).ravel().copy())
    return np.array(rows)


def tflite_micro_arena_bytes(content: bytes) -> int:
    """What TFLite Micro's allocator uses on this computer. It tells that only to stderr."""
    interpreter = _micro_interpreter(content)
    sys.stderr.flush()
    with tempfile.TemporaryFile("w+") as log, os.fdopen(os.dup(2), "w") as stderr:
        os.dup2(log.fileno(), 2)
        try:
            interpreter.print_allocations()
        finally:
            os.dup2(stderr.fileno(), 2)
        log.seek(0)
        return int(re.findall(r"Arena allocation total (\d+) bytes", log.read())[0])


def _micro_interpreter(content: bytes) -> Any:
    from tflite_micro.python.tflite_micro import runtime

    return runtime.Interpreter.from_bytes(content, arena_size=_MICRO_ARENA_BYTES)
