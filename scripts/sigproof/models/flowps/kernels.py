"""The five learners behind one pair of kernels, and the loop over neighbourhood sizes."""

import numpy as np
from numpy.typing import NDArray

from sigproof.kernels.compiled import kernel
from sigproof.models.flowps.linear import fit_bayes, fit_ridge, fit_svm, summing_kernel
from sigproof.models.flowps.majority import votes_for_response
from sigproof.models.flowps.perceptron import fit_perceptron, perceptron_log_odds
from sigproof.models.forest.vote import forest_vote

LEARNERS = ("svm", "rf", "ridge", "bayes", "mlp")
SVM, FOREST, RIDGE, BAYES, PERCEPTRON = range(len(LEARNERS))
TREES = 30

TIE = 1e-10  # a decision value this near 0 is an exact tie, blurred by rounding


@summing_kernel
def _mean_and_sd(values: NDArray, feature: int, count: int) -> tuple[float, float]:
    # Measuring from the first value gives a constant feature an sd of exactly 0.
    origin, total, squares = values[feature, 0], 0.0, 0.0
    for sample in range(count):
        shifted = values[feature, sample] - origin
        total += shifted
        squares += shifted * shifted
    return origin + total / count, np.sqrt(max(squares - total * total / count, 0.0) / count)


@kernel
def standardise(values: NDArray, count: int) -> tuple[NDArray, NDArray, NDArray]:
    """The first `count` samples of a features × samples array as z-scores, with the means and the scales."""
    z, means, scales = np.empty((len(values), count)), np.empty(len(values)), np.empty(len(values))
    for feature in range(len(values)):
        mean, sd = _mean_and_sd(values, feature, count)
        means[feature], scales[feature] = mean, sd if sd > 0 else 1.0
        factor = 1 / scales[feature]
        for sample in range(count):
            z[feature, sample] = (values[feature, sample] - mean) * factor
    return z, means, scales


@kernel
def fit_weights(
    learner: int, z: NDArray, labels: NDArray, responders: int, seed: int, start: NDArray
) -> NDArray:
    """A learner's weights. The forest has none: it grows, for each query, only the branches that hold it."""
    if learner == SVM:
        return fit_svm(z, labels, responders, start)
    if learner == RIDGE:
        return fit_ridge(z, labels)
    if learner == BAYES:
        return fit_bayes(z, labels, responders)
    if learner == PERCEPTRON:
        return fit_perceptron(z, labels, seed)
    return np.empty(0)


@kernel
def linear_value(weights: NDArray, query: NDArray, signs_only: bool) -> float:
    value = weights[-1]
    for feature in range(len(query)):
        value += weights[feature] * (1.0 * (query[feature] > 0) if signs_only else query[feature])
    return value if abs(value) > TIE else 0.0


@kernel
def decision_value(
    learner: int, weights: NDArray, z: NDArray, labels: NDArray, seed: int, query: NDArray
) -> float:
    """Above 0 for a responder, given a standardised query. Only the forest reads `z`, `labels` and `seed`."""
    if learner == FOREST:
        value = forest_vote(z.T, labels, query, TREES, seed) - 0.5
    elif learner == PERCEPTRON:
        value = perceptron_log_odds(weights, query)
    else:
        return linear_value(weights, query, learner == BAYES)
    return value if abs(value) > TIE else 0.0


@kernel
def window_decisions(
    learner: int,
    neighbours: NDArray,
    labels: NDArray,
    query: NDArray,
    sizes: NDArray,
    seeds: NDArray,
    sign_only: bool,
) -> NDArray:
    """The query's decision value from the first k columns of `neighbours`, for each k of the rising `sizes`."""
    decisions, point, weights = np.empty(len(sizes)), np.empty(len(query)), np.empty(0)
    counted, responders = np.int64(0), np.int64(0)
    for cell, size in enumerate(sizes):
        for sample in range(counted, size):
            responders += labels[sample]
        counted = size
        if responders == 0 or responders == size:
            decisions[cell] = 0.0 if learner == RIDGE else 1.0 if responders else -1.0
            continue
        z, means, scales = standardise(neighbours, size)
        for feature in range(len(query)):
            point[feature] = (query[feature] - means[feature]) / scales[feature]
        if learner == FOREST and sign_only:
            decisions[cell] = 2.0 * votes_for_response(z, labels[:size], point, TREES, seeds[cell], TIE) - 1
            continue
        weights = fit_weights(learner, z, labels[:size], responders, seeds[cell], weights)
        decisions[cell] = decision_value(learner, weights, z, labels[:size], seeds[cell], point)
    return decisions
