"""Measures the default recipe on the two demo tables, for docs/accuracy.md and docs/models.md.

    python benchmarks/accuracy.py accuracy | teacher_ablation | student_ablation | scaling

The tables come from `augpitn datasets`, or from the folder AUGPITN_DATA.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import engines
import joblib
import numpy as np
import torch
from protocols import Case, demo, demo_cases

from augpitn.core.arrays import Floats
from augpitn.core.recipe import Recipe
from augpitn.frontend.estimator import estimate
from augpitn.recordings.datasets import DATASETS
from augpitn.scoring.metrics import Score, rmse, score
from augpitn.train.baselines import mean_baseline, ridge_baseline
from augpitn.train.default import SCHEDULE, SETTINGS, Settings
from augpitn.train.label_selection import label_matrix
from augpitn.train.procedure import train

RUNS = {
    "later half": 3,
    "unseen trial": 2,
    "all labels": 1,
    "published split": 5,
    "random splits": 20,
    "ten labels": 10,
}


def columns(case: Case, engine: engines.Engine, settings: Settings, seed: int) -> Floats:
    """For each beat: the reference, the model, its interval, and the two baselines."""
    found = engines.estimates(case, engine, settings=settings, seed=seed)
    model = map(found.mmhg, ("pressure", "low", "high"))
    baselines = (baseline(case.seen, case.worn) for baseline in (mean_baseline, ridge_baseline))
    return np.hstack([label_matrix(case.worn), *model, *baselines])


def runs(
    name: str, protocol: str, engine: engines.Engine, settings: Settings = SETTINGS
) -> list[Floats]:
    seeds = [(s, case) for s in range(RUNS[protocol]) for case in demo_cases(name, protocol, s)]
    tasks = (joblib.delayed(columns)(case, engine, settings, seed) for seed, case in seeds)
    tables, each = joblib.Parallel(-1)(tasks), len(seeds) // RUNS[protocol]
    return [np.vstack(tables[start : start + each]).T for start in range(0, len(tables), each)]


def average(scores: list[Score], figure: str) -> float:
    return float(np.mean([getattr(each, figure) for each in scores]))


def print_row(*cells: object) -> None:
    texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def accuracy() -> None:
    figures = ("mae_mmhg", "bias_mmhg", "slope", "bottom_tenth_bias_mmhg", "top_tenth_bias_mmhg")
    print_row("data", "protocol", "runs", "r", "RMSE", *figures, "coverage", "hold", "ridge")
    for name in DATASETS:
        for protocol, count in RUNS.items():
            found = runs(name, protocol, engines.int8)
            ours, *others = ([score(run[0], run[i]) for run in found] for i in (1, 4, 5))
            errors = [each.rmse_mmhg for each in ours]
            held = [
                ((low <= y) & (y <= high))[np.isfinite(y)].mean() for y, _, low, high, *_ in found
            ]
            print_row(
                *(name, protocol, count, f"{average(ours, 'r'):.3f}"),
                f"{np.mean(errors):.2f} ± {np.std(errors):.2f}",
                *(average(ours, figure) for figure in figures),
                f"{np.mean(held):.0%}",
                *(average(other, "rmse_mmhg") for other in others),
            )


def errors(protocol: str, engine: engines.Engine, settings: Settings) -> str:
    """The RMSE on each recording in turn."""
    found = (runs(name, protocol, engine, settings) for name in DATASETS)
    return " / ".join(f"{np.mean([rmse(*run[:2]) for run in each]):.2f}" for each in found)


def teacher_ablation() -> None:
    """The teacher is judged alone, which is quick enough for many splits."""
    protocols = "random splits", "unseen trial", "all labels"
    print_row("RMSE", *protocols)
    for name, changes in {
        "the teacher": {},
        "no Taylor penalty": {"physics": 0},
        "no steadiness penalty": {"steadiness": 0},
        "no radial terms": {"radial_size": 1e-4},
        "no reweighting": {"reweighting": 0},
        "no drift": {"drift": 0},
        "sizes not adapted": {"conviction": 1e9},
    }.items():
        tensors = {key: torch.tensor(value, dtype=torch.float64) for key, value in changes.items()}
        settings = Settings(teacher=replace(SETTINGS.teacher, **tensors))
        print_row(name, *(errors(protocol, engines.teacher, settings) for protocol in protocols))


def fidelity(name: str, settings: Settings) -> tuple[float, float]:
    """On the later half: the RMSE of float student against teacher, and of int8 against float."""
    (case,) = demo_cases(name, "later half", 0)
    model, network = engines.int8(case, settings)
    later = np.isfinite(label_matrix(case.worn))
    exact, rounded = (estimate(case.worn, model, each).mmhg()[later] for each in (None, network))
    taught = engines.estimates(case, engines.teacher, settings=settings).mmhg()[later]
    return rmse(exact, taught), rmse(exact, rounded)


def student_ablation() -> None:
    print_row("RMSE", "student against teacher", "int8 against float")
    for name, settings in {
        "the student": SETTINGS,
        "no rounding noise": Settings(noise_steps=0, input_noise_steps=0),
        "AdamW, not Muon": Settings(schedule=replace(SCHEDULE, muon_rate=0)),
        "no augmentation": Settings(augmented_beats=0),
    }.items():
        found = zip(*(fidelity(demo_name, settings) for demo_name in DATASETS), strict=True)
        print_row(name, *(f"{first:.2f} / {second:.2f}" for first, second in found))


def cost(copies: int) -> tuple[int, float, int]:
    """Beats, CPU seconds and peak megabytes to train on noisy copies of the PITN demo."""
    one = demo("pitn_demo")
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
