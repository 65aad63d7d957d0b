"""Ridge, linear SVM and Bernoulli naive Bayes on standardised features × samples arrays.

Each gives one weight per feature, then an intercept.
"""

import numpy as np
from numpy.typing import NDArray

from sigproof.kernels.compiled import kernel

summing_kernel = kernel(fastmath={"reassoc", "contract"})  # lets the compiler vectorise sums

_NEWTON_STEPS = 100
_SHORTEST_STEP = 1e-10


@summing_kernel
def solve_in_place(lower: NDArray, right: NDArray) -> None:
    """Cholesky's method, given a matrix's lower triangle. Overwrites that, and `right` with the solution."""
    size = len(lower)
    for j in range(size):
        lower[j, j] = 1 / np.sqrt(lower[j, j])
        right[j] *= lower[j, j]
        for i in range(j + 1, size):
            lower[i, j] *= lower[j, j]
            right[i] -= lower[i, j] * right[j]
            for other in range(j + 1, i + 1):
                lower[i, other] -= lower[i, j] * lower[other, j]
    for i in range(size - 1, -1, -1):
        right[i] *= lower[i, i]
        for j in range(i):
            right[j] -= lower[i, j] * right[i]


@summing_kernel
def _solve_penalised(rows: NDArray, right: NDArray) -> None:
    """Overwrite `right` with the solution of (I + rows rowsᵀ) x = right."""
    size, length = rows.shape
    lower = np.empty((size, size))
    for i in range(size):
        for j in range(i + 1):
            total = 1.0 if i == j else 0.0
            for position in range(length):
                total += rows[i, position] * rows[j, position]
            lower[i, j] = total
    solve_in_place(lower, right)


@summing_kernel
def _least_squares(z: NDArray, target: NDArray, weights: NDArray) -> None:
    """Minimise |w|² + |zᵀw − target|², through the smaller of the two Gram matrices. Overwrites `target`."""
    features, samples = z.shape
    if features > samples:
        by_sample = np.empty((samples, features))
        for feature in range(features):
            for sample in range(samples):
                by_sample[sample, feature] = z[feature, sample]
        _solve_penalised(by_sample, target)
    for feature in range(features):
        total = 0.0
        for sample in range(samples):
            total += z[feature, sample] * target[sample]
        weights[feature] = total
    if features <= samples:
        _solve_penalised(z, weights)


@kernel
def fit_ridge(z: NDArray, labels: NDArray) -> NDArray:
    """`KernelRidge()` on 0/1 labels, which has no intercept."""
    weights, target = np.zeros(len(z) + 1), np.empty(len(labels))
    for sample in range(len(labels)):
        target[sample] = labels[sample]
    _least_squares(z, target, weights)
    return weights


@summing_kernel
def _hinge_objective(z: NDArray, labels: NDArray, cost: NDArray, weights: NDArray, slack: NDArray) -> float:
    """Twice the SVM's objective. Also fills `slack` with 1 − margin."""
    total = weights[-1] ** 2
    for sample in range(len(labels)):
        slack[sample] = weights[-1]
    for feature in range(len(z)):
        weight = weights[feature]
        total += weight**2
        for sample in range(len(labels)):
            slack[sample] += weight * z[feature, sample]
    for sample in range(len(labels)):
        slack[sample] = 1 - slack[sample] if labels[sample] else 1 + slack[sample]
        total += (cost[sample] * max(slack[sample], 0.0)) ** 2
    return total


@kernel
def _fit_active(z: NDArray, labels: NDArray, cost: NDArray, active: NDArray, weights: NDArray) -> None:
    """The optimum if exactly the `active` samples lay inside the margin."""
    rows, target = np.empty((len(z) + 1, len(active))), np.empty(len(active))
    for position, sample in enumerate(active):
        for feature in range(len(z)):
            rows[feature, position] = cost[sample] * z[feature, sample]
        rows[-1, position] = cost[sample]
        target[position] = cost[sample] if labels[sample] else -cost[sample]
    _least_squares(rows, target, weights)


@kernel
def fit_svm(z: NDArray, labels: NDArray, responders: int, start: NDArray) -> NDArray:
    """The exact optimum of `LinearSVC(class_weight="balanced")`: squared hinge, penalised intercept.

    Newton's method on the samples inside the margin ends once that set stops changing. `start` may hold
    the weights of a similar problem, which saves steps.
    """
    samples, size = len(labels), len(z) + 1
    weights, newton, trial = np.zeros(size), np.empty(size), np.empty(size)
    for index in range(len(start)):
        weights[index] = start[index]
    cost, slack, trial_slack = np.empty(samples), np.empty(samples), np.empty(samples)
    responder_cost, other_cost = np.sqrt(samples / responders), np.sqrt(samples / (samples - responders))
    for sample in range(samples):
        cost[sample] = responder_cost if labels[sample] else other_cost  # √(2 C × class weight)
    active = np.empty(samples, np.int64)
    objective = _hinge_objective(z, labels, cost, weights, slack)
    for _ in range(_NEWTON_STEPS):
        count = 0
        for sample in range(samples):
            active[count] = sample
            count += slack[sample] > 0
        _fit_active(z, labels, cost, active[:count], newton)
        reached = _hinge_objective(z, labels, cost, newton, trial_slack)
        changed = 0
        for sample in range(samples):
            changed += (slack[sample] > 0) != (trial_slack[sample] > 0)
        if not changed:
            return newton
        step = 1.0
        while True:
            for index in range(size):
                trial[index] = weights[index] + step * (newton[index] - weights[index])
            if step < 1:
                reached = _hinge_objective(z, labels, cost, trial, trial_slack)
            if reached < objective:
                break
            step /= 2
            if step < _SHORTEST_STEP:  # at the optimum, with a sample exactly on the margin
                return weights
        objective, weights, trial, slack, trial_slack = reached, trial, weights, trial_slack, slack
    return weights


@kernel
def fit_bayes(z: NDArray, labels: NDArray, responders: int) -> NDArray:
    """The log-odds of `BernoulliNB(fit_prior=False)`, as weights on "above the mean"."""
    others = len(labels) - responders
    weights = np.zeros(len(z) + 1)
    for feature in range(len(z)):
        high, high_responders = 0, 0
        for sample in range(len(labels)):
            above = z[feature, sample] > 0
            high += above
            high_responders += above & labels[sample]
        high_others = high - high_responders
        low_odds = (responders - high_responders + 1) / (others - high_others + 1)
        weights[feature] = np.log((high_responders + 1) / (high_others + 1) / low_odds)
        weights[-1] += np.log(low_odds * (others + 2) / (responders + 2))
    return weights
