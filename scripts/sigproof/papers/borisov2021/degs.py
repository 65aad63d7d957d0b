"""The paper's rule for a differentially expressed gene."""

import pandas as pd

from sigproof.papers.borisov2021.differential import COLUMNS

LARGEST_Q, SMALLEST_LOG2_FOLD_CHANGE = 0.05, 0.5


def joined(tests: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """One table of the tested genes, by `cohort` and `gene`, that says which are `differential`."""
    table = pd.concat(tests, names=["cohort", "gene"]).dropna(subset=COLUMNS[0]).reset_index()
    large = table["log2_fold_change"].abs() > SMALLEST_LOG2_FOLD_CHANGE
    return table.assign(differential=(table["q"] < LARGEST_Q) & large)


def changes_by_cohort(table: pd.DataFrame) -> dict[str, pd.Series]:
    """The log2 fold changes of each cohort's differential genes."""
    return {
        cohort: rows[rows["differential"]].set_index("gene")["log2_fold_change"]
        for cohort, rows in table.groupby("cohort", sort=False)
    }
