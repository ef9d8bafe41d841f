"""The route through onnx2tf. Its pins need an environment of their own: `make test-onnx2tf`."""

import numpy as np
import pytest

from augpitn.compiler.interpreter import probing_inputs, trace
from augpitn.export.folder import open_export

pytestmark = pytest.mark.onnx2tf


def tflite_runtime_error_steps(run):
    from tflite_runtime.interpreter import Interpreter

    pipeline = open_export(run.stored).pipeline
    interpreter = Interpreter(model_content=pipeline.tflite)
    interpreter.allocate_tensors()
    network, errors = pipeline.network, []
    inputs = [x // 4 for x in probing_inputs(network, 40)]
    for case, wanted in enumerate(trace(network, inputs)[network.outputs[0]]):
        for detail, values in zip(interpreter.get_input_details(), inputs, strict=True):
            interpreter.set_tensor(detail["index"], values[case].reshape(detail["shape"]))
        interpreter.invoke()
        errors.append(
            interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
            - wanted.astype(int)
        )
    return np.abs(errors).max()


@pytest.mark.parametrize("precision", ["int8", "int16x8"])
def test_its_model_goes_through_the_same_firmware_and_validation(
    raw_run, raw_file, copy_of, precision
):
    run = copy_of(raw_run)
    summary = run.export(precision, via="onnx2tf")
    assert "TRANSPOSE" in summary.operators
    for board in ("sim-m4", "sim-m0"):
        validation = run.validate(raw_file, sim=board)
        assert validation.passed, validation.checks
    if precision == "int8":
        assert tflite_runtime_error_steps(run) <= 4


def test_tflite_runtime_runs_the_direct_model_too(raw_run):
    assert tflite_runtime_error_steps(raw_run) <= 4
