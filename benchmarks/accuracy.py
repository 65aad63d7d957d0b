"""`profile` and `panel` against R's learners and the papers' models, on real cohorts with the same folds for all.

Needs an R with glmnet, CoxBoost, mboost, gbm, randomForestSRC and pamr, which RSCRIPT_ACCURACY may name.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks.accuracy_cohorts import FOLDS, Fold, cohort, early_event, folds_of, glioma_folds, halves
from benchmarks.accuracy_peers import ACROSS_COHORTS, all_peer_scores, peer_scores, standardised
from benchmarks.harness import record
from sigproof.models.panel import Panel
from sigproof.models.profile import Profile
from sigproof.models.registry import MODELS
from sigproof.stats.concordance import c_index

REPEATS = 1
OLDER = {"survival": ("guanrank_gp", "lasso_cox", "forest"), "response": ("dlda", "ridge", "flowps_ridge")}
OURS = {"profile": Profile, "panel": Panel}


def our_scores(fold: Fold) -> dict[str, np.ndarray]:
    return {name: model().fit(fold.X, fold.y).decision_function(fold.X_new) for name, model in OURS.items()}


def older_scores(fold: Fold, endpoint: str) -> Iterator[tuple[str, np.ndarray]]:
    fold = standardised(fold)
    for name in OLDER[endpoint]:
        model = MODELS[name].load()(**MODELS[name].fixed)
        model.set_params(**dict.fromkeys({"random_state"} & model.get_params().keys(), 0))
        if endpoint == "survival":
            yield name, model.fit(fold.X, fold.y).predict(fold.X_new)
        else:
            yield name, model.fit(fold.X, fold.y["response"]).decision_function(fold.X_new)


def measured(fold: Fold, scores: dict[str, np.ndarray]) -> pd.Series:
    """The C-index or AUC within the fold."""
    y = fold.y_new
    if "time" in y:
        return pd.Series({name: c_index(y["time"], y["event"], each) for name, each in scores.items()})
    return pd.Series({name: roc_auc_score(y["response"], each) for name, each in scores.items()})


def one_cohort(name: str, endpoint: str) -> pd.Series:
    X, y = cohort(name)
    folds, rows = list(folds_of(X, y if endpoint == "survival" else early_event(y), REPEATS)), []
    for start in range(0, len(folds), FOLDS):
        repeat = folds[start : start + FOLDS]
        for fold, peers in zip(repeat, all_peer_scores(repeat, endpoint), strict=True):
            rows.append(measured(fold, our_scores(fold) | peers | dict(older_scores(fold, endpoint))))
    return pd.DataFrame(rows).mean()


def summary(by_cohort: pd.DataFrame) -> pd.DataFrame:
    """Each method's mean, and how far ours lead it, with standard errors from the differences by cohort."""
    table = {"mean": by_cohort.mean()}
    for ours in OURS:
        leads = by_cohort.rsub(by_cohort[ours], axis=0)
        table |= {f"{ours}_lead": leads.mean(), f"{ours}_se": leads.sem()}
    return pd.DataFrame(table).dropna().rename_axis("method").sort_values("mean", ascending=False).round(4)


def across_cohorts() -> pd.DataFrame:
    folds = list(glioma_folds())
    peers = peer_scores(folds, ACROSS_COHORTS)
    rows = {
        fold.name: measured(fold, our_scores(fold) | theirs)
        for fold, theirs in zip(folds, peers, strict=True)
    }
    return pd.DataFrame(rows).join(summary(pd.DataFrame(rows).T)).rename_axis("method")


def main() -> None:
    results = {
        (endpoint, half, name): one_cohort(name, endpoint)
        for endpoint in OLDER
        for half, names in halves().items()
        for name in names
    }
    by_cohort = pd.DataFrame(results).T.rename_axis(["endpoint", "half", "cohort"])
    record("accuracy_by_cohort", by_cohort.reset_index())
    parts = {
        (endpoint, half): summary(
            by_cohort.loc[endpoint] if half == "both" else by_cohort.loc[endpoint].loc[half]
        )
        for endpoint in OLDER
        for half in (*halves(), "both")
    }
    record("accuracy", pd.concat(parts, names=["endpoint", "half"]).reset_index())
    record("accuracy_glioma", across_cohorts().reset_index())


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
