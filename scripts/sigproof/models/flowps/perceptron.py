"""`MLPClassifier(hidden_layer_sizes=30, alpha=0.001)` in single precision, with hidden units in lanes.

It draws scikit-learn's random numbers for the same seed, and has its Adam steps and stopping rule.
The weights are rows of ROW numbers: one row per feature, the hidden biases, the output weights, and a row
that starts with the output bias. Units beyond UNITS stay at zero.
"""

from typing import Any

import numpy as np
from numba.core.codegen import get_host_cpu_features
from numpy.typing import NDArray

from sigproof.kernels.compiled import inlined_kernel, kernel, lean_kernel
from sigproof.kernels.lane_math import exp, log
from sigproof.kernels.lanes import WIDTH, as_floats, fused, lane_sum, load, padded, spread, store, where
from sigproof.models.flowps.perceptron_lanes import aligned_zeros, pair_sums, root

UNITS = 30
ALPHA = 0.001
ROW = 2 * WIDTH

_EPOCHS, _BATCH, _PATIENCE, _TOLERANCE = 200, 200, 10, 1e-4
_RATE, _BETA_1, _BETA_2, _EPSILON = 0.001, 0.9, 0.999, 1e-8
_ZERO = np.float32(0)
_CLIP = np.float32(16)  # the log-odds of the worst miss; scikit-learn also clips
_TOGETHER = 4  # samples or features: eight sums in flight keep the multipliers busy
_WIDE_REGISTERS = "+avx512f" in get_host_cpu_features()  # narrower ones cannot hold that many


@kernel
def _initial_weights(features: int) -> NDArray:
    weights = aligned_zeros((features + 3) * ROW)
    for row in range(features + 3):
        bound = np.sqrt(6 / (UNITS + (features if row <= features else 1)))
        for unit in range(UNITS if row < features + 2 else 1):
            weights[row * ROW + unit] = bound * (2 * np.random.random() - 1)  # noqa: NPY002
    return weights


@inlined_kernel
def _row(rows: NDArray, row: int) -> Any:
    return load(rows, row * ROW), load(rows, row * ROW + WIDTH)


@inlined_kernel
def _set_row(rows: NDArray, row: int, units: Any) -> None:
    store(rows, row * ROW, units[0])
    store(rows, row * ROW + WIDTH, units[1])


@inlined_kernel
def _plus(sums: Any, factor: float, units: Any) -> Any:
    return fused(factor, units[0], sums[0]), fused(factor, units[1], sums[1])


@inlined_kernel
def _sum_four(x: NDArray, start: int, apart: int, step: int, rows: NDArray, count: int, initial: Any) -> Any:
    a = b = c = d = initial
    for row in range(count):
        units, place = _row(rows, row), start + row * step
        a = _plus(a, x[np.uint64(place)], units)
        b = _plus(b, x[np.uint64(place + apart)], units)
        c = _plus(c, x[np.uint64(place + 2 * apart)], units)
        d = _plus(d, x[np.uint64(place + 3 * apart)], units)
    return a, b, c, d


@inlined_kernel
def _products(x: NDArray, start: int, apart: int, step: int, rows: NDArray, count: int, initial: Any) -> Any:
    """Four weighted sums of `count` rows. Each takes every `step`th number of x, and they start `apart`."""
    a, b, c, d = _sum_four(x, start, apart, step, rows, count, initial)
    if _WIDE_REGISTERS:
        return a, b, c, d
    # The same sums, half of the units at a time: the compiler drops the unused half of each loop.
    e, f, g, h = _sum_four(x, start, apart, step, rows, count, initial)
    return (a[0], e[1]), (b[0], f[1]), (c[0], g[1]), (d[0], h[1])


@inlined_kernel
def _activate(sums: Any, outgoing: Any, hidden: NDArray, sample: int) -> Any:
    """Keep a sample's activations, and give the terms of its log-odds."""
    active = max(sums[0], _ZERO), max(sums[1], _ZERO)
    _set_row(hidden, sample, active)
    return fused(active[0], outgoing[0], active[1] * outgoing[1])


@inlined_kernel
def _forward(
    x: NDArray, features: int, count: int, weights: NDArray, hidden: NDArray, terms: NDArray
) -> None:
    """Fill the activations of `count` samples, and four `terms` of each one's log-odds. x has a padded row each."""
    biases, outgoing, width = _row(weights, features), _row(weights, features + 1), padded(features)
    for sample in range(0, count, _TOGETHER):
        a, b, c, d = _products(x, sample * width, width, 1, weights, features, biases)
        first = pair_sums(_activate(a, outgoing, hidden, sample), _activate(b, outgoing, hidden, sample + 1))
        last = pair_sums(
            _activate(c, outgoing, hidden, sample + 2), _activate(d, outgoing, hidden, sample + 3)
        )
        store(terms, 4 * sample, pair_sums(first, last))


