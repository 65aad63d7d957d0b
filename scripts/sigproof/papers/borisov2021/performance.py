"""Table 5: every cohort's areas under the curve."""

import pandas as pd

from sigproof.papers.borisov2021.cohorts import AS_PUBLISHED, LEARNERS, NESTED, OWN, WITH, label
from sigproof.papers.item import Claim, Inputs, Output


def build(inputs: Inputs) -> Output:
    cohorts = {name.removeprefix("performance_"): inputs.table(name) for name in inputs.table_files}
    keys = ["cohort", "protocol", "variant", "learner"]
    rows = pd.concat(cohorts, names=["cohort"]).reset_index(level=0).drop_duplicates(keys)  # the first seed
    areas = rows.melt(keys, ["auc", "pr_auc"], "metric")
    table = areas.pivot_table("value", ["cohort", "metric", "protocol", "variant"], "learner", sort=False)
    table = table.loc[list(cohorts)].rename(columns=LEARNERS).rename(index=label, level="cohort")

    claims = []
    literature = rows[~rows["cohort"].isin(OWN) & (rows["variant"] == WITH)]
    if len(literature):
        best = literature.groupby(["protocol", "cohort"])["auc"].max()
        data = (
            f"{literature['cohort'].nunique()} cohorts of Table 5; leak-free: outer folds and a coarser grid"
        )
        for word, end in (("lowest", "min"), ("highest", "max")):
            ends = best.groupby("protocol").agg(end)
            quantity = f"{word} of the literature cohorts' best AUCs"
            claims.append(Claim("Text", quantity, ends[AS_PUBLISHED], data, ends.get(NESTED)))
    return Output(tables={"table5": table.reset_index()}, claims=claims)
