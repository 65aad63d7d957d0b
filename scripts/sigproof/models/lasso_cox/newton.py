"""Lasso-Cox steps for many patients and few features: coordinate descent on the whole information matrix.

A sweep then costs nothing per patient, which matters when clinical columns nearly repeat each other.
"""

import math

import numpy as np

from sigproof.arrays import Floats, Integers
from sigproof.kernels.compiled import kernel

_MAX_SWEEPS = 2000


def information(x: Floats, predictor: Floats, order: Integers, groups: Integers) -> Floats:
    """Breslow's, for x of features × patients and one stratum. It only steers, so Efron's is not needed."""
    _, start, first_event, stop = groups.T
    rows, events = order[: stop.max(initial=0)], stop - first_event
    x, risk = x.take(rows, axis=1), np.exp(predictor[rows] - predictor[order].max())
    at_risk = np.add.reduceat(risk, start).cumsum()
    means = np.add.reduceat(x * risk, start, axis=1).cumsum(axis=1) * (np.sqrt(events) / at_risk)
    x *= np.sqrt(risk * np.repeat((events / at_risk)[::-1].cumsum()[::-1], stop - start))
    return x @ x.T - means @ means.T


@kernel
def newton_step(curvature: Floats, gradient: Floats, penalty: float, enough: float, beta: Floats) -> float:
    """Move `beta` to the optimum of the quadratic model. Returns the largest gradient that it removed."""
    first = 0.0
    for _ in range(_MAX_SWEEPS):
        largest = 0.0
        for j in range(len(beta)):
            own = max(curvature[j, j], 1e-12)
            pull = gradient[j] + own * beta[j]
            updated = math.copysign(max(abs(pull) - penalty, 0.0), pull) / own
            change, beta[j] = updated - beta[j], updated
            for k in range(len(beta) if change else 0):
                gradient[k] -= change * curvature[j, k]
            largest = max(largest, abs(change) * own)
        first = max(first, largest)
        if largest <= max(enough / 10, first / 1000):
            break
    return first
