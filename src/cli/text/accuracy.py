"""Scores and grades, as text."""

from collections.abc import Mapping

from augpitn.accuracy import MODEL, Accuracy
from augpitn.cli.output import print_table
from augpitn.scoring.metrics import CAVEAT, Score


def print_scores(scores: Mapping[str, Score]) -> None:
    print_table(
        ("mmHg", "beats", "bias ± SD", "MAE", "RMSE", "r", "slope"),
        [
            (
                name,
                s.beats,
                f"{s.bias_mmhg:+.2f} ± {s.sd_mmhg:.2f}",
                s.mae_mmhg,
                s.rmse_mmhg,
                s.r,
                s.slope,
            )
            for name, s in scores.items()
        ],
    )


def print_accuracy(accuracy: Accuracy) -> None:
    print(accuracy.method, end="\n\n")
    print_scores(
        {
            f"{t.upper()} {name}": s
            for t, scores in accuracy.scores.items()
            for name, s in scores.items()
        }
    )
    print_table(
        (
            "model",
            "bottom tenth\nbias, RMSE",
            "top tenth\nbias, RMSE",
            "Bland-Altman\nlimits",
            "AAMI/ISO\n81060-2",
            "IEEE\n1708",
            "BHS",
        ),
        [
            (
                target.upper(),
                f"{s.bottom_tenth_bias_mmhg:+.1f}, {s.bottom_tenth_rmse_mmhg:.1f}",
                f"{s.top_tenth_bias_mmhg:+.1f}, {s.top_tenth_rmse_mmhg:.1f}",
                "{:+.1f} to {:+.1f}".format(*s.limits_of_agreement_mmhg),
                "within" if s.within_aami else "outside",
                s.ieee_1708_grade,
                s.bhs_grade,
            )
            for target, s in ((target, scores[MODEL]) for target, scores in accuracy.scores.items())
        ],
    )
    print(CAVEAT, *accuracy.warnings, sep="\n")
