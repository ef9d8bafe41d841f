"""The page about a cohort."""

from typing import TYPE_CHECKING

from augpitn.report import plots
from augpitn.report.page import render
from augpitn.scoring.pooling import POOLING_CAVEAT

if TYPE_CHECKING:
    from augpitn.cohort import Cohort


def render_cohort(cohort: "Cohort", title: str) -> str:
    def plot(target: str) -> str:
        rows = [
            (s.hold_scores[target].rmse_mmhg, s.scores[target].rmse_mmhg, s.standing[target])
            for s in cohort.subjects
            if target in s.scores
        ]
        return plots.subjects(target, rows)

    return render(
        "cohort",
        title=title,
        cohort=cohort,
        pooling_caveat=POOLING_CAVEAT,
        plots={target: plot(target) for target in cohort.pooled},
    )
