"""Ridge's predictions from sums of products, which nested or nearly equal sets of samples can share.

They equal those of `fit_ridge` on each set's own z-scores, and pay off with more samples than features.
"""

import numpy as np
from numpy.typing import NDArray

from sigproof.kernels.compiled import kernel
from sigproof.models.flowps.linear import solve_in_place, summing_kernel

_LEAST_SPREAD_LEFT = 1e-3


@kernel
def _terms(values: NDArray, labels: NDArray, origin: NDArray) -> NDArray:
    """The features less their `origin`, then the labels, then ones."""
    terms = np.empty((len(values) + 2, len(labels)))
    for feature in range(len(values)):
        for sample in range(len(labels)):
            terms[feature, sample] = values[feature, sample] - origin[feature]
    for sample in range(len(labels)):
        terms[-2, sample], terms[-1, sample] = labels[sample], 1.0
    return terms


@summing_kernel
def _add_products(terms: NDArray, start: int, stop: int, sums: NDArray) -> None:
    for i in range(len(terms)):
        for j in range(i + 1):
            total = 0.0
            for sample in range(np.uint64(start), np.uint64(stop)):
                total += terms[i, sample] * terms[j, sample]
            sums[i, j] += total


@kernel
def _prediction(sums: NDArray, query: NDArray, lower: NDArray, weights: NDArray) -> float:
    """On the features' own scale, the penalty on each weight is the feature's variance."""
    share = 1 / sums[-1, -1]
    for i in range(len(query)):
        mean = sums[-1, i] * share
        for j in range(i + 1):
            lower[i, j] = sums[i, j] - mean * sums[-1, j]
        lower[i, i] = lower[i, i] * (1 + share) if lower[i, i] > 0 else 1.0
        weights[i] = sums[-2, i] - mean * sums[-1, -2]
    solve_in_place(lower, weights)
    value = 0.0
    for i in range(len(query)):
        value += weights[i] * (query[i] - sums[-1, i] * share)
    return value


@kernel
def nested_ridge(neighbours: NDArray, labels: NDArray, query: NDArray, sizes: NDArray) -> NDArray:
    """The query's prediction from the first k columns of `neighbours`, for each k of the rising `sizes`."""
    features = len(query)
    origin, point = np.empty(features), np.empty(features)
    for feature in range(features):  # measuring from the first value gives a constant feature sums of 0
        origin[feature], point[feature] = neighbours[feature, 0], query[feature] - neighbours[feature, 0]
    terms, sums = _terms(neighbours, labels, origin), np.zeros((features + 2, features + 2))
    predictions, lower, weights = np.empty(len(sizes)), np.empty((features, features)), np.empty(features)
    for cell in range(len(sizes)):
        _add_products(terms, sizes[cell - 1] if cell else 0, sizes[cell], sums)
        predictions[cell] = _prediction(sums, point, lower, weights) if sums[-1, -2] < sizes[cell] else 0.0
    return predictions


@kernel
def leave_one_out_ridge(values: NDArray, labels: NDArray, medians: NDArray) -> NDArray:
    """Each column's prediction from the others. NaN if it holds nearly all of a feature's spread."""
    features, samples = values.shape
    terms, whole = _terms(values, labels, medians), np.zeros((features + 2, features + 2))
    _add_products(terms, np.int64(0), samples, whole)
    sums, own = np.empty((features + 2, features + 2)), np.empty(features + 2)
    predictions, lower, weights = np.empty(samples), np.empty((features, features)), np.empty(features)
    for sample in range(samples):
        accurate = True
        for i in range(features + 2):
            own[i] = terms[i, sample]
            for j in range(i + 1):
                sums[i, j] = whole[i, j] - own[i] * own[j]
            accurate &= sums[i, i] >= _LEAST_SPREAD_LEFT * whole[i, i]
        predictions[sample] = _prediction(sums, own[:features], lower, weights) if accurate else np.nan
    return predictions
