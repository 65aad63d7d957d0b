# numba's type hints give intrinsics one argument too many.
"""What a split gains, for a vector of cut points at once.

Each criterion is reduced, once per node, to two numbers per row (`first`, `second`). A cut's gain then
takes one pass over the rows, with no sorting.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from sigproof.kernels.compiled import inlined_kernel, lean_kernel
from sigproof.kernels.lanes import WIDTH, spread, where
from sigproof.models.forest.layout import (
    GINI,
    LOG_RANK,
    VARIANCE,
    Data,
    Rules,
    Work,
)

ZERO, ONE, NOT_ALLOWED = np.float32(0), np.float32(1), np.float32(np.nan)
_LOG_2 = np.float32(np.log(2))
_ATANH_SERIES = tuple(np.float32(2 / power) for power in (9, 7, 5, 3, 1))
_ROOT_HALF_BITS = int(np.float32(0.5**0.5).view(np.int32))


@lean_kernel
def _describe_survival(data: Data, work: Work, start: int, size: int) -> bool:
    """`first` is the martingale residual. `second` is the variance weight, on the last row of each time."""
    hazard, at_risk, one_time = 0.0, size, True
    while at_risk:
        time = data.target[work.rows[start + at_risk - 1]]
        later, events = at_risk, 0.0
        while later and data.target[work.rows[start + later - 1]] == time:
            later -= 1
            events += data.weight[work.rows[start + later]]
        hazard += events / at_risk
        for position in range(later, at_risk):
            work.first[position] = data.weight[work.rows[start + position]] - hazard
            work.second[position] = 0
        if at_risk > 1:
            work.second[at_risk - 1] = events * (at_risk - events) / ((at_risk - 1.0) * at_risk * at_risk)
        one_time &= events == size
        at_risk = later
    return hazard > 0 and not one_time


@lean_kernel
def _describe_numbers(data: Data, work: Work, start: int, size: int) -> tuple[float, bool]:
    """`first` is the weight, and `second` the weighted distance from the node's mean."""
    weights, total, varied = 0.0, 0.0, False
    for position in range(size):
        row = work.rows[start + position]
        weight = data.weight[row] * work.counts[row]
        work.first[position] = weight
        weights += weight
        total += weight * data.target[row]
        varied |= data.target[row] != data.target[work.rows[start]]
    mean = total / weights
    for position in range(size):
        work.second[position] = work.first[position] * (data.target[work.rows[start + position]] - mean)
    work.totals[0] = weights
    return mean, varied


@lean_kernel
def _describe_classes(data: Data, work: Work, start: int, size: int) -> tuple[float, bool]:
    """`first` and `second` count the two classes. Whole numbers keep equal gains exactly equal."""
    negatives, positives = 0, 0
    for position in range(size):
        row = work.rows[start + position]
        positive = work.counts[row] * int(data.target[row])
        work.first[position], work.second[position] = work.counts[row] - positive, positive
        negatives += work.counts[row] - positive
        positives += positive
    work.totals[0], work.totals[1] = negatives, positives
    if negatives == 0 or positives == 0:
        return 1.0 * (positives > 0), False
    if negatives + positives == len(data.order):  # the root: both classes weigh the same in each tree's bag
        work.class_weights[0], work.class_weights[1] = 1 / negatives, 1 / positives
    weighted = positives * work.class_weights[1]
    return weighted / (weighted + negatives * work.class_weights[0]), True


@inlined_kernel
def describe_node(data: Data, rules: Rules, work: Work, start: int, size: int) -> tuple[float, bool]:
    """Get ready to score cuts. Gives the node's prediction (survival's comes later) and whether it may split."""
    large = size >= rules.min_split
    if rules.criterion == LOG_RANK:
        return 0.0, large and _describe_survival(data, work, start, size)
    if rules.criterion == VARIANCE:
        value, varied = _describe_numbers(data, work, start, size)
    else:
        value, varied = _describe_classes(data, work, start, size)
    return value, large and varied


@intrinsic
def _mantissa_and_exponent(_: Any, lanes: Any) -> Any:
    """m between √½ and √2, and e, such that each float32 lane is m × 2^e."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        floats, integers = arguments[0].type, ir.VectorType(ir.IntType(32), WIDTH)
        bits, shift = builder.bitcast(arguments[0], integers), integers([23] * WIDTH)
        exponent = builder.ashr(builder.sub(bits, integers([_ROOT_HALF_BITS] * WIDTH)), shift)
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, shift)), floats)
        parts = [mantissa, builder.sitofp(exponent, floats)]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(lanes, 2)(lanes), emit


@inlined_kernel
def _log(lanes: Any) -> Any:
    """The logarithm to float32 precision. It is finite at 0, so 0 × log 0 is 0."""
    mantissa, exponent = _mantissa_and_exponent(lanes)
    ratio = (mantissa - ONE) / (mantissa + ONE)
    series = spread(ZERO)
    for coefficient in _ATANH_SERIES:
        series = series * (ratio * ratio) + coefficient
    return series * ratio + exponent * _LOG_2


@inlined_kernel
def _impurity(criterion: int, work: Work, negatives: Any, positives: Any) -> Any:
    a, b = negatives * work.class_weights[0], positives * work.class_weights[1]
    share = ONE / (a + b)
    if criterion == GINI:
        return a * b * share
    return ZERO - (a * _log(a * share) + b * _log(b * share))


@inlined_kernel
def gains_from_sums(rules: Rules, work: Work, size: int, rows: Any, first: Any, second: Any) -> Any:
    """Gains for numbers or classes, from the count of rows and their two sums on the left of each cut.

    For classes it leaves out the node's own impurity, which is the same for every cut.
    """
    allowed = (rows >= np.float32(rules.min_leaf)) & (rows <= np.float32(size - rules.min_leaf))
    right = work.totals[0] - first
    if rules.criterion == VARIANCE:
        return where(allowed & (right > ZERO), second * second * (ONE / first + ONE / right), NOT_ALLOWED)
    left_impurity = _impurity(rules.criterion, work, first, second)
    right_impurity = _impurity(rules.criterion, work, right, work.totals[1] - second)
    return where(allowed, ZERO - (left_impurity + right_impurity), NOT_ALLOWED)


@inlined_kernel
def gains_at(rules: Rules, work: Work, size: int, cuts: Any) -> Any:
    """The gain of sending `work.x <= cut` left, for each lane's cut. For survival, the log-rank χ²."""
    rows, first, second = spread(ZERO), spread(ZERO), spread(ZERO)
    if rules.criterion != LOG_RANK:
        for position in range(size):
            left = work.x[position] <= cuts
            rows = where(left, rows + ONE, rows)
            first = where(left, first + work.first[position], first)
            second = where(left, second + work.second[position], second)
        return gains_from_sums(rules, work, size, rows, first, second)
    others = spread(ZERO)
    for position in range(size):
        left = work.x[position] <= cuts
        rows, others = where(left, rows + ONE, rows), where(left, others, others + ONE)
        first = where(left, first + work.first[position], first)
        second += rows * others * work.second[position]
    return where(rows * others > ZERO, where(second > ZERO, first * first / second, ZERO), NOT_ALLOWED)
