"""The full recipe, and the paper's experiments, on the authors' recordings."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from augpitn.compiler.tflite_file import write_tflite
from augpitn.core.recipe import Recipe
from augpitn.export.integer_model import Pipeline
from augpitn.export.quantize import calibration_rows, quantize
from augpitn.frontend.estimator import estimate
from augpitn.recordings import read_recording
from augpitn.scoring.metrics import score
from augpitn.train import reproduce
from augpitn.train.fitting import fit
from augpitn.train.label_selection import keep_labels, published_rows, scored_rows

from wearers import cuffed


def int8_estimates(seen, worn):
    fitted = fit(seen, Recipe())
    rows = calibration_rows(fitted.golden_inputs, fitted.augmented_inputs)
    tflite = write_tflite(quantize(fitted.model.graph, rows))
    return estimate(worn, fitted.model, Pipeline.of(fitted.model, tflite).pressures)


def test_after_three_readings_at_rest_the_interval_still_holds_a_cold_pressor_test(data):
    beats = read_recording([data / "beats/sel_demo.csv"]).beats
    rest = replace(beats, time_s=0.65 * np.arange(len(beats)))[:99]
    found = int8_estimates(cuffed(rest, [10, 32, 54], [142, 143, 145]), beats)
    truth = beats.pressure_mmhg["sbp"][99:]
    low, high = (found.mmhg(end)[99:, 0] for end in ("low", "high"))
    assert truth.max() > 190 and np.mean((low <= truth) & (truth <= high)) >= 0.8


@pytest.mark.parametrize(
    ("name", "target", "least_r", "most_rmse"),
    [("pitn_demo", "dbp", 0.78, 3.7), ("sel_demo", "sbp", 0.95, 5.3)],
)
def test_the_int8_model_beats_the_published_figures(data, name, target, least_r, most_rmse):
    beats = read_recording([data / f"beats/{name}.csv"]).beats
    taught, tested = published_rows(beats, target), scored_rows(beats)
    tested[taught] = False
    predicted = int8_estimates(keep_labels(beats, taught), beats).mmhg()
    result = score(beats.pressure_mmhg[target][tested], predicted[tested, 0])
    assert result.r >= least_r and result.rmse_mmhg <= most_rmse


def test_reproduce_writes_both_tables_and_the_figure(beats, tmp_path, monkeypatch):
    monkeypatch.setattr(reproduce, "QUICK_EFFORT", 0.01)
    result = reproduce.reproduce(beats, tmp_path / "paper", quick=True, seeds=2)
    first, second = (pd.read_csv(path) for path in result.files[:2])
    assert first.model.tolist() == list(reproduce.NAMES.values())
    assert first.rmse_mmhg.tolist() == [round(row.rmse_mmhg, 3) for row in result.table_1]
    assert second.beta.tolist() == [0.05, 0.1, 0.5, 1] * 2
    assert all(row.rmse_sd_mmhg > 0 for row in result.table_1)
    assert result.labels + result.test_beats == len(beats) - 3 * 3
    assert result.files[2].read_bytes().startswith(b"\x89PNG")
