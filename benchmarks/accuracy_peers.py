"""The R peers' scores for a fold. They take an hour in all, so each is kept on disk."""

import hashlib
import os
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

import numpy as np
import pandas as pd

from benchmarks.accuracy_cohorts import Fold
from benchmarks.harness import run_r

CACHE = Path(os.environ.get("SIGPROOF_PEER_CACHE", Path(gettempdir()) / "sigproof-peer-scores"))
_FOR_BOTH = ("glmnet_ridge", "glmnet_elastic_net", "glmnet_lasso", "mboost", "gbm", "randomForestSRC")
PEERS = {
    "survival": (*_FOR_BOTH, "CoxBoost"),
    "response": (*_FOR_BOTH, "pamr"),
    "across cohorts": (*_FOR_BOTH[:3], "CoxBoost", "randomForestSRC"),
}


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
