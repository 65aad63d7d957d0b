"""Simulated cohorts, and what `Profile` and `Panel` must both do."""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from sigproof.models.reruns import Outcomes
from sigproof.stats.concordance import c_index

ENDPOINTS = ("survival", "response")


def simulated(endpoint, signal="factor", n=150, p=300, seed=0, new=200):
    """Training X and y, then new patients'. Genes load on ten factors, around levels of 6 to 12."""
    rng = np.random.default_rng(seed)
    factors, loadings = rng.normal(size=(n + new, 10)), rng.normal(size=(10, p)) * (rng.random((10, p)) < 0.1)
    values = factors @ loadings + rng.normal(size=(n + new, p))
    risk = {"factor": factors[:, 0], "sparse": values[:, 0] - values[:, 1], "none": rng.normal(size=n + new)}[
        signal
    ]
    risk = risk / risk.std()
    X = pd.DataFrame(values + rng.uniform(6, 12, p)).add_prefix("g")
    if endpoint == "survival":
        failure, censoring = rng.exponential(np.exp(-risk)), rng.exponential(2, n + new)
        y = pd.DataFrame({"time": np.minimum(failure, censoring), "event": failure < censoring})
    else:
        y = pd.DataFrame({"response": rng.random(n + new) < expit(2 * risk - 0.5)}).astype(int)
    return X[:n], y[:n], X[n:], y[n:]


def accuracy(y, scores):
    return c_index(y["time"], y["event"], scores) if "time" in y else roc_auc_score(y["response"], scores)


def as_runs(tables):
    columns = {name: np.array([y[name] for y in tables]) for name in tables[0] if name != "stratum"}
    return Outcomes(columns, np.empty((len(tables), len(tables[0]), 0)))


def shuffles(y, count, seed=0):
    """Strata stay in place."""
    rng = np.random.default_rng(seed)
    moved = [y.iloc[rng.permutation(len(y))].set_axis(y.index) for _ in range(count)]
    return [table.assign(**y.filter(["stratum"])) for table in moved]