@inlined_kernel
def _log_loss(
    signs: NDArray, count: int, terms: NDArray, bias: float, errors: NDArray
) -> tuple[float, float]:
    """The summed loss and the sum of `errors`, its derivatives. A responder's sign is −1, and padding's is 0."""
    odds_product, total = spread(1.0), spread(_ZERO)  # a logarithm per sample would take much of the time
    for sample in range(0, count, WIDTH):
        first, last = _row(terms, sample // 8), _row(terms, sample // 8 + 1)
        log_odds = pair_sums(pair_sums(first[0], first[1]), pair_sums(last[0], last[1])) + bias
        sign = load(signs, sample)
        clipped = max(min(sign * log_odds, _CLIP), -4 * _CLIP)
        wrong = where(sign != _ZERO, exp(as_floats(clipped, np.float64)), 0.0)
        odds_product *= 1.0 + wrong
        error = sign * as_floats(wrong, np.float32) / as_floats(1.0 + wrong, np.float32)
        store(errors, sample, error)
        total += error
    return lane_sum(log(odds_product)), lane_sum(total)


@inlined_kernel
def _backward(
    x: NDArray,
    features: int,
    count: int,
    weights: NDArray,
    hidden: NDArray,
    errors: NDArray,
    gradient: NDArray,
) -> None:
    """The summed gradient of the loss, but for the output bias. Overwrites `hidden` with its units' errors."""
    outgoing, nothing = _row(weights, features + 1), (spread(_ZERO), spread(_ZERO))
    biases = by_output = nothing
    for sample in range(count):
        active, error = _row(hidden, sample), errors[np.uint64(sample)]
        first = where(active[0] > _ZERO, error * outgoing[0], _ZERO)
        last = where(active[1] > _ZERO, error * outgoing[1], _ZERO)
        _set_row(hidden, sample, (first, last))
        biases, by_output = (biases[0] + first, biases[1] + last), _plus(by_output, error, active)
    for feature in range(0, features, _TOGETHER):
        a, b, c, d = _products(x, feature, 1, padded(features), hidden, count, nothing)
        _set_row(gradient, feature, a)
        _set_row(gradient, feature + 1, b)
        _set_row(gradient, feature + 2, c)
        _set_row(gradient, feature + 3, d)
    _set_row(gradient, features, biases)
    _set_row(gradient, features + 1, by_output)


@inlined_kernel
def _adam_step(weights: NDArray, gradient: NDArray, moments: NDArray, samples: int, rate: float) -> float:
    """Update the weights, and return their earlier penalty. `moments` has two vectors for each of theirs."""
    penalty, share, features = spread(_ZERO), np.float32(1 / samples), len(weights) // ROW - 3
    for index in range(0, len(weights) - WIDTH, WIDTH):
        weight, (mean, square) = load(weights, index), _row(moments, index // WIDTH)
        decay = weight * (_ZERO if index // ROW in (features, features + 2) else np.float32(ALPHA))
        penalty = fused(decay, weight, penalty)
        slope = (load(gradient, index) + decay) * share
        mean = fused(_BETA_1, mean, (1 - _BETA_1) * slope)
        square = fused(_BETA_2, square, (1 - _BETA_2) * slope * slope)
        _set_row(moments, index // WIDTH, (mean, square))
        store(weights, index, weight - rate * mean / (root(square) + _EPSILON))
    return float(lane_sum(penalty)) / 2


@lean_kernel
def _copy_batch(rows: NDArray, labels: NDArray, batch: NDArray, x: NDArray, signs: NDArray) -> None:
    width = rows.shape[1]
    for position, sample in enumerate(batch):
        signs[position] = 1 - 2 * labels[sample]
        for feature in range(0, width, WIDTH):
            store(x, position * width + feature, load(rows, sample * width + feature))
    for position in range(len(batch), len(signs)):
        signs[position] = 0


@kernel
def _shuffled(order: NDArray) -> NDArray:
    positions, shuffled = np.empty_like(order), np.empty_like(order)
    for position in range(len(order)):
        positions[position] = position
    position, mask = len(order) - 1, (1 << 32) - 1
    while position:  # numpy's masked draws, but a rejected one swaps nothing, which spares a random branch
        while mask >> 1 >= position:
            mask >>= 1
        drawn = np.random.randint(0, 1 << 32) & mask  # noqa: NPY002
        other = min(drawn, position)
        positions[position], positions[other] = positions[other], positions[position]
        position -= drawn <= position
    for position in range(len(order)):
        shuffled[position] = order[positions[position]]
    return shuffled


@kernel
def fit_perceptron(z: NDArray, labels: NDArray, seed: int) -> NDArray:
    """The weights for a standardised features × samples array."""
    features, samples = z.shape
    np.random.seed(seed)  # noqa: NPY002 (in a kernel, this is the thread's own generator)
    weights = _initial_weights(features)
    gradient, moments = aligned_zeros(len(weights)), aligned_zeros(2 * len(weights))
    room, order = padded(min(samples, _BATCH)), np.empty(samples, np.uint32)
    rows, x = np.zeros((samples, padded(features)), np.float32), aligned_zeros(room * padded(features))
    for sample in range(samples):
        order[sample] = sample
        for feature in range(features):
            rows[sample, feature] = z[feature, sample]
    hidden, terms = aligned_zeros(room * ROW), aligned_zeros(4 * room)
    signs, errors = aligned_zeros(room), aligned_zeros(room)
    output_bias = (features + 2) * ROW
    best, stalled, power_1, power_2 = np.inf, 0, 1.0, 1.0
    for epoch in range(_EPOCHS):
        if samples > _BATCH:
            order = _shuffled(order)
        loss = 0.0
        for start in range(0, samples, _BATCH):
            count = min(_BATCH, samples - start)
            if samples > _BATCH or not epoch:
                _copy_batch(rows, labels, order[start : start + count], x, signs)
            _forward(x, features, count, weights, hidden, terms)
            batch_loss, error = _log_loss(signs, count, terms, weights[output_bias], errors)
            _backward(x, features, count, weights, hidden, errors, gradient)
            gradient[output_bias] = error
            power_1, power_2 = power_1 * _BETA_1, power_2 * _BETA_2
            rate = _RATE * np.sqrt(1 - power_2) / (1 - power_1)
            loss += (batch_loss + _adam_step(weights, gradient, moments, count, rate)) / samples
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
