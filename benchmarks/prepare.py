"""Fitting and applying normalisation, beside the usual functions for a whole matrix. The data are simulated."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from inmoose.pycombat import pycombat_norm
from pydeseq2.preprocessing import deseq2_norm_fit, deseq2_norm_transform
from scipy.stats import rankdata
from sklearn.feature_selection import VarianceThreshold
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import Timing, cpu_seconds, record
from sigproof.prepare.pipeline import Preparation

SAMPLES, FEATURES, BATCHES, FOLDS = 600, 20_000, 3, 5


def named(values: np.ndarray) -> pd.DataFrame:
    """In the memory layout of a file with features in rows."""
    return pd.DataFrame(np.asfortranarray(values, float)).rename(index="P{}".format, columns="G{}".format)


def counts(samples: int, features: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    return named(rng.poisson(np.exp(rng.normal(3, 2.5, features)) * rng.uniform(0.5, 2, (samples, 1))))


def step(
    name: str, X: pd.DataFrame, peer: str, theirs: Callable[[], np.ndarray], batch: pd.Series | None = None
) -> Timing:
    def ours() -> pd.DataFrame:
        return Preparation([name]).fit_transform(X, batch)

    note = f"simulated; largest difference {np.abs(ours().to_numpy() - theirs()).max():.0e}"
    work = f"Normalise by {name}, {len(X):,} × {X.shape[1]:,}"
    return Timing(work, peer, cpu_seconds(ours), cpu_seconds(theirs, repeats=2), 2, note)


def fold(X: pd.DataFrame, repeats: int) -> Timing:
    """The default steps for counts, fitted on four fifths of the samples and applied to the rest."""
    training = np.arange(len(X)) % FOLDS > 0

    def ours() -> None:
        preparation = Preparation()
        preparation.fit_transform(X, rows=training)
        preparation.transform(X, rows=~training)

    def theirs() -> None:
        train, test = X.to_numpy()[training], X.to_numpy()[~training]
        reference, varying, scaler = deseq2_norm_fit(train), VarianceThreshold(), StandardScaler(copy=False)
        train, test = (np.log2(deseq2_norm_transform(each, *reference)[0] + 1) for each in (train, test))
        scaler.fit_transform(varying.fit_transform(train))
        scaler.transform(varying.transform(test))

    return Timing(
        f"Default preparation of one fold, {len(X):,} × {X.shape[1]:,} counts",
        "pydeseq2 and scikit-learn",
        cpu_seconds(ours, repeats),
        cpu_seconds(theirs, repeats),
        2,
        "simulated",
    )


def main() -> None:
    rng = np.random.default_rng(0)
    reads = counts(SAMPLES, FEATURES)
    batch = pd.Series(np.arange(SAMPLES) % BATCHES, reads.index)
    logs = named(rng.normal(size=reads.shape) + rng.normal(8, 1, (BATCHES, FEATURES))[batch])
    array = reads.to_numpy()
    rows = [
        fold(counts(100, 500), 30),
        fold(reads, 3),
        step("deseq2", reads, "pydeseq2", lambda: deseq2_norm_transform(array, *deseq2_norm_fit(array))[0]),
        step("rank", reads, "scipy rankdata", lambda: rankdata(array, axis=1) / FEATURES),
        step("combat", logs, "inmoose", lambda: pycombat_norm(logs.to_numpy().T, list(batch)).T, batch),
    ]
    record("prepare", rows)


if __name__ == "__main__":
    main()
