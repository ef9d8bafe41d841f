"""Scores and grades, as text."""

from collections.abc import Mapping

from augpitn.cli.output import print_table
from augpitn.scoring.accuracy import LEAST_CHANGE_MMHG, MODEL, PREDICTORS, Accuracy, Standing
from augpitn.scoring.metrics import CAVEAT, Score, grade_text


def print_scores(scores: Mapping[str, Score]) -> None:
    print_table(
        ("mmHg", "pairs", "bias ± SD", "MAE", "RMSE", "r", "slope"),
        [
            (
                *(name, s.beats, f"{s.bias_mmhg:+.2f} ± {s.sd_mmhg:.2f}"),
                *(s.mae_mmhg, s.rmse_mmhg, s.r, s.slope),
            )
            for name, s in scores.items()
        ],
    )


def print_accuracy(accuracy: Accuracy) -> None:
    print(accuracy.method, end="\n\n")
    if accuracy.scores:
        print_scores(
            {
                f"{target.upper()} {PREDICTORS[name]}": score
                for target, scores in accuracy.scores.items()
                for name, score in scores.items()
            }
        )
        columns = [_column(accuracy.scores[t][MODEL], s) for t, s in accuracy.standing.items()]
        print_table(
            ("the model", *(target.upper() for target in accuracy.standing)),
            [(label, *(column[label] for column in columns)) for label in columns[0]],
        )
        reasons = dict.fromkeys(s.withheld for s in accuracy.standing.values() if s.withheld)
        print(*(f"A grade is withheld because {reason}." for reason in reasons), CAVEAT, sep="\n")
    for warning in accuracy.warnings:
        print(warning)


def _column(score: Score, standing: Standing) -> dict[str, object]:
    changes, coverage = standing.changes, standing.coverage
    return {
        "independent readings": standing.readings,
        "their range": "{:.0f} to {:.0f}".format(*standing.range_mmhg),
        "90% interval": standing.half_width_mmhg and f"±{standing.half_width_mmhg:.0f}",
        "references in it": None if coverage is None else f"{coverage:.0%}",
        f"changes of {LEAST_CHANGE_MMHG} or more": changes.pairs if changes else 0,
        "shown the right way": changes and f"{changes.right_way:.0%}",
        "at a share of their size": changes and changes.slope,
        "bias in the bottom tenth": f"{score.bottom_tenth_bias_mmhg:+.1f}",
        "bias in the top tenth": f"{score.top_tenth_bias_mmhg:+.1f}",
        "Bland-Altman limits": "{:+.1f} to {:+.1f}".format(*score.limits_of_agreement_mmhg),
        "AAMI/ISO 81060-2": grade_text(score.within_aami),
        "IEEE 1708": grade_text(score.ieee_1708_grade),
        "BHS": grade_text(score.bhs_grade),
    }
