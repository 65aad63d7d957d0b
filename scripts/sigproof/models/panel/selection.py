"""Forward selection for a ridge regression whose covariance is a few factors plus a diagonal."""

import numpy as np

from sigproof.arrays import Integers, Singles
from sigproof.kernels.compiled import kernel


@kernel(fastmath={"contract", "reassoc"})
def select_forward(
    loadings: Singles, diagonal: Singles, candidates: Integers, cross: Singles, chosen: Integers
) -> None:
    """Fills each row of `chosen` with the candidates that in turn explain most of a target.

    Every array has a first axis of targets. The covariance of genes i and j is `loadings[i] @ loadings[j]`, or
    `diagonal[i]` if they are the same, and `cross` has the candidates' covariances with the target. A candidate
    of -1 is absent, and so is a choice.
    """
    factors, count, steps = loadings.shape[2], candidates.shape[1], chosen.shape[1]
    # Rows of 256 numbers would compete for the same places in the cache.
    rows = np.zeros((factors + steps, count + 8), np.float32)  # the loadings, then a growing Cholesky factor
    left, residual = np.zeros(count, np.float32), np.zeros(count, np.float32)
    for target in range(len(candidates)):
        genes = candidates[target]
        for j in range(count):
            left[j], residual[j] = (diagonal[target, genes[j]] if genes[j] >= 0 else np.inf), cross[target, j]
            for factor in range(factors):
                rows[factor, j] = loadings[target, genes[j], factor]
        for step in range(steps):
            best, best_gain = -1, np.float32(0)
            for j in range(count):
                if residual[j] * residual[j] > best_gain * left[j]:
                    best, best_gain = j, residual[j] * residual[j] / left[j]
            if best < 0:
                break
            chosen[target, step] = genes[best]
            column, root = rows[factors + step], np.sqrt(left[best])
            for j in range(count):
                column[j] = 0
            for row in range(factors + step):
                entry, other = np.float32((1 if row < factors else -1) * rows[row, best] / root), rows[row]
                for j in range(count):
                    column[j] += entry * other[j]
            gained, gene = residual[best] / root, genes[best]
            for j in range(count):
                residual[j] -= gained * column[j]
                left[j] = np.inf if genes[j] == gene else left[j] - column[j] * column[j]
