"""One cohort's cross-validated accuracy, as published and with normalisation inside each fold."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sigproof.datasets.stored import CONSTANT
from sigproof.papers.item import Claim, Inputs, Output, without_leak
from sigproof.papers.signals import of_c_index
from sigproof.papers.sun2019.names import COHORTS, KERNEL, LEARNERS, METRICS, clinical_model
from sigproof.papers.sun2019.scoring import accuracy
from sigproof.papers.sun2019.stack_share import by_share
from sigproof.study.cross_validation import cross_validate


def by_fold(predictions: pd.DataFrame, samples: pd.DataFrame, months: Sequence[float]) -> pd.DataFrame:
    patients = predictions.join(samples, on="sample")
    folds = patients.groupby(["model", "repeat", "fold"], sort=False)[["time", "event", "raw_score"]]
    return folds.apply(accuracy, months)


def findings(means: pd.Series) -> dict[tuple[str, str], float | str | None]:
    """What the paper says of one metric in one cohort, from each model's mean over folds."""
    learners = means[list(LEARNERS)].rename(LEARNERS)
    known = learners.notna().all()
    return {
        ("Fig 2", "rank of GuanRank-GPR"): learners.rank(ascending=False)["GuanRank-GPR"] if known else None,
        ("Fig 2", "best model"): learners.idxmax() if known else None,
        ("Fig 3", "stacking less expression-only"): means["stack"] - means["guanrank_gp"],
    }


def build(inputs: Inputs) -> Output:
    ((name, results),) = inputs.studies.items()
    samples, months = results.cohort.samples, inputs.settings["months"]
    covariates = " and ".join(results.cohort.covariates.columns.difference([CONSTANT]))
    leak_free = cross_validate(without_leak(results.study), results.cohort, inputs.n_jobs, details=False)
    table = by_fold(results.out_of_fold.scores, samples, months).join(
        by_fold(leak_free.scores, samples, months), rsuffix="_leak_free"
    )
    shares = by_share(results.out_of_fold.scores, samples, months).join(
        by_share(leak_free.scores, samples, months), rsuffix="_leak_free"
    )
    if not covariates:  # the stack is then the expression model
        table.loc[table.index.isin(["clinical", "stack"], "model")] = np.nan
        shares = shares.iloc[:0]
    means, claims = table.groupby("model").mean(), []
    for metric, label in METRICS.items():
        scored = table.loc["guanrank_gp", metric].notna()
        data = (
            f"{inputs.source(name)}; mean of the {scored.sum()} of {len(scored)} folds that have this metric; "
            f"{clinical_model(covariates)}; {KERNEL}"
        )
        unleaked = findings(means[f"{metric}_leak_free"])
        claims += [
            Claim(item, f"{COHORTS[name]}, {label}: {what}", value, data, unleaked[item, what])
            for (item, what), value in findings(means[metric]).items()
        ]
    tables = {
        f"{kind}_{name}": pd.concat({COHORTS[name]: rows}, names=["cohort"]).reset_index()
        for kind, rows in (("folds", table), ("shares", shares))
    }
    c_index = means.loc["guanrank_gp", "c_index_leak_free"]
    signal = of_c_index("GuanRank-GPR's leak-free C-index", c_index, samples["event"].sum())
    return Output(tables=tables, claims=claims, signals={COHORTS[name]: signal})
