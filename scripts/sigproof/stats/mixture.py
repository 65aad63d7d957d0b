"""Two Gaussian clusters per probe, by the rules of R's Mclust(x, G = 2) (Scrucca 2016)."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from sigproof.arrays import Floats
from sigproof.kernels.compiled import kernel
from sigproof.kernels.lane_math import absolute, exp, log
from sigproof.kernels.lanes import WIDTH, fused, load, padded, spread, store, where
from sigproof.kernels.parallel import blocks, thread_map
from sigproof.stats.cox import cox_screen

# Mclust's limits. The tolerance is loose, and a tighter one would give other clusters.
TOLERANCE = 1e-5
MIN_VARIANCE = 2.0**-52
MIN_WEIGHT = 2.0**-26
MAX_ITERATIONS = 100_000

_COLUMNS = ["bic_E", "bic_V", "loglik", "weight1", "mean1", "mean2", "variance1", "variance2"]
_PROBES_PER_BLOCK = 256


@kernel
def _starting_cut(ordered: Floats) -> float:
    """The median or, if that is an extreme, a cut from the coarsest grid with three distinct quantiles."""
    last = len(ordered) - 1
    if not (last > 0 and 0 < ordered[last] - ordered[0] < np.inf):
        return np.nan
    for steps in range(2, 2 * last + 3):
        # Mclust keeps the lower ends of the two widest gaps, and cuts at the higher of them.
        previous, widest, second, widest_from, second_from = ordered[0], 0.0, 0.0, 0.0, 0.0
        for step in range(1, steps + 1):
            position = last * (step / steps)
            low, high, part = ordered[int(position)], ordered[math.ceil(position)], position % 1
            quantile = low if low == high else (1 - part) * low + part * high
            gap = quantile - previous
            if gap >= widest:
                second, second_from, widest, widest_from = widest, widest_from, gap, previous
            elif gap >= second:
                second, second_from = gap, previous
            previous = quantile
        if second > 0:
            return max(widest_from, second_from)
    return np.nan


@kernel(forceinline=True)
def _total(lanes: Any, scratch: Floats) -> float:
    store(scratch, 0, lanes)
    total = 0.0
    for lane in range(WIDTH // 2):
        total += scratch[lane] + scratch[lane + WIDTH // 2]
    return total


@kernel
def _moments(x: Floats, posterior: Floats, scratch: Floats) -> tuple[float, float, float]:
    """One cluster's summed weight, mean and sum of squares."""
    weights, values, squares = spread(0.0), spread(0.0), spread(0.0)
    for at in range(0, len(x), WIDTH):
        weights += load(posterior, at)
        values = fused(load(posterior, at), load(x, at), values)
    size = _total(weights, scratch)
    mean = _total(values, scratch) / size
    for at in range(0, len(x), WIDTH):
        offset = load(x, at) - mean
        squares = fused(load(posterior, at) * offset, offset, squares)
    return size, mean, _total(squares, scratch)


@kernel
def _maximise(
    x: Floats, n: int, first: Floats, second: Floats, shared: bool, out: Floats, scratch: Floats
) -> bool:
    """Write weight 1, both means and both variances to `out`. False if a cluster has collapsed."""
    size1, out[1], squares1 = _moments(x, first, scratch)
    size2, out[2], squares2 = _moments(x, second, scratch)
    out[0] = size1 / n
    out[3] = (squares1 + squares2) / n if shared else squares1 / size1
    out[4] = out[3] if shared else squares2 / size2
    return min(size1, size2) > MIN_WEIGHT and min(out[3], out[4]) > MIN_VARIANCE


