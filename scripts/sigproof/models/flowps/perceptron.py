"""`MLPClassifier(hidden_layer_sizes=30, alpha=0.001)` in single precision, with hidden units in lanes.

It draws scikit-learn's random numbers for the same seed, and has its Adam steps and stopping rule.
The weights are rows of ROW numbers: one row per feature, the hidden biases, the output weights, and a row
that starts with the output bias. Units beyond UNITS stay at zero.
"""

import numpy as np
from numpy.typing import NDArray

from sigproof.kernels.compiled import kernel
from sigproof.kernels.lanes import WIDTH, fused, lane_sum, load, spread, store, where

UNITS = 30
ALPHA = 0.001
ROW = 2 * WIDTH

_EPOCHS, _BATCH, _PATIENCE, _TOLERANCE = 200, 200, 10, 1e-4
_RATE, _BETA_1, _BETA_2, _EPSILON = 0.001, 0.9, 0.999, 1e-8
_ZERO = np.float32(0)

_single = kernel(fastmath={"reassoc", "contract"}, _nrt=False)


@kernel
def _initial_weights(features: int) -> NDArray:
    weights = np.zeros((features + 3) * ROW, np.float32)
    for row in range(features + 3):
        bound = np.sqrt(6 / (UNITS + (features if row <= features else 1)))
        for unit in range(UNITS if row < features + 2 else 1):
            weights[row * ROW + unit] = bound * (2 * np.random.random() - 1)  # noqa: NPY002
    return weights


@_single
def _forward(x: NDArray, batch: NDArray, weights: NDArray, hidden: NDArray, output: NDArray) -> None:
    """Fill the hidden activations and the log-odds of a batch of the rows of x."""
    features = x.shape[1]
    top = (features + 1) * ROW
    for position in range(0, len(batch), 2):  # in pairs, so that four sums are in flight
        sample, partner = batch[position], batch[min(position + 1, len(batch) - 1)]
        a = c = load(weights, features * ROW)
        b = d = load(weights, features * ROW + WIDTH)
        for feature in range(features):
            first, second = load(weights, feature * ROW), load(weights, feature * ROW + WIDTH)
            a, b = fused(x[sample, feature], first, a), fused(x[sample, feature], second, b)
            c, d = fused(x[partner, feature], first, c), fused(x[partner, feature], second, d)
        for part, activation in enumerate((a, b, c, d)):
            store(hidden, position * ROW + part * WIDTH, max(activation, _ZERO))
    for position in range(len(batch)):
        terms = load(hidden, position * ROW) * load(weights, top)
        terms = fused(load(hidden, position * ROW + WIDTH), load(weights, top + WIDTH), terms)
        output[position] = weights[top + ROW] + lane_sum(terms)


@_single
def _log_loss(labels: NDArray, batch: NDArray, output: NDArray) -> float:
    """The summed loss. Turns the log-odds in `output` into the loss's derivatives."""
    loss, odds_product = 0.0, 1.0
    for position, sample in enumerate(batch):
        sign = np.float32(1 - 2 * labels[sample])
        wrong = np.exp(min(sign * output[position], np.float32(16)))  # scikit-learn also clips
        output[position] = sign * wrong / (np.float32(1) + wrong)
        odds_product *= 1.0 + wrong  # a logarithm per sample would take much of the time
        if odds_product > 1e200:
            loss, odds_product = loss + np.log(odds_product), 1.0
    return loss + np.log(odds_product)


@_single
def _backward(
    x: NDArray, batch: NDArray, weights: NDArray, hidden: NDArray, errors: NDArray, gradient: NDArray
) -> None:
    """The summed gradient of the loss. Overwrites `hidden` with the hidden units' errors."""
    features = x.shape[1]
    top = (features + 1) * ROW
    for half in (0, WIDTH):
        bias, outgoing = spread(_ZERO), spread(_ZERO)
        for position in range(len(batch)):
            activation = load(hidden, position * ROW + half)
            error = where(activation > _ZERO, errors[position] * load(weights, top + half), _ZERO)
            store(hidden, position * ROW + half, error)
            bias += error
            outgoing = fused(errors[position], activation, outgoing)
        store(gradient, features * ROW + half, bias)
        store(gradient, top + half, outgoing)
    for feature in range(0, features, 2):  # in pairs, so that four sums are in flight
        partner = min(feature + 1, features - 1)
        a = b = c = d = spread(_ZERO)
        for position, sample in enumerate(batch):
            first, second = load(hidden, position * ROW), load(hidden, position * ROW + WIDTH)
            a, b = fused(x[sample, feature], first, a), fused(x[sample, feature], second, b)
            c, d = fused(x[sample, partner], first, c), fused(x[sample, partner], second, d)
        store(gradient, feature * ROW, a)
        store(gradient, feature * ROW + WIDTH, b)
        store(gradient, partner * ROW, c)
        store(gradient, partner * ROW + WIDTH, d)
    total = _ZERO
    for position in range(len(batch)):
        total += errors[position]
    gradient[top + ROW] = total


