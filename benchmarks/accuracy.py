"""Measures the default recipe for docs/accuracy.md and docs/models.md.

    python benchmarks/accuracy.py accuracy | teacher_ablation | student_ablation | scaling

The two demo tables come from `augpitn datasets`, or from the folder AUGPITN_DATA.
"""

import argparse
import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from augpitn.compiler.tflite_file import write_tflite
from augpitn.core.arrays import Floats, Ints
from augpitn.core.beats import Beats
from augpitn.core.model import Model
from augpitn.core.recipe import Recipe
from augpitn.export.integer_model import Pipeline
from augpitn.export.quantize import quantize
from augpitn.frontend.context import model_inputs
from augpitn.recordings import datasets, read_recording
from augpitn.scoring.metrics import Score, rmse, score
from augpitn.train import train
from augpitn.train.baselines import mean_baseline, ridge_baseline
from augpitn.train.cross_validation import assign_folds, without
from augpitn.train.default import SCHEDULE, SETTINGS, Settings, fit_context
from augpitn.train.examples import Examples, input_rows
from augpitn.train.fitting import fit, standardised
from augpitn.train.label_selection import (
    keep_labels,
    label_matrix,
    one_per_mmhg,
    published_rows,
    scored_rows,
)
from augpitn.train.teacher import TeacherSettings, fit_teacher

Predictor = Callable[[Beats, Beats, int], Floats]
"""From training beats, the beats to predict and a seed, to pressures."""
Protocol = Callable[[Beats, Predictor, int], Floats]
"""Gives a pressure for each beat whose label was hidden, and NaN for the rest."""


def run_int8(model: Model, calibration: Floats, beats: Beats) -> Floats:
    tflite = write_tflite(quantize(model.graph, calibration))
    return Pipeline.of(model, tflite)(model_inputs(beats, model.context)[0]).mmhg


def int8(seen: Beats, unseen: Beats, seed: int, settings: Settings = SETTINGS) -> Floats:
    model = fit(seen, Recipe(seed=seed), settings).model
    return run_int8(model, input_rows(seen, model.context), unseen)


def teacher(seen: Beats, unseen: Beats, seed: int, settings: Settings = SETTINGS) -> Floats:
    context, (target,) = fit_context(seen, settings), standardised(seen)
    known, new = (Examples.of(beats, context, (target,)) for beats in (seen, unseen))
    outputs = fit_teacher(known, settings.teacher)(new.features, new.waveform)
    return np.asarray(outputs.numpy() * target.scale_mmhg + target.offset_mmhg)


def mean(seen: Beats, unseen: Beats, seed: int) -> Floats:
    return mean_baseline(seen, unseen)


def ridge(seen: Beats, unseen: Beats, seed: int) -> Floats:
    return ridge_baseline(seen, unseen)


def hidden_labels(seen: Beats, predictor: Predictor, seed: int) -> Floats:
    return np.where(np.isnan(label_matrix(seen)), predictor(seen, seen, seed), np.nan)


def published_split(beats: Beats, predictor: Predictor, seed: int) -> Floats:
    rows = published_rows(beats, *beats.pressure_mmhg)
    return hidden_labels(keep_labels(beats, rows), predictor, seed)


def random_split(beats: Beats, predictor: Predictor, seed: int) -> Floats:
    return hidden_labels(one_per_mmhg(beats, seed), predictor, seed)


def ten_labels(beats: Beats, predictor: Predictor, seed: int) -> Floats:
    rows = np.random.default_rng(seed).choice(np.flatnonzero(scored_rows(beats)), 10, replace=False)
    return hidden_labels(keep_labels(beats, rows), predictor, seed)


def held_out(beats: Beats, predictor: Predictor, seed: int, fold: Ints, sparse: bool) -> Floats:
    predicted = np.empty((len(beats), 1))
    for number in np.unique(fold):
        seen = without(beats, fold == number)
        seen = one_per_mmhg(seen, 100 * seed + int(number)) if sparse else seen
        predicted[fold == number] = predictor(seen, beats[fold == number], seed)
    return predicted


def unseen_trial(beats: Beats, predictor: Predictor, seed: int) -> Floats:
    return held_out(beats, predictor, seed, beats.trial, sparse=True)


def all_labels(beats: Beats, predictor: Predictor, seed: int) -> Floats:
    return held_out(beats, predictor, seed, assign_folds(beats)[0], sparse=False)


def demos() -> Iterator[tuple[str, Beats]]:
    for name in datasets.DATASETS:
        beats = read_recording([datasets.fetch(name)]).beats
        yield name, keep_labels(beats, scored_rows(beats))


