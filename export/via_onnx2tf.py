"""The other route to an integer `.tflite`: ONNX, through onnx2tf and TensorFlow's converter."""

import re
import subprocess
import sys
import tempfile
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from augpitn.compiler.tflite_file import read_tflite, write_tflite
from augpitn.core.arrays import Floats
from augpitn.core.errors import ToolchainError
from augpitn.core.graph import Graph
from augpitn.export.quantize import Precision

_PRODUCTS = {"int8": "full_integer_quant", "int16x8": "full_integer_quant_with_int16_act"}
# The converter takes the plain minimum and maximum, so headroom has to come from the data.
_STRETCH = 1.25


def convert(onnx_model: bytes, graph: Graph, rows: Floats, precision: Precision) -> bytes:
    if find_spec("onnx2tf") is None:
        raise ToolchainError('onnx2tf is not installed: pip install ".[onnx2tf]" in the checkout')
    stretched = np.clip(rows.mean(axis=0) + _STRETCH * (rows - rows.mean(axis=0)), -1, 1)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.onnx").write_bytes(onnx_model)
        command = [sys.executable, "-m", "onnx2tf", "-i", "model.onnx", "-o", ".", "-b", "1"]
        command += ["-oiqt", "-nuo", "-v", "error"]
        for name, values in graph.split(np.concatenate([rows, stretched])).items():
            np.save(Path(folder, f"{name}.npy"), values.astype(np.float32))
            command += ["-cind", name, f"{name}.npy", "0", "1"]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        product = Path(folder, f"model_{_PRODUCTS[precision]}.tflite")
        if not product.exists():
            causes = re.findall(r"^\w*Error: .*", result.stdout + result.stderr, re.MULTILINE)
            raise ToolchainError(f"onnx2tf made no {precision} model: {' '.join(causes[:1])}")
        converted = read_tflite(product.read_bytes())
    # The converter orders inputs as it likes, and the context stage writes them in ours.
    inputs = tuple(next(t for t in converted.inputs if name in t.name) for name in graph.inputs)
    return write_tflite(replace(converted, inputs=inputs))
