"""The paper's Table I, Table II and Figure 3, from its methods as published."""

import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from augpitn.core.arrays import Floats
from augpitn.core.beats import Beats
from augpitn.core.errors import InputError
from augpitn.core.progress import Progress, quiet
from augpitn.core.recipe import Recipe
from augpitn.scoring.metrics import score
from augpitn.train.figure import draw_figure_3
from augpitn.train.fitting import fit
from augpitn.train.label_selection import keep_labels, published_rows, scored_rows, trainable
from augpitn.train.loop import Tick, part

SEEDS = 5
QUICK_SEEDS = 1
QUICK_EFFORT = 0.1

NAMES = {
    "pitn-full": "PITN-Full",
    "pitn-base": "PITN-Base",
    "pitn-no-physics": "PITN-Base (no physics)",
    "deeponet": "DeepONet",
    "pi-deeponet": "PI-DeepONet",
    "augpitn-a": "AugPITN (A)",
    "augpitn-b": "AugPITN (B)",
}
# The correlation, and the RMSE in mmHg, that the paper prints.
TABLE_1 = {
    Recipe("pitn-full"): (0.766, 4.452),
    Recipe("pitn-base"): (0.725, 4.696),
    Recipe("pitn-no-physics"): (0.413, 8.263),
    Recipe("deeponet"): (0.579, 6.603),
    Recipe("pi-deeponet"): (0.678, 5.510),
    Recipe("augpitn-a"): (0.768, 4.575),
    Recipe("augpitn-b"): (0.770, 4.501),
}
TABLE_2 = {
    Recipe("augpitn-a", beta=0.05): (0.709, 4.874),
    Recipe("augpitn-a", beta=0.1): (0.710, 4.874),
    Recipe("augpitn-a", beta=0.5): (0.710, 4.865),
    Recipe("augpitn-a"): TABLE_1[Recipe("augpitn-a")],
    Recipe("augpitn-b", beta=0.05): (0.638, 5.641),
    Recipe("augpitn-b", beta=0.1): (0.657, 5.441),
    Recipe("augpitn-b", beta=0.5): (0.704, 5.069),
    Recipe("augpitn-b"): TABLE_1[Recipe("augpitn-b")],
}


@dataclass(frozen=True)
class Row:
    """One method: the mean and SD over seeds, beside the paper's figures."""

    model: str
    beta: float | None
    r: float
    r_sd: float
    rmse_mmhg: float
    rmse_sd_mmhg: float
    train_s: float
    """CPU time for one fit, its teacher included."""
    paper_r: float
    paper_rmse_mmhg: float


@dataclass(frozen=True)
class Reproduction:
    table_1: tuple[Row, ...]
    table_2: tuple[Row, ...]
    seeds: int
    labels: int
    test_beats: int
    files: tuple[Path, ...]


def reproduce(
    beats: Beats,
    out: Path,
    quick: bool = False,
    seeds: int | None = None,
    progress: Progress = quiet,
) -> Reproduction:
    """Train every method on the published split of the first pressure, and test on the rest.

    `quick` takes a tenth of the steps. It checks the machinery, not the paper.
    """
    seeds = seeds if seeds is not None else QUICK_SEEDS if quick else SEEDS
    if seeds < 1:
        raise InputError(f"--seeds is {seeds}: give at least 1")
    beats = trainable(beats, list(beats.pressure_mmhg)[:1])
    ((target, pressure_mmhg),) = beats.pressure_mmhg.items()
    taught = published_rows(beats, target)
    tested = np.setdiff1d(np.flatnonzero(scored_rows(beats) & np.isfinite(pressure_mmhg)), taught)
    if not len(taught) or not len(tested):
        raise InputError("the published split leaves no beat to test: label more beats")
    seen = keep_labels(beats, taught)
    out.mkdir(parents=True, exist_ok=True)

    rows, shown = {}, {}
    papers = TABLE_1 | TABLE_2
    for index, (recipe, paper) in enumerate(papers.items()):
        tick = part(lambda done: progress("Reproducing", done), index, len(papers))
        start_s = time.process_time()
        runs = _predictions(seen, recipe, seeds, QUICK_EFFORT if quick else 1, tick)[:, tested]
        train_s = (time.process_time() - start_s) / seeds
        rows[recipe] = _row(recipe, pressure_mmhg[tested], runs, train_s, paper)
        if recipe in (Recipe("pitn-full"), Recipe("augpitn-b")):
            shown[NAMES[recipe.model]] = runs[0]

    files = out / "table_1.csv", out / "table_2.csv", out / "figure_3.png"
    first, second = (tuple(rows[recipe] for recipe in table) for table in (TABLE_1, TABLE_2))
    for table, path in zip((first, second), files, strict=False):
        pd.DataFrame([asdict(row) for row in table]).round(3).to_csv(path, index=False)
    draw_figure_3(target, pressure_mmhg, taught, tested, shown).savefig(files[-1], dpi=120)
    return Reproduction(first, second, seeds, len(taught), len(tested), files)


def _predictions(seen: Beats, recipe: Recipe, seeds: int, effort: float, tick: Tick) -> Floats:
    """Seeds × beats, in mmHg."""
    fits = (
        fit(seen, replace(recipe, seed=seed), effort=effort, tick=part(tick, seed, seeds))
        for seed in range(seeds)
    )
    return np.stack([fitted.pressure_mmhg(seen)[:, 0] for fitted in fits])


def _row(
    recipe: Recipe, reference_mmhg: Floats, runs: Floats, train_s: float, paper: tuple[float, float]
) -> Row:
    scores = [score(reference_mmhg, predicted) for predicted in runs]
    figures = np.array([(each.r or 0, each.rmse_mmhg) for each in scores])
    r, rmse = figures.mean(axis=0).tolist()
    r_sd, rmse_sd = figures.std(axis=0, ddof=min(len(runs) - 1, 1)).tolist()
    beta = recipe.beta if recipe in TABLE_2 else None
    return Row(NAMES[recipe.model], beta, r, r_sd, rmse, rmse_sd, train_s, *paper)
