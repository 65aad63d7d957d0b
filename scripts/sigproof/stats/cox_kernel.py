"""Newton's method on the Cox partial likelihood, for WIDTH models at once on the same outcomes.

Work arrays end in an axis of WIDTH lanes, one per model. A model's result does not depend on the other lanes.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Floats, Integers
from sigproof.kernels.compiled import inner_kernel, lean_kernel
from sigproof.kernels.lane_math import absolute, exp, log, mantissa_and_exponent
from sigproof.kernels.lanes import WIDTH, aligned_zeros, any_lane, fused, load, spread, store, where

_MAX_PASSES = 60
_MAX_PREDICTOR = 600.0
_CONVERGED = 1e-8  # twice the log-likelihood that the next step would gain
_COLLINEAR = 1e-10  # the share of a covariate's second moment that is its own information
# Covariates are scaled to a range of 1. A diverging coefficient then keeps taking steps of 1 or more.
_MAX_LAST_STEP = 1e-2
_MAX_VARIANCE = 1e7


@lean_kernel
def _fill_groups(
    order: Integers, time: Floats, event: NDArray[np.bool_], strata: Integers, groups: Integers
) -> int:
    count, fresh, start, first_event = 0, 1, 0, 0
    for row in range(len(order)):
        patient, following = order[row], order[min(row + 1, len(order) - 1)]
        stratum_ends = row + 1 == len(order) or strata[following] != strata[patient]
        if not event[patient]:
            first_event = row + 1
        elif stratum_ends or time[following] < time[patient]:
            groups[count, 0], groups[count, 1] = fresh, start
            groups[count, 2], groups[count, 3] = first_event, row + 1
            count, fresh, start, first_event = count + 1, 0, row + 1, row + 1
        if stratum_ends:
            fresh, start, first_event = 1, row + 1, row + 1
    return count


def tie_groups(order: Integers, time: Floats, event: NDArray[np.bool_], strata: Integers) -> Integers:
    """Per stratum and event time: whether the stratum begins, then where its newcomers, events and end lie.

    `order` goes by stratum, then from late to early, then censorings before events.
    """
    groups = np.empty((len(order), 4), np.intp)
    return groups[: _fill_groups(order, time, event, strata, groups)]


@inner_kernel(forceinline=True)
def _get(array: Floats, slot: int) -> Any:
    return load(array, slot * WIDTH)


@inner_kernel(forceinline=True)
def _set(array: Floats, slot: int, lanes: Any) -> None:
    store(array, slot * WIDTH, lanes)


@inner_kernel(forceinline=True)
def _add(array: Floats, slot: int, a: Any, b: Any) -> None:
    store(array, slot * WIDTH, fused(a, b, load(array, slot * WIDTH)))


@inner_kernel(forceinline=True)
def _clear(array: Floats, slots: int) -> None:
    for slot in range(slots):
        _set(array, slot, spread(0.0))


@inner_kernel(forceinline=True)
def _bounded(predictor: Any) -> Any:
    return where(predictor < _MAX_PREDICTOR, max(predictor, -_MAX_PREDICTOR), np.nan)


@inner_kernel
def _derivatives_of_one(x: Floats, groups: Integers, weight: Floats, beta: Any, out: Floats) -> Any:
    """`_derivatives` for one covariate, whose sums fit in the processor's registers."""
    loglik = score = information = at_risk = first = second = zero = spread(0.0)
    product = spread(1.0)  # of the risk sets' sums, less powers of two, which saves a logarithm for each
    for group in range(len(groups)):
        first_event, stop = groups[group, 2], groups[group, 3]
        if groups[group, 0]:
            at_risk = first = second = zero
        for row in range(groups[group, 1], first_event):
            value = load(x, row * WIDTH)
            risk = exp(_bounded(value * beta))
            at_risk, first, second = at_risk + risk, first + risk * value, fused(risk * value, value, second)
        tied = tied_first = tied_second = zero
        for row in range(first_event, stop):
            value = load(x, row * WIDTH)
            predictor = _bounded(value * beta)
            risk, loglik, score = exp(predictor), loglik + predictor, fused(value, weight[row], score)
            tied, tied_first = tied + risk, tied_first + risk * value
            tied_second = fused(risk * value, value, tied_second)
        part = 1.0 / (stop - first_event)
        for row in range(first_event, stop):
            at_risk = fused(tied, part, at_risk)
            first, second = fused(tied_first, part, first), fused(tied_second, part, second)
            product, doublings = mantissa_and_exponent(product * at_risk)
            inverse, loglik = 1.0 / at_risk, fused(doublings, -np.log(2.0), loglik)
            score = fused(first * inverse, -weight[row], score)
            information = fused((second - first * inverse * first) * inverse, weight[row], information)
    store(out, 0, score)
    store(out, WIDTH, information)
    return loglik - log(product)


