"""Folds that are alike in outcome, yet let outcomes be shuffled while the profiles stay where they are.

Folds are drawn blind to outcomes, and redrawn until they happen to be well balanced. A shuffle is redrawn by the
same rule, so real and shuffled outcomes are equally likely given the folds, and the permutation test is exact.
"""

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.stats.folds import stratified_folds
from sigproof.stats.scaling import standardized

_BALANCED_BY_CHANCE = 5_000  # patients
_STRICTEST, _TRIALS = 0.01, 1_000


def acceptance(patients: int) -> float:
    """The share of draws that count as balanced. The more patients, the less it matters."""
    return float(np.clip(patients / _BALANCED_BY_CHANCE, _STRICTEST, 1))


def scaled(values: Floats) -> Floats:
    return standardized(values.astype(np.float64))[0].T


def imbalance(folds: NDArray, values: Floats) -> NDArray:
    """For draws × patients fold numbers and draws × patients × `scaled` values. Either may lack the first axis."""
    shape = np.broadcast_shapes(folds.shape, values.shape[:-1])
    count = folds.max() + 1
    bins = (folds + count * np.arange(shape[0])[:, None]).ravel()
    sizes = np.bincount(bins).clip(1)
    sums = (
        np.bincount(bins, np.broadcast_to(column, shape).ravel()) for column in np.moveaxis(values, -1, 0)
    )
    return np.bincount(np.arange(len(sizes)) // count, sum(total**2 for total in sums) / sizes)


def balanced_draw(
    values: Floats, cells: NDArray, groups: NDArray, folds: int, repeats: int, rng: np.random.Generator
) -> tuple[NDArray, float]:
    """Repeats × patients fold numbers, and the limit that their imbalance keeps to. `cells` is by group."""

    def draw(count: int) -> NDArray:
        return stratified_folds(cells, folds, rng, count)[:, groups]

    if (share := acceptance(len(values))) == 1:
        return draw(repeats), np.inf
    totals = rng.choice(imbalance(draw(_TRIALS), values), (10 * _TRIALS, repeats)).sum(axis=1)
    limit = float(np.quantile(totals, share)) + 1e-9
    while imbalance(drawn := draw(repeats), values).sum() > limit:
        pass
    return drawn, limit
