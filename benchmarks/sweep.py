"""Every kind of model beside its fastest peer, on cohorts and shapes that its own benchmark does not use.

Response is the event indicator, and arms are dealt out in turn: these inputs are for timing alone.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd
from SurvSet.data import SurvLoader

from benchmarks import flowps, forest, sweep_sklearn
from benchmarks.forest import Cohort
from benchmarks.harness import Timing, cpu_seconds, record
from benchmarks.power_methods import GRF_TREES, grf
from benchmarks.power_scenarios import HORIZON, Trial
from benchmarks.survival import cox_timing, lasso, mixture_timing, simulated
from sigproof import Interaction
from sigproof.stats.markers import core_markers

SIMULATED = {  # patients, features, and the mean follow-up in mean lifetimes
    "wide": (40, 50_000, 1),
    "long": (5000, 30, 1),
    "large": (3000, 15_000, 1),
    "tied": (400, 5000, 1),
    "90% censored": (400, 5000, 0.09),
}


@cache
def cohort(name: str, patients: int | None = None) -> Cohort:
    """A simulated cohort or one of SurvSet's, with a fifth of its patients, 200 at most, held out."""
    if name in SIMULATED:
        n, p, follow_up = SIMULATED[name]
        X, y = simulated(n + min(n // 4, 200), p, follow_up)
        if name == "tied":
            X, y = X.round().clip(8, 10), y.assign(time=np.ceil(3 * y["time"]))
        name = f"simulated, {name}"
    else:
        table = SurvLoader().load_dataset(name)["df"].sample(frac=1, random_state=0)[:patients]
        X = pd.get_dummies(table.filter(regex="^(num|fac)_"), drop_first=True).astype(float)
        X, y = X.fillna(X.median()).copy(), table[["time", "event"]]
    n = len(X) - min(len(X) // 5, 200)
    return Cohort(f"{n:,} × {X.shape[1]:,} ({name})", X[:n], y[:n], X[n:], y[n:])


def interaction(data: Cohort) -> Timing:
    X, y = pd.concat([data.X, data.test_X]), data.y.assign(arm=np.arange(len(data.y)) % 2)
    y["time"] *= HORIZON / y["time"].quantile(0.7)
    model = Interaction(randomised=True, random_state=1)
    seconds = cpu_seconds(lambda: model.fit(data.X, y))
    ((peer_seconds, _),) = grf(Trial(X, y, {}, pd.DataFrame(), slice(len(y), None)), [len(y)])
    peer = f"grf causal_survival_forest, {GRF_TREES} trees"
    return Timing(f"interaction, {data.name}", peer, seconds, peer_seconds, 2)


def survival() -> Iterator[Timing]:
    yield from forest.fits(cohort("DLBCL"), {"randomForestSRC": 100, "grf": 100})
    yield from forest.fits(cohort("tied"), {"randomForestSRC": 100, "grf": 100})
    yield from forest.fits(cohort("support2"), {"randomForestSRC": 10, "grf": 20})
    yield forest.importance(cohort("nwtco", 1200))
    yield forest.tuning(cohort("NSBCD"))
    yield forest.tuning(cohort("rott2", 1000))
    for data, step in ((cohort("gse4335"), 4), (cohort("long"), 1)):
        yield cox_timing(*data[:3], step)
    yield mixture_timing(*cohort("tied")[:3], 50)
    for name in ("AML_Bull", "flchain", "90% censored"):
        yield lasso(*cohort(name)[:3])
    for data in (cohort("gse3143"), cohort("wide"), cohort("rott2", 1500)):
        yield sweep_sklearn.gaussian_process(data)


def response() -> Iterator[Timing]:
    for learner, name in [
        ("dlda", "wide"),
        ("dlda", "large"),
        ("nearest_neighbor", "long"),
        ("ridge", "large"),
        ("bayes", "long"),
        ("svm", "90% censored"),
        ("rf", "gse4335"),
        ("mlp", "DBCD"),
    ]:
        yield sweep_sklearn.classifier(learner, cohort(name))
    values, labels = cohort("gse3143").X.to_numpy(), cohort("gse3143").y["event"].to_numpy(bool)
    markers = values[:, core_markers(values, labels, at_least=5)].copy()
    for learner in ("svm", "rf", "ridge", "bayes", "mlp"):
        yield flowps.learner_timing(learner, "gse3143", markers, labels)


def benefit() -> Iterator[Timing]:
    yield interaction(cohort("AML_Bull"))
    yield interaction(cohort("rott2"))
    for learner in ("nearest_mean", "svm", "rf"):
        yield sweep_sklearn.label_baseline(learner, cohort("DBCD"))


def main() -> None:
    record("sweep", [*survival(), *response(), *benefit()])


if __name__ == "__main__":
    main()
