"""The R peers' scores for a fold. They take half an hour in all, so each is kept on disk."""

import hashlib
import os
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

import numpy as np
import pandas as pd

from benchmarks.accuracy_cohorts import Fold
from benchmarks.harness import run_r

CACHE = Path(os.environ.get("SIGPROOF_PEER_CACHE", Path(gettempdir()) / "sigproof-peer-scores"))
GLMNET = ("glmnet_ridge", "glmnet_elastic_net", "glmnet_lasso")
ON_ALL_GENES = {"survival": GLMNET, "response": (*GLMNET, "pamr")}
ON_VARIABLE_GENES = {  # too slow for all
    "survival": ("mboost", "gbm", "randomForestSRC", "CoxBoost"),
    "response": ("mboost", "gbm", "randomForestSRC"),
}
ACROSS_COHORTS = (*GLMNET, "CoxBoost", "randomForestSRC")
VARIABLE_GENES = 2000


def most_variable(fold: Fold) -> Fold:
    kept = (fold.X.std().rank(method="first", ascending=False) <= VARIABLE_GENES).to_numpy()
    return fold._replace(X=fold.X.loc[:, kept], X_new=fold.X_new.loc[:, kept])


def standardised(fold: Fold) -> Fold:
    mean, sd = fold.X.mean(), fold.X.std()
    return fold._replace(X=(fold.X - mean) / sd, X_new=(fold.X_new - mean) / sd)


def in_r(folds: list[Fold], peers: tuple[str, ...]) -> list[np.ndarray]:
    """For each fold and then each peer, its CPU seconds followed by its scores."""
    with TemporaryDirectory() as parent:
        folders = [Path(parent) / fold.name for fold in folds]
        for fold, folder in zip(map(standardised, folds), folders, strict=True):
            folder.mkdir()
            for name, values in {"X": fold.X, "new": fold.X_new, **fold.y}.items():
                numbers = pd.factorize(values)[0] + 1 if name == "stratum" else values
                np.ascontiguousarray(numbers, np.float64).tofile(folder / name)
        printed = run_r("accuracy.R", ",".join(peers), *folders, rscript="RSCRIPT_ACCURACY")
    return [np.array(line.split(), np.float64) for line in printed.splitlines()]


def _files(fold: Fold, peers: tuple[str, ...]) -> dict[str, Path]:
    parts = (fold.X, fold.X_new, fold.y.select_dtypes("number"))
    key = hashlib.sha256(b"".join(part.to_numpy(np.float32).tobytes() for part in parts)).hexdigest()[:20]
    return {peer: CACHE / f"{key}-{peer}.npy" for peer in peers}


def peer_scores(folds: list[Fold], peers: tuple[str, ...]) -> list[dict[str, np.ndarray]]:
    """Kept under a hash of each fold's data. Empty the cache after a change to the R script."""
    files = [_files(fold, peers) for fold in folds]
    if absent := [place for place, kept in enumerate(files) if not all(map(Path.exists, kept.values()))]:
        CACHE.mkdir(parents=True, exist_ok=True)
        wanted = [file for place in absent for file in files[place].values()]
        for file, result in zip(wanted, in_r([folds[place] for place in absent], peers), strict=True):
            np.save(file, result)
    return [{peer: np.load(file)[1:] for peer, file in kept.items()} for kept in files]


def all_peer_scores(folds: list[Fold], endpoint: str) -> list[dict[str, np.ndarray]]:
    quick = peer_scores(folds, ON_ALL_GENES[endpoint])
    slow = peer_scores(list(map(most_variable, folds)), ON_VARIABLE_GENES[endpoint])
    return [first | second for first, second in zip(quick, slow, strict=True)]
