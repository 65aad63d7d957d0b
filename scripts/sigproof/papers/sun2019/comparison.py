"""Figs 2 and 3, and the paper's counts of the cohorts in which one model beats another."""

import pandas as pd

from sigproof.papers.item import Claim, Inputs, Output
from sigproof.papers.sun2019.comparison_figures import boxes_by_cohort
from sigproof.papers.sun2019.names import KERNEL, LEARNERS, METRICS, STACKING


def cohort_counts(folds: pd.DataFrame, metric: str) -> dict[str, int]:
    means = folds.groupby(["cohort", "model"])[metric].mean().unstack()
    others = means[["lasso_cox", "forest"]].max(axis=1)
    wins = {
        "GuanRank-GPR is best": means["guanrank_gp"] > others.clip(lower=means["gp"]),
        "GPR beats Cox and RF": means["gp"] > others,
        "stacking beats expression-only": means["stack"] > means["guanrank_gp"],
    }
    return {what: int(cohorts.sum()) for what, cohorts in wins.items()}


def build(inputs: Inputs) -> Output:
    folds = inputs.all_rows("folds_")
    figures = {}
    for figure, models in (("fig2", LEARNERS), ("fig3", STACKING)):
        shown = pd.concat(
            [folds[folds["model"] == model].assign(model=name) for model, name in models.items()]
        )
        figures[figure] = boxes_by_cohort(shown, METRICS)
    if lacking := [
        name
        for name, rows in folds.query("model == 'stack'").groupby("cohort")
        if rows["c_index"].isna().all()
    ]:
        figures["fig3"].figure.suptitle(
            f"No clinical model or stack in {', '.join(lacking)}, for lack of age and ISS", fontsize=9
        )
    claims = []
    for metric, label in METRICS.items() if not inputs.missing else ():
        leak_free = cohort_counts(folds, f"{metric}_leak_free")
        claims += [
            Claim(
                "Text",
                f"{label}: cohorts where {what}",
                count,
                f"the cohorts of Fig 2; {KERNEL}",
                leak_free[what],
            )
            for what, count in cohort_counts(folds, metric).items()
        ]
    return Output(figures, claims=claims)