@inner_kernel
def _derivatives(
    x: Floats, p: int, groups: Integers, weight: Floats, beta: Floats, work: Floats, out: Floats
) -> Any:
    """The log-likelihood. `out` gets Σ weight · residual (p slots), then Σ weight · covariance (p × p)."""
    if p == 1:
        return _derivatives_of_one(x, groups, weight, load(beta, 0), out)
    size = 1 + p + p * (p + 1) // 2  # moments of order 0, 1 and 2: at risk, then among the tied events
    _clear(out, p + p * p)
    loglik = spread(0.0)
    for group in range(len(groups)):
        first_event, stop = groups[group, 2], groups[group, 3]
        for slot in range(0 if groups[group, 0] else size, 2 * size):
            _set(work, slot, spread(0.0))
        for row in range(groups[group, 1], stop):
            predictor = spread(0.0)
            for j in range(p):
                predictor = fused(_get(x, row * p + j), _get(beta, j), predictor)
            predictor = _bounded(predictor)
            risk, base = exp(predictor), size * (row >= first_event)
            if row >= first_event:
                loglik += predictor
                for j in range(p):
                    _add(out, j, _get(x, row * p + j), weight[row])
            _add(work, base, risk, 1.0)
            slot = base + 1 + p
            for j in range(p):
                weighted = risk * _get(x, row * p + j)
                _add(work, base + 1 + j, weighted, 1.0)
                for k in range(j + 1):
                    _add(work, slot, weighted, _get(x, row * p + k))
                    slot += 1
        for row in range(first_event, stop):  # Efron: the tied events join the risk set in equal parts
            for slot in range(size):
                _add(work, slot, _get(work, size + slot), 1.0 / (stop - first_event))
            loglik -= log(load(work, 0))
            inverse, slot = 1.0 / load(work, 0), 1 + p
            for j in range(p):
                mean = _get(work, 1 + j) * inverse
                _add(out, j, mean, -weight[row])
                for k in range(j + 1):
                    covariance = (_get(work, slot) - mean * _get(work, 1 + k)) * inverse
                    _add(out, p + j * p + k, covariance, weight[row])
                    slot += 1
    for j in range(p):
        for k in range(j):
            _set(out, p + k * p + j, _get(out, p + j * p + k))
    return loglik


@inner_kernel
def _invert(sums: Floats, p: int, floor: Floats, first_pass: bool) -> None:
    """Invert the information in place. A covariate whose first pivot is under its floor stays out (zeros)."""
    for j in range(p):
        pivot = _get(sums, p + j * p + j)
        if first_pass:
            _set(floor, j, where(pivot > _get(floor, j), spread(0.0), np.inf))
        inverse = where(_get(floor, j) == 0.0, 1.0 / pivot, 0.0)
        _set(sums, p + j * p + j, spread(1.0))
        for k in range(p):
            _set(sums, p + j * p + k, _get(sums, p + j * p + k) * inverse)
        for i in range(p):
            if i != j:
                factor = 0.0 - _get(sums, p + i * p + j)
                _set(sums, p + i * p + j, spread(0.0))
                for k in range(p):
                    _add(sums, p + i * p + k, factor, _get(sums, p + j * p + k))