@kernel
def _expect(x: Floats, present: Floats, fit: Floats, first: Floats, second: Floats, scratch: Floats) -> float:
    """Write each cluster's posterior, and return the log-likelihood."""
    peak1 = math.log(fit[0] / math.sqrt(2 * math.pi * fit[3]))
    peak2 = math.log((1 - fit[0]) / math.sqrt(2 * math.pi * fit[4]))
    mean1, mean2, curve1, curve2 = fit[1], fit[2], -0.5 / fit[3], -0.5 / fit[4]
    loglik = spread(0.0)
    for start in range(0, len(x), 512 * WIDTH):
        product = spread(1.0)  # of up to 512 factors no larger than 2, which saves as many logarithms
        for at in range(start, min(start + 512 * WIDTH, len(x)), WIDTH):
            offset1, offset2, counts = load(x, at) - mean1, load(x, at) - mean2, load(present, at)
            log1, log2 = fused(offset1 * curve1, offset1, peak1), fused(offset2 * curve2, offset2, peak2)
            odds = exp(0.0 - min(absolute(log1 - log2), 300.0)) * counts
            larger = counts / (1.0 + odds)
            store(first, at, where(log1 >= log2, larger, larger * odds))
            store(second, at, where(log1 >= log2, larger * odds, larger))
            loglik = fused(max(log1, log2), counts, loglik)
            product *= 1.0 + odds
        loglik += log(product)
    return _total(loglik, scratch)


@kernel
def _cluster_rows(values: Floats, ordered: Floats, table: Floats, labels: NDArray[np.int8]) -> None:
    n = values.shape[1]
    x, present, first, second = (
        np.zeros(padded(n)),
        np.zeros(padded(n)),
        np.zeros(padded(n)),
        np.zeros(padded(n)),
    )
    fit, scratch = np.empty(5), np.empty(WIDTH)
    for probe in range(len(values)):
        cut, best = _starting_cut(ordered[probe]), -np.inf
        if np.isnan(cut):
            continue
        for model in range(2):
            for patient in range(n):
                x[patient], present[patient] = values[probe, patient], 1.0
                first[patient], second[patient] = x[patient] < cut, x[patient] >= cut
            loglik, converged = np.inf, False
            for _ in range(MAX_ITERATIONS):
                if converged or not _maximise(x, n, first, second, model == 0, fit, scratch):
                    break
                previous, loglik = loglik, _expect(x, present, fit, first, second, scratch)
                converged = abs(loglik - previous) <= TOLERANCE * (1 + abs(loglik))
            if not converged:
                continue
            table[probe, model] = 2 * loglik - (4 + model) * math.log(n)
            if table[probe, model] > best:
                best, table[probe, 2] = table[probe, model], loglik
                # Mclust reports one more M-step if the weights are still moving, but keeps the labels.
                if 2 * (_moments(x, first, scratch)[0] / n - fit[0]) ** 2 > MIN_WEIGHT:
                    _maximise(x, n, first, second, model == 0, fit, scratch)
                for column in range(5):
                    table[probe, 3 + column] = fit[column]
                for patient in range(n):
                    labels[probe, patient] = 1 + (second[patient] > first[patient])


def probe_mixtures(X: Any, n_jobs: int | None = None) -> tuple[pd.DataFrame, NDArray[np.int8]]:
    """A row per column of X (patients × probes), and the clusters (1 or 2) in the shape of X.

    `model` is E (one variance) or V (two), whichever has the larger BIC. Where neither can be fitted, or
    values are missing, it is empty, the numbers are NaN and the clusters are 0.
    """
    X = pd.DataFrame(X)
    values = X.to_numpy(np.float64).T
    numbers, labels = np.full((len(values), len(_COLUMNS)), np.nan), np.zeros(values.shape, np.int8)

    def cluster(block: slice) -> None:
        rows = values[block].copy()
        _cluster_rows(rows, np.sort(rows), numbers[block], labels[block])

    thread_map(cluster, blocks(len(values), _PROBES_PER_BLOCK), n_jobs)
    table = pd.DataFrame(numbers, X.columns, _COLUMNS)
    bic = np.fmax(numbers[:, 0], numbers[:, 1])
    table.insert(0, "model", np.select([bic == numbers[:, 0], bic == numbers[:, 1]], ["E", "V"], ""))
    table.insert(1, "bic", bic)
    table["n1"] = (labels == 1).sum(axis=1)
    return table, labels.T


def mixture_screen(time: ArrayLike, event: ArrayLike, X: Any, n_jobs: int | None = None) -> pd.DataFrame:
    """`probe_mixtures`, with the Cox `coef`, `se`, `p` and `schoenfeld_p` of cluster 2 against cluster 1.

    Those are NaN where there is one cluster only, or where the clusters separate the outcomes.
    """
    table, labels = probe_mixtures(X, n_jobs)
    return table.assign(**cox_screen(time, event, labels, n_jobs=n_jobs).set_axis(table.index))
