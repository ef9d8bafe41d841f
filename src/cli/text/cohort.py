"""A study's subjects, as text."""

from typing import TYPE_CHECKING

from augpitn.cli.output import print_table

if TYPE_CHECKING:
    from augpitn.cohort import Cohort


def print_cohort(cohort: "Cohort") -> None:
    from augpitn.scoring.pooling import ISO_SUBJECTS

    print_table(
        (
            "subject",
            "state",
            *(f"{target.upper()} RMSE" for target in cohort.pooled),
            "parity RMSE",
        ),
        [
            (
                s.name,
                "FAILED" if s.error else "resumed" if s.resumed else "passed",
                *(
                    s.scores[target].rmse_mmhg if target in s.scores else None
                    for target in cohort.pooled
                ),
                s.parity_rmse_mmhg,
            )
            for s in cohort.subjects
        ],
        text_columns=2,
    )
    verdict = {True: "within", False: "outside"}
    print_table(
        (
            "pooled, mmHg",
            "subjects",
            "pairs",
            "bias ± SD",
            "criterion 1",
            "SD of subjects",
            "its limit",
            "criterion 2",
        ),
        [
            (
                t.upper(),
                p.subjects,
                p.pairs,
                f"{p.bias_mmhg:+.2f} ± {p.sd_mmhg:.2f}",
                verdict[p.criterion_1],
                p.subject_sd_mmhg,
                p.subject_sd_limit_mmhg,
                verdict[p.criterion_2],
            )
            for t, p in cohort.pooled.items()
        ],
    )
    print(
        f"These are cross-validated errors. ISO 81060-2 also asks for {ISO_SUBJECTS} subjects "
        "and its own protocol."
    )
    for subject in cohort.subjects:
        if subject.error:
            print(f"{subject.name}: {subject.error}")
