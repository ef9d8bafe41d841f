"""The full recipe, and the paper's experiments, on the authors' recordings."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from augpitn.compiler.tflite_file import write_tflite
from augpitn.core.recipe import Recipe
from augpitn.export.integer_model import Pipeline
from augpitn.export.quantize import quantize
from augpitn.frontend.context import model_inputs
from augpitn.recordings import read_recording
from augpitn.scoring.metrics import score
from augpitn.train import reproduce
from augpitn.train.examples import input_rows
from augpitn.train.fitting import fit
from augpitn.train.label_selection import keep_labels, published_rows, scored_rows


@pytest.mark.parametrize(
    ("name", "target", "least_r", "most_rmse"),
    [("pitn_demo", "dbp", 0.80, 3.7), ("sel_demo", "sbp", 0.95, 5.3)],
)
def test_the_int8_model_beats_the_published_figures(data, name, target, least_r, most_rmse):
    beats = read_recording([data / f"beats/{name}.csv"]).beats
    taught, tested = published_rows(beats, target), scored_rows(beats)
    tested[taught] = False
    model = fit(keep_labels(beats, taught), Recipe()).model
    tflite = write_tflite(quantize(model.graph, input_rows(beats, model.context)))
    predicted = Pipeline.of(model, tflite)(model_inputs(beats, model.context)[0]).mmhg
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


@pytest.mark.parametrize("name", ["default", "pitn-full", "augpitn-a"])
def test_scrambling_the_test_labels_leaves_the_weights_unchanged(beats, name):
    taught, sbp = published_rows(beats, "sbp"), beats.pressure_mmhg["sbp"]
    scrambled = np.random.default_rng(0).uniform(50, 250, len(sbp))
    scrambled[taught] = sbp[taught]
    honest, spoiled = (
        fit(
            keep_labels(replace(beats, pressure_mmhg={"sbp": y}), taught), Recipe(name), effort=0.01
        )
        for y in (sbp, scrambled)
    )
    assert honest.model.targets == spoiled.model.targets
    for first, second in zip(honest.model.graph.nodes, spoiled.model.graph.nodes, strict=True):
        assert np.array_equal(first.weights, second.weights)
