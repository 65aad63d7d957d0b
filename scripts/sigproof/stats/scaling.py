"""Standardising a wide matrix in one pass over memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.kernels.parallel import blocks

_FEATURES_PER_BLOCK = 128  # stays in the processor's cache


def standardized(values: Floats, dtype: type = np.float64) -> tuple[NDArray[Any], Floats, Floats]:
    """For samples × features: the z-scores as features × samples, the means, and 1/sd (0 where constant)."""
    n, p = values.shape
    scores: NDArray[Any] = np.empty((p, n), dtype)
    means, scales = np.empty(p), np.zeros(p)
    for block in blocks(p, _FEATURES_PER_BLOCK):
        rows = values[:, block].T.copy()
        means[block] = rows.sum(axis=1) / n
        rows -= means[block, None]
        sd = np.sqrt(np.vecdot(rows, rows) / n)
        np.divide(1, sd, out=scales[block], where=sd > 1e-12 * np.abs(means[block]))
        np.multiply(rows, scales[block, None], out=scores[block])
    return scores, means, scales
