"""Mclust's starting partition: model-based hierarchical clustering (Fraley 1998; Scrucca and Raftery 2015)."""

import math

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.kernels.compiled import kernel


@kernel
def _merged_cost(
    a: int, b: int, sizes: Floats, means: Floats, scatters: Floats, alpha: float, work: Floats
) -> float:
    """l · log(det(W/l) + (trace W + α)/l) for the union of two clusters, of size l and scatter W."""
    d, size = len(work), sizes[a] + sizes[b]
    pull, trace = sizes[a] * sizes[b] / size, 0.0
    for j in range(d):
        trace += scatters[a, j, j] + scatters[b, j, j] + pull * (means[a, j] - means[b, j]) ** 2
    determinant = 0.0
    if size > d:
        determinant = 1.0
        for j in range(d):
            for k in range(d):
                between = pull * (means[a, j] - means[b, j]) * (means[a, k] - means[b, k])
                work[j, k] = (scatters[a, j, k] + scatters[b, j, k] + between) / size
        for j in range(d):
            determinant *= max(work[j, j], 0.0)
            if determinant == 0:
                break
            for i in range(j + 1, d):
                factor = work[i, j] / work[j, j]
                for k in range(j + 1, i + 1):
                    work[i, k] -= factor * work[k, j]
    return size * math.log(determinant + (trace + alpha) / size)


@kernel
def _agglomerate(means: Floats, alpha: float) -> NDArray[np.intp]:
    """Each cluster is named after its first row. `rise[a, b]`, for b < a, is the cost of merging them."""
    n, d = means.shape
    sizes, costs, scatters = np.ones(n), np.full(n, math.log(alpha)), np.zeros((n, d, d))
    rise, partner, cluster = np.full((n, n), np.inf), np.zeros(n, np.intp), np.arange(n)
    work, kept, gone = np.empty((d, d)), 0, 0
    for merges in range(n - 2):
        cheapest = 0
        for a in range(1, n):
            if not sizes[a]:
                continue
            whole_row = merges == 0 or a == kept
            for b in range(a) if whole_row else range(kept, min(kept + 1, a)):
                if sizes[b]:
                    rise[a, b] = _merged_cost(a, b, sizes, means, scatters, alpha, work) - costs[a] - costs[b]
            rise[a, gone] = np.inf if merges else rise[a, gone]
            if whole_row or partner[a] in (kept, gone):
                partner[a] = np.argmin(rise[a, :a])
            elif rise[a, kept] < rise[a, partner[a]]:
                partner[a] = kept
            if rise[a, partner[a]] < rise[cheapest, partner[cheapest]]:
                cheapest = a

        kept, gone = partner[cheapest], cheapest
        costs[kept] += costs[gone] + rise[gone, kept]
        share = sizes[gone] / (sizes[kept] + sizes[gone])
        for j in range(d):
            for k in range(d):
                between = (means[kept, j] - means[gone, j]) * (means[kept, k] - means[gone, k])
                scatters[kept, j, k] += scatters[gone, j, k] + sizes[kept] * share * between
        for j in range(d):
            means[kept, j] += share * (means[gone, j] - means[kept, j])
        sizes[kept], sizes[gone] = sizes[kept] + sizes[gone], 0
        for row in range(n):
            if cluster[row] == gone:
                cluster[row] = kept
    return cluster


def starting_clusters(values: Floats) -> NDArray[np.bool_]:
    """Whether each row lies outside the first row's cluster, as hclass(hc(X, "VVV", use = "SVD"), 2).

    With no more rows than columns, Mclust merges by Ward's criterion (its model EII) instead.
    """
    sd = values.std(axis=0, ddof=1)
    left, singular, _ = np.linalg.svd((values - values.mean(axis=0)) / np.where(sd > 0, sd, 1), False)
    points = np.ascontiguousarray(left * np.sqrt(singular))
    if len(values) <= values.shape[1]:
        from scipy.cluster.hierarchy import cut_tree, ward

        return cut_tree(ward(points), 2)[:, 0] != 0
    return _agglomerate(points, max(float(np.mean(points**2)), np.finfo(float).eps)) != 0
