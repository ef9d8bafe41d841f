"""The whole chain on other people's recordings."""

import numpy as np
import pandas as pd
import pytest

import augpitn
from augpitn.compiler.interpreter import probing_inputs, trace
from augpitn.compiler.runtimes import run_tflite_micro
from augpitn.export.folder import open_export
from augpitn.frontend.estimator import estimate

from programs import needs_tflite_micro

# RMSE and the largest error against float, in mmHg.
LIMITS = {
    ("pitn_demo", "int8"): (0.45, 1.8),
    ("pitn_demo", "int16x8"): (0.04, 0.25),
    ("sel_demo", "int8"): (0.55, 2.2),
    ("sel_demo", "int16x8"): (0.08, 0.4),
}


@pytest.fixture(scope="module", params=["pitn_demo", "sel_demo"])
def demo(request, data, tmp_path_factory):
    path = data / f"beats/{request.param}.csv"
    return path, augpitn.Run.train(path, tmp_path_factory.mktemp("demo") / "run")


@needs_tflite_micro
@pytest.mark.parametrize("precision", ["int8", "int16x8"])
def test_simulator_reference_and_tflite_micro_agree_and_stay_close_to_float(demo, precision):
    path, run = demo
    (unseen,) = run.export(precision).targets
    rms, most = LIMITS[path.stem, precision]
    assert unseen.rmse_mmhg <= rms and unseen.max_mmhg <= most
    for board in ("sim-m4", "sim-m0"):
        validation = run.validate(path, sim=board, gate=augpitn.Gate(rms, most))
        assert validation.passed, validation.checks
        assert validation.beats == len(pd.read_csv(path))

    pipeline = open_export(run.stored).pipeline
    fine = estimate(augpitn.Source(path).read().beats, pipeline.model).inputs
    for inputs in (pipeline.quantize_inputs(fine)[0], probing_inputs(pipeline.network, 500)):
        expected = trace(pipeline.network, inputs)[pipeline.network.outputs[0]]
        np.testing.assert_array_equal(run_tflite_micro(pipeline.tflite, inputs), expected)


def test_the_default_student_is_within_its_budget(demo):
    _, run = demo
    run.export()
    for board, instructions in (("sim-m4", 30_000), ("sim-m0", 90_000)):
        cost = run.bench(board)
        assert cost.instructions <= instructions
        assert cost.flash_bytes <= 12 * 1024
        assert cost.ram_bytes <= 1024


@pytest.mark.parametrize("name", ["v720s.hea", "v292s", "v154s.hea", "bidmc_04_Signals.csv"])
def test_a_raw_record_goes_through_the_whole_chain_exactly(data, tmp_path, name):
    path = data / "waveforms" / name
    run = augpitn.Run.train(augpitn.Source(path, signal="PLETH"), tmp_path / "run")
    run.export()
    with run.connect(sim="sim-m0") as device:
        for device.frame_words in (13, 7):
            validation = run.validate(path, device=device)
            assert validation.passed, validation.checks
            assert validation.beats > 300
    if name == "v720s.hea":
        other = run.predict(data / "waveforms/v154s.hea")
        assert len(other) > 500 and (other["flags"] == "").sum() < 10