@inner_kernel
def _newton(
    x: Floats, p: int, groups: Integers, ones: Floats, floor: Floats, beta: Floats, step: Floats,
    work: Floats, sums: Floats,
) -> Any:  # fmt: skip
    """The maximum, NaN if not reached. Leaves the covariance in `sums` and the next step in `step`."""
    _clear(beta, p)
    best, small_steps = spread(-np.inf), spread(0.0)
    for attempt in range(_MAX_PASSES):
        loglik = _derivatives(x, p, groups, ones, beta, work, sums)
        _invert(sums, p, floor, attempt == 0)
        better = loglik >= best - 1e-10 * (1.0 + absolute(best))
        best = where(better, loglik, best)
        moving, gain, longest = small_steps < 1.0, spread(0.0), spread(1.0)
        for j in range(p):
            change = spread(0.0)
            for k in range(p):
                change = fused(_get(sums, p + j * p + k), _get(sums, k), change)
            _set(work, j, change)
            gain = fused(change, _get(sums, j), gain)
            longest = max(longest, absolute(change) / (5.0 + absolute(_get(beta, j))))
        for j in range(p):
            change = where(better, _get(work, j) / longest, _get(step, j) * 0.5)
            _set(step, j, where(moving, change, _get(work, j)))
            _add(beta, j, where(moving, where(better, change, 0.0 - change), 0.0), 1.0)
        if not any_lane(moving):
            break
        # The last pass only reads the derivatives, so a step taken in it does not count.
        if attempt + 1 < _MAX_PASSES:
            small_steps = where(better & (absolute(gain) < _CONVERGED), 1.0, small_steps)
    return where(small_steps > 0.0, loglik, np.nan)


@lean_kernel
def _fit_by_lanes(
    values: Floats, order: Integers, groups: Integers, weights: Floats, x: Floats, scratch: Floats,
    logliks: Floats, coefs: Floats, results: Floats,
) -> None:  # fmt: skip
    """The models are the last axis of `values` and of the results, in whole lanes."""
    n, p, models = values.shape
    work, sums, beta, step, scale, floor = (
        scratch[0],
        scratch[1],
        scratch[2],
        scratch[3],
        scratch[4],
        scratch[5],
    )
    for first in range(0, models, WIDTH):
        for j in range(p):
            low, high, total, squares = spread(np.inf), spread(-np.inf), spread(0.0), spread(0.0)
            for row in range(n):
                value = load(values, (order[row] * p + j) * models + first)
                _set(x, row * p + j, value)
                low, high, total = min(low, value), max(high, value), total + value
            varies = (high - low > 1e-12 * absolute(high)) & (absolute(total) < np.inf)
            mean, factor = total / float(n), where(varies, 1.0 / (high - low), 1.0)
            for row in range(n):
                value = where(varies, (_get(x, row * p + j) - mean) * factor, 0.0)
                _set(x, row * p + j, value)
                squares = fused(value, value, squares)
            _set(scale, j, factor)
            _set(floor, j, squares * _COLLINEAR)

        loglik = _newton(x, p, groups, weights[0], floor, beta, step, work, sums)
        store(logliks, first, loglik)
        for j in range(p):
            settled = (absolute(loglik) < np.inf) & (absolute(_get(step, j)) < _MAX_LAST_STEP)
            variance = _get(sums, p + j * p + j)
            known = settled & (variance > 0.0) & (variance < _MAX_VARIANCE)
            store(coefs, j * models + first, where(known, _get(beta, j) * _get(scale, j), np.nan))
        for row in range(len(weights)):
            if row:
                _derivatives(x, p, groups, weights[row], beta, work, sums)
            for j in range(1 + p):
                for k in range(p):
                    unit = _get(scale, k) * _get(scale, j - 1) if j else _get(scale, k)
                    entry, slot = _get(sums, j * p + k), (row * (1 + p) + j) * p + k
                    store(results, slot * models + first, entry / unit if row else entry * unit)


def fit_models(
    values: Floats, order: Integers, groups: Integers, weights: Floats
) -> tuple[Floats, Floats, Floats]:
    """Fit one model per last index of `values` (patients × p × models).

    Returns the log-likelihoods, the coefficients (models × p, NaN where not estimable) and, per row of
    `weights` (in the order of `order`), a vector above a matrix: models × rows × (1 + p) × p. Row 0 is all
    ones and gives the covariance. Later rows give weighted sums of Schoenfeld residuals and of information.
    """
    n, p, models = values.shape
    if (lanes := models + -models % WIDTH) > models:
        given, values = values, np.zeros((n, p, lanes))
        values[..., :models] = given
    logliks, coefs, results = np.empty(lanes), np.empty((p, lanes)), np.empty((len(weights), 1 + p, p, lanes))
    x = aligned_zeros((n * p * WIDTH,), np.float64)
    scratch = aligned_zeros((6, (p + 1) * (p + 2) * WIDTH), np.float64)
    _fit_by_lanes(values, order, groups, weights, x, scratch, logliks, coefs, results)
    return logliks[:models], coefs.T[:models].copy(), results.transpose(3, 0, 1, 2)[:models].copy()
