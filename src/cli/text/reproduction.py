"""The paper's tables, as text."""

from typing import TYPE_CHECKING

from augpitn.cli.output import print_table

if TYPE_CHECKING:
    from augpitn.train.reproduce import Reproduction


def print_reproduction(result: "Reproduction") -> None:
    print(
        f"The published split: {result.labels} labels and {result.test_beats:,} test beats. "
        f"Seeds: {result.seeds}. Figures are their mean ± SD, with RMSE in mmHg.\n"
    )
    for title, table in (("Table I", result.table_1), ("Table II", result.table_2)):
        print_table(
            (title, "beta", "r", "paper", "RMSE", "paper", "training, s"),
            [
                (
                    row.model,
                    row.beta,
                    f"{row.r:.3f} ± {row.r_sd:.3f}",
                    f"{row.paper_r:.3f}",
                    f"{row.rmse_mmhg:.2f} ± {row.rmse_sd_mmhg:.2f}",
                    row.paper_rmse_mmhg,
                    row.train_s,
                )
                for row in table
            ],
        )
    print(*result.files, sep="\n")
