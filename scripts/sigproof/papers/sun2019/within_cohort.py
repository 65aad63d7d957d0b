"""One cohort's cross-validated accuracy, as published and with normalisation inside each fold."""

from collections.abc import Sequence

import pandas as pd

from sigproof.papers.item import Claim, Inputs, Output, without_leak
from sigproof.papers.sun2019.names import COHORTS, KERNEL, LEARNERS, METRICS
from sigproof.papers.sun2019.scoring import accuracy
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
    leak_free = cross_validate(without_leak(results.study), results.cohort, inputs.n_jobs, details=False)
    table = by_fold(results.tables["predictions"], samples, months).join(
        by_fold(leak_free["predictions"], samples, months), rsuffix="_leak_free"
    )
    means, claims = table.groupby("model").mean(), []
    for metric, label in METRICS.items():
        scored = table.loc["guanrank_gp", metric].notna()
        data = (
            f"{inputs.source(name)}; mean of the {scored.sum()} of {len(scored)} folds that have this metric; "
            f"clinical model on {' and '.join(results.study.covariates)}; {KERNEL}"
        )
        unleaked = findings(means[f"{metric}_leak_free"])
        claims += [
            Claim(item, f"{COHORTS[name]}, {label}: {what}", value, data, unleaked[item, what])
            for (item, what), value in findings(means[metric]).items()
        ]
    table = pd.concat({COHORTS[name]: table}, names=["cohort"]).reset_index()
    return Output(tables={f"folds_{name}": table}, claims=claims)
