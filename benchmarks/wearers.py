"""The accuracy that a wearer meets, for docs/accuracy.md.

    AUGPITN_DATA=path/to/data python benchmarks/wearers.py [--teacher] [--targets sbp dbp map]

Each person's model is fitted to the first half of their recording and scored on the second. A
prior comes from the people of the other four folds. `--teacher` scores the teacher in the int8
student's place, in a tenth of the time.
"""

import argparse
from dataclasses import replace

import engines
import joblib
import numpy as np
import pandas as pd
from protocols import Case, is_kept_out, wearer_cases

from augpitn.core.targets import TARGETS
from augpitn.frontend.estimator import Estimates, estimate
from augpitn.scoring.observations import observation_numbers, per_observation
from augpitn.train.baselines import mean_baseline

# The protocols of a row share one model for each person.
ROWS = (
    ("people", False, ("waveform", "stranger")),
    ("people", True, ("waveform",)),
    ("people", True, ("five", "recalibrated")),
    ("people", True, ("one",)),
    ("bioz_cuff", True, ("five",)),
    ("bioz_cuff", True, ("one",)),
    ("people", False, ("five",)),
)
FAR_OUTSIDE_MMHG = 10


def pairs(case: Case, found: Estimates) -> pd.DataFrame:
    """A row for each target and observation."""
    worn, tables = case.worn, []
    hold = mean_baseline(case.seen, worn)
    if case.readings:
        last = np.searchsorted(case.readings.time_s, worn.time_s) - 1
        hold = case.readings.pressure_mmhg[last.clip(0)][:, found.model.slots]
    for i, name in enumerate(found.model.names):
        columns = {
            "truth": worn.pressure_mmhg[name],
            "hold": hold[:, i],
            "flagged": found.flags != 0,
            **{member: found.mmhg(member)[:, i] for member in ("pressure", "low", "high")},
        }
        means = per_observation(observation_numbers(worn), np.column_stack([*columns.values()]))
        tables.append(pd.DataFrame(means, columns=list(columns)).dropna().assign(target=name))
    return pd.concat(tables)


def wear(cases: tuple[Case, ...], engine: engines.Engine, targets: list[str]) -> list[pd.DataFrame]:
    """The cases differ only in what the model is run on."""
    taught = {name: y for name, y in cases[0].seen.pressure_mmhg.items() if name in targets}
    cases = [replace(case, seen=replace(case.seen, pressure_mmhg=taught)) for case in cases]
    model, network = engine(cases[0])
    return [pairs(case, estimate(case.worn, model, network, case.readings)) for case in cases]


def rmse(table: pd.DataFrame, column: str, is_pooled: bool) -> float:
    squares = (table[column] - table.truth) ** 2
    return np.sqrt(squares.mean() if is_pooled else squares.groupby(table.person).mean()).mean()


def figures(table: pd.DataFrame, possible: int, is_pooled: bool) -> dict[str, str]:
    """RMSE is the mean over people, or is pooled where each has only a few readings."""
    half_width, unflagged = (table.high - table.low) / 2, table.flagged <= 0.5
    outside = np.maximum(table.low - table.truth, table.truth - table.high)
    narrow, wide = (
        rmse(table[(half_width > half_width.median()) == w], "pressure", True) for w in (0, 1)
    )
    return {
        "RMSE": f"{rmse(table, 'pressure', is_pooled):.1f}",
        "hold": f"{rmse(table, 'hold', is_pooled):.1f}",
        "kept out": "{:.1f} / {:.1f}".format(
            *(
                rmse(table[table.person.map(is_kept_out)], c, is_pooled)
                for c in ("pressure", "hold")
            )
        ),
        "answered": f"{len(table) / possible:.0%}",
        "unflagged": f"{unflagged.sum() / possible:.0%}",
        "half-width": f"{half_width.mean():.0f}",
        "coverage": f"{np.mean(outside <= 0):.0%}",
        "narrow / wide": f"{narrow / wide:.2f}",
        "far outside": f"{np.sum(unflagged & (outside > FAR_OUTSIDE_MMHG)) / possible:.1%}",
    }


def main(engine: engines.Engine, targets: list[str], jobs: int) -> None:
    rows = []
    for folder, with_prior, names in ROWS:
        cases = [list(wearer_cases(folder, name, with_prior)) for name in names]
        tasks = (joblib.delayed(wear)(own, engine, targets) for own in zip(*cases, strict=True))
        worn = joblib.Parallel(jobs)(tasks)
        for name, own, tables in zip(names, cases, zip(*worn, strict=True), strict=True):
            table = pd.concat(t.assign(person=n) for n, t in enumerate(tables)).reset_index()
            for target, part in table.groupby("target", sort=False):
                shown = figures(part, sum(case.possible for case in own), folder == "bioz_cuff")
                rows.append(
                    {"set": folder, "protocol": name, "prior": with_prior, "": target} | shown
                )
                if len(rows) == 1:
                    print("|", " | ".join(rows[0]), "|")
                print("|", " | ".join(map(str, rows[-1].values())), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--teacher", action="store_true")
    parser.add_argument("--targets", nargs="+", default=list(TARGETS), choices=TARGETS)
    parser.add_argument("--jobs", type=int, default=-1)
    given = parser.parse_args()
    main(engines.teacher if given.teacher else engines.int8, given.targets, given.jobs)
