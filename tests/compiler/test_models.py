"""Whole models, as TensorFlow's converter writes them. Those in keras/ have random weights."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

import augpitn
from augpitn.boards.build import GCC
from augpitn.compiler.c_library import compile_tflite
from augpitn.compiler.folding import fold_channels
from augpitn.compiler.interpreter import probing_inputs, trace
from augpitn.compiler.lowering import load_network
from augpitn.compiler.runtimes import run_tflite_micro
from augpitn.compiler.tflite_file import read_tflite, write_tflite
from augpitn.core.errors import InputError

from programs import needs_tflite_micro, program

KERAS = Path(__file__).with_name("keras")
each_keras_model = pytest.mark.parametrize(
    "path", sorted(KERAS.glob("*.tflite")), ids=lambda path: path.stem
)


def assert_is_tflite_micro(path, cases):
    network = fold_channels(load_network(path.read_bytes()))
    inputs = probing_inputs(network, cases)
    wanted = run_tflite_micro(path.read_bytes(), inputs)
    np.testing.assert_array_equal(trace(network, inputs)[network.outputs[0]], wanted)


def write_files(model, folder):
    for name, text in model.files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def versions(content):
    """Of the operators that run. Those on shapes are never written."""
    codes = schema.ModelT.InitFromPackedBuf(content, 0).operatorCodes
    on_shapes = (schema.BuiltinOperator.STRIDED_SLICE, schema.BuiltinOperator.PACK)
    return {code.builtinCode: code.version for code in codes if code.builtinCode not in on_shapes}


@needs_tflite_micro
@each_keras_model
def test_a_keras_model_gives_tflite_micro_s_outputs(path):
    assert_is_tflite_micro(path, 50)


@each_keras_model
def test_a_keras_model_compiles_to_the_reference(path):
    assert augpitn.bench_tflite(path).mismatches == 0


@needs_tflite_micro
@pytest.mark.parametrize("name", ["ad01", "kws", "resnet", "vww"])
def test_an_mlperf_model_gives_tflite_micro_s_outputs(data, name):
    assert_is_tflite_micro(data / "mlperf" / f"{name}.tflite", 5)


@each_keras_model
def test_operators_are_written_with_the_versions_that_tensorflow_gave_them(path):
    original = path.read_bytes()
    assert versions(write_tflite(read_tflite(original))) == versions(original)


@pytest.mark.parametrize("name", ["mlp_floatio", "uint8_io"])
def test_the_example_builds_with_cmake_and_prints_the_outputs(tmp_path, name):
    model = compile_tflite(KERAS / f"{name}.tflite", "gesture")
    write_files(model, tmp_path)
    for arguments in (["-B", "build"], ["--build", "build"]):
        subprocess.run(
            [program("cmake"), *arguments], cwd=tmp_path, capture_output=True, check=True
        )
    printed = subprocess.check_output([tmp_path / "build" / "example"], text=True)

    (source,), (output,) = model.original.inputs, model.original.outputs
    zeros = np.full((1, source.size), source.zero_point, source.dtype)
    (wanted,) = trace(model.original, [zeros])[output]
    wanted = wanted if output.dtype.kind == "f" else output.dequantize(wanted)
    np.testing.assert_allclose(np.float64(printed.split()), wanted, rtol=1e-5)


def test_a_debug_build_is_about_as_small_as_a_release_build(tmp_path):
    write_files(compile_tflite(KERAS / "depthwise.tflite"), tmp_path)
    sizes = {}
    for level in ("-Og", "-O2"):
        command = [program(GCC), "-mcpu=cortex-m4", level, "-c", "augpitn_bp.c"]
        subprocess.run(command, cwd=tmp_path, check=True)
        sizes[level] = (tmp_path / "augpitn_bp.o").stat().st_size
    assert sizes["-Og"] < 1.2 * sizes["-O2"]


@pytest.mark.parametrize("name", ["conv", "Upper", "a b", ""])
def test_a_name_that_would_break_the_c_is_refused(name):
    with pytest.raises(InputError, match="name"):
        compile_tflite(KERAS / "gap.tflite", name)