def scores(beats: Beats, protocol: Protocol, predictor: Predictor, seeds: int) -> list[Score]:
    return [score(label_matrix(beats), protocol(beats, predictor, seed)) for seed in range(seeds)]


def average(runs: list[Score], figure: str) -> float:
    return float(np.mean([getattr(run, figure) for run in runs]))


def print_row(*cells: object) -> None:
    texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def accuracy() -> None:
    figures = ("bias", "sd", "mae", "bottom_tenth_bias", "top_tenth_bias")
    print_row("data", "protocol", "runs", "r", "RMSE", "mean", "ridge", "slope", *figures)
    runs = {published_split: 5, random_split: 20, unseen_trial: 2, all_labels: 1, ten_labels: 10}
    for name, beats in demos():
        for protocol, seeds in runs.items():
            ours, *others = (scores(beats, protocol, p, seeds) for p in (int8, mean, ridge))
            errors = [run.rmse_mmhg for run in ours]
            print_row(
                name,
                protocol.__name__,
                seeds,
                f"{average(ours, 'r'):.3f}",
                f"{np.mean(errors):.2f} ± {np.std(errors):.2f}",
                *(average(other, "rmse_mmhg") for other in others),
                average(ours, "slope"),
                *(average(ours, f"{figure}_mmhg") for figure in figures),
            )


def rmses(predictor: Predictor, runs: dict[Protocol, int]) -> list[float]:
    """The RMSE under each protocol, on each recording in turn."""
    return [
        average(scores(beats, protocol, predictor, seeds), "rmse_mmhg")
        for protocol, seeds in runs.items()
        for _, beats in demos()
    ]


def teacher_ablation() -> None:
    """The teacher is judged alone, which is quick enough for many splits."""
    runs: dict[Protocol, int] = {random_split: 20, unseen_trial: 2, all_labels: 1}
    print_row("RMSE", "random split", "", "unseen trial", "", "all labels", "")
    for name, settings in {
        "the teacher": SETTINGS,
        "no running averages": Settings(shifts=(0, 0, 0)),
        "levels, not slopes": Settings(slopes=False),
        "no Taylor penalty": Settings(teacher=TeacherSettings(physics=0)),
        "no steadiness penalty": Settings(teacher=TeacherSettings(steadiness=0)),
        "no radial terms": Settings(teacher=TeacherSettings(centres=0)),
        "no reweighting": Settings(teacher=TeacherSettings(reweight=False)),
    }.items():
        print_row(name, *rmses(partial(teacher, settings=settings), runs))


def fidelity(beats: Beats, settings: Settings) -> list[float]:
    """RMSE of student against teacher, and of int8 against float off the calibration beats."""
    fitted = fit(beats, Recipe(), settings)
    exact = fitted.pressure_mmhg(beats)
    rounded = run_int8(fitted.model, input_rows(beats, fitted.model.context)[::2], beats)
    return [rmse(exact, teacher(beats, beats, 0, settings)), rmse(exact[1::2], rounded[1::2])]


def student_ablation() -> None:
    print_row("RMSE", "all labels", "", *["against teacher", "int8 against float"] * 2)
    for name, settings in {
        "the student": SETTINGS,
        "no imagined beats": Settings(imagined_beats=0),
        "AdamW, not Muon": Settings(schedule=replace(SCHEDULE, muon_rate=0)),
        "no rounding noise": Settings(noise_steps=0),
        "levels, not slopes": Settings(slopes=False),
    }.items():
        unseen = rmses(partial(int8, settings=settings), {all_labels: 2})
        print_row(name, *unseen, *(x for _, beats in demos() for x in fidelity(beats, settings)))


def cost(copies: int) -> tuple[int, float, int]:
    """Beats, CPU seconds and peak megabytes to train on noisy copies of the PITN demo."""
    _, one = next(demos())
    beats = one[np.tile(np.arange(len(one)), copies)]
    noise = np.random.default_rng(0).normal(1, 0.01, beats.values.shape)
    start = time.process_time()
    train(replace(beats, values=beats.values * noise), Recipe())
    peak_kb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return len(beats), time.process_time() - start, peak_kb // 1024


def scaling() -> None:
    print_row("beats", "CPU s", "peak MB")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        for row in fresh.map(cost, (1, 10, 100)):
            print_row(*row)


if __name__ == "__main__":
    benchmarks = {
        run.__name__: run for run in (accuracy, teacher_ablation, student_ablation, scaling)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    benchmarks[parser.parse_args().benchmark]()
