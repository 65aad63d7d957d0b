"""Spike-and-slab regression on a few candidate genes, for many versions of the data at once."""

import numpy as np

from sigproof.arrays import Floats
from sigproof.kernels.compiled import kernel

EXPECTED_MARKERS = 1.0  # before any data
EFFECT_VARIANCE = 0.04  # of a marker, as a share of the noise
# Less likely effects count as 0. A gene that only just became a candidate then has none, so that leaving out a
# patient also undoes that patient's part in choosing the candidates.
_LEAST_CHANCE = 0.05
_SWEEPS = 4
_FEW = 0.5  # with fewer expected markers than this, one sweep is enough


@kernel(fastmath={"contract", "reassoc"})
def fit_markers(
    gram: Floats, share: Floats, left_out: Floats, cross: Floats, genes: int, effects: Floats, chances: Floats
) -> None:
    """Mean-field updates (Carbonetto and Stephens 2012), with the number and size of effects learned as they go.

    Version v has the Gram matrix `share[v] * gram - outer(left_out[:, v], left_out[:, v])`, and the products
    `cross[:, v]` with an outcome of noise variance 1. Its posterior means and inclusion probabilities are written
    to `effects[:, v]` and `chances[:, v]`, which start at 0.
    """
    size, versions = cross.shape
    explained, along = np.zeros(versions), np.zeros(versions)
    count, squares = np.zeros(versions), np.zeros(versions)
    odds, slab = np.zeros(versions), np.zeros(versions)
    for _ in range(_SWEEPS):
        for v in range(versions):
            odds[v] = (count[v] + EXPECTED_MARKERS) / (genes - count[v] + EXPECTED_MARKERS)
            slab[v] = (squares[v] + EFFECT_VARIANCE) / (count[v] + 1)
            count[v] = squares[v] = 0.0
        for j in range(size):
            for v in range(versions):
                along[v] -= left_out[j, v] * effects[j, v]
                effects[j, v] = explained[v] = 0.0
            for other in range(size):
                entry = gram[j, other]
                for v in range(versions):
                    explained[v] += entry * effects[other, v]
            for v in range(versions):
                residual = cross[j, v] - share[v] * explained[v] + left_out[j, v] * along[v]
                information = share[v] * gram[j, j] - left_out[j, v] * left_out[j, v]
                variance = slab[v] / (1 + slab[v] * information)
                mean = variance * residual
                chance = 1 / (1 + np.exp(-mean * residual / 2) * np.sqrt(slab[v] / variance) / odds[v])
                effects[j, v] = mean * max(chance - _LEAST_CHANCE, 0.0) / (1 - _LEAST_CHANCE)
                along[v] += left_out[j, v] * effects[j, v]
                chances[j, v] = chance
                count[v] += chance
                squares[v] += chance * (mean * mean + variance)
        if count.sum() < _FEW * versions:
            break