@_single
def _adam_step(weights: NDArray, gradient: NDArray, state: NDArray, samples: int, rate: float) -> float:
    """Update the weights, and return their earlier penalty. `state` is each weight's α and two moments."""
    penalty, share = _ZERO, np.float32(1 / samples)
    for index in range(len(weights)):
        decay = state[0, index] * weights[index]
        penalty += decay * weights[index]
        slope = (gradient[index] + decay) * share
        mean = np.float32(_BETA_1) * state[1, index] + np.float32(1 - _BETA_1) * slope
        square = np.float32(_BETA_2) * state[2, index] + np.float32(1 - _BETA_2) * slope * slope
        state[1, index], state[2, index] = mean, square
        weights[index] -= np.float32(rate) * mean / (np.sqrt(square) + np.float32(_EPSILON))
    return float(penalty) / 2


@kernel
def _shuffled(order: NDArray) -> NDArray:
    positions, shuffled = np.empty_like(order), np.empty_like(order)
    for position in range(len(order)):
        positions[position] = position
    for position in range(len(order) - 1, 0, -1):
        other = np.random.randint(0, position + 1)  # noqa: NPY002
        positions[position], positions[other] = positions[other], positions[position]
    for position in range(len(order)):
        shuffled[position] = order[positions[position]]
    return shuffled


@kernel
def fit_perceptron(z: NDArray, labels: NDArray, seed: int) -> NDArray:
    """The weights for a standardised features × samples array."""
    features, samples = z.shape
    np.random.seed(seed)  # noqa: NPY002 (in a kernel, this is the thread's own generator)
    weights = _initial_weights(features)
    gradient, state = np.zeros(len(weights), np.float32), np.zeros((3, len(weights)), np.float32)
    for index in range((features + 2) * ROW):
        state[0, index] = ALPHA * (index // ROW != features)
    x, order = np.empty((samples, features), np.float32), np.empty(samples, np.uint32)
    for sample in range(samples):
        order[sample] = sample
        for feature in range(features):
            x[sample, feature] = z[feature, sample]
    hidden, output = np.empty(_BATCH * ROW, np.float32), np.empty(_BATCH, np.float32)
    best, stalled, power_1, power_2 = np.inf, 0, 1.0, 1.0
    for _ in range(_EPOCHS):
        if samples > _BATCH:
            order = _shuffled(order)
        loss = 0.0
        for start in range(0, samples, _BATCH):
            batch = order[start : start + _BATCH]
            _forward(x, batch, weights, hidden, output)
            loss += _log_loss(labels, batch, output) / samples
            _backward(x, batch, weights, hidden, output, gradient)
            power_1, power_2 = power_1 * _BETA_1, power_2 * _BETA_2
            rate = _RATE * np.sqrt(1 - power_2) / (1 - power_1)
            loss += _adam_step(weights, gradient, state, len(batch), rate) / samples
        stalled = stalled + 1 if loss > best - _TOLERANCE else 0
        best = min(best, loss)
        if stalled > _PATIENCE:
            break
    widened = np.empty(len(weights))  # every learner's weights have one type
    for index in range(len(weights)):
        widened[index] = weights[index]
    return widened


@kernel
def perceptron_log_odds(weights: NDArray, query: NDArray) -> float:
    features = len(query)
    total = weights[(features + 2) * ROW]
    for unit in range(UNITS):
        activation = weights[features * ROW + unit]
        for feature in range(features):
            activation += query[feature] * weights[feature * ROW + unit]
        total += max(activation, 0.0) * weights[(features + 1) * ROW + unit]
    return total
