"""A study's subjects, as text."""

from augpitn.cli.output import print_table
from augpitn.cohort import Cohort, SubjectResult
from augpitn.scoring.metrics import grade_text
from augpitn.scoring.pooling import POOLING_CAVEAT


def print_cohort(cohort: Cohort) -> None:
    print(cohort.method, end="\n\n")
    print_table(
        ("subject", "parity", "accuracy", *(f"{t.upper()} RMSE\n/ holding" for t in cohort.pooled)),
        [
            (
                subject.name,
                subject.parity + " earlier" * subject.resumed,
                _verdict(subject),
                *(_errors(subject, target) for target in cohort.pooled),
            )
            for subject in cohort.subjects
        ],
        text_columns=3,
    )
    columns = [
        {
            "subjects": p.subjects,
            "pairs": p.pairs,
            "independent readings": p.readings,
            "mean RMSE": p.rmse_mmhg,
            "that of holding the calibration": p.hold_rmse_mmhg,
            "references in the 90% interval": f"{p.coverage:.0%}",
            "bias ± SD": f"{p.bias_mmhg:+.2f} ± {p.sd_mmhg:.2f}",
            "criterion 1": grade_text(p.criterion_1),
            "SD of subjects": p.subject_sd_mmhg,
            "its limit": p.subject_sd_limit_mmhg,
            "criterion 2": grade_text(p.criterion_2),
        }
        for p in cohort.pooled.values()
    ]
    if columns:
        print_table(
            ("pooled, mmHg", *(target.upper() for target in cohort.pooled)),
            [(label, *(column[label] for column in columns)) for label in columns[0]],
        )
        print(POOLING_CAVEAT)
    for subject in cohort.subjects:
        if subject.error:
            print(f"{subject.name}: {subject.error}")


def _verdict(subject: SubjectResult) -> str | None:
    """One verdict, or each with its pressures if they differ."""
    targets: dict[str, list[str]] = {}
    for target, standing in subject.standing.items():
        targets.setdefault(standing.verdict, []).append(target.upper())
    if len(targets) <= 1:
        return next(iter(targets), "unproven" if subject.warnings else None)
    return "\n".join(f"{', '.join(names)} {verdict}" for verdict, names in targets.items())


def _errors(subject: SubjectResult, target: str) -> str | None:
    if target not in subject.scores:
        return None
    return f"{subject.scores[target].rmse_mmhg:.1f} / {subject.hold_scores[target].rmse_mmhg:.1f}"
