"""Cox and logistic regression on a few columns, for many outcomes at once.

Outcomes are runs × patients, designs are runs × patients × columns, and `strata` numbers the patients from 0.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from sigproof.arrays import Floats, Integers

_MOST_STEPS, _TOLERANCE, _LARGEST_STEP = 50, 1e-8, 2.0

# From each patient's linear predictor: the gradient of the log-likelihood, and its information.
Derivatives = Callable[[Floats], tuple[Floats, Floats]]


def _newton(design: Floats, derivatives: Derivatives, penalty: Floats) -> tuple[Floats, Floats]:
    """Runs × columns coefficients, and their information. A run stops moving once it has converged."""
    coefs, moving = np.zeros((len(design), design.shape[2], 1)), np.ones(len(design), bool)
    for _ in range(_MOST_STEPS):
        gradient, information = derivatives((design @ coefs)[..., 0])
        information += np.diag(penalty)
        step = np.linalg.solve(information, gradient - penalty[:, None] * coefs)
        size = np.abs(step).max(axis=(1, 2), initial=0)
        coefs[moving] += (step / np.maximum(size / _LARGEST_STEP, 1)[:, None, None])[moving]
        if not (moving := moving & (size > _TOLERANCE)).any():
            break
    return coefs[..., 0], information


def _standardised(design: Floats) -> tuple[Floats, Floats]:
    """Also 1/sd, which is 0 for a constant column."""
    mean, sd = design.mean(axis=1, keepdims=True), design.std(axis=1, keepdims=True)
    scale = np.divide(1, sd, out=np.zeros_like(sd), where=sd > 1e-12 * np.abs(mean))
    return (design - mean) * scale, scale[:, 0]


def _logistic(response: NDArray, design: Floats, penalty: Floats) -> tuple[Floats, Floats]:
    def derivatives(predictor: Floats) -> tuple[Floats, Floats]:
        chance = expit(predictor)
        return design.mT @ (response - chance)[..., None], (
            design.mT * (chance * (1 - chance))[:, None]
        ) @ design

    return _newton(design, derivatives, penalty)


def ridge_logistic(design: Floats, labels: Floats, penalty: Floats) -> tuple[Floats, Floats]:
    """One run's coefficients and their information, for the columns as they are, each with its own `penalty`."""
    coefs, information = _logistic(labels[None], design[None], penalty)
    return coefs[0], information[0]


def logistic_ridge(
    response: NDArray, design: Floats, strata: Integers, penalty: float = 1
) -> tuple[Floats, Floats]:
    """Log odds ratios and their standard errors. The penalty is on standardised columns, and spares the intercepts."""
    z, scale = _standardised(design)
    intercepts = np.eye(strata.max() + 1)[strata]
    z = np.concatenate([z, np.broadcast_to(intercepts, (len(z), *intercepts.shape))], axis=2)
    columns = design.shape[2]
    coefs, information = _logistic(response, z, np.repeat([penalty, 1e-8], [columns, intercepts.shape[1]]))
    errors = np.sqrt(np.linalg.inv(information).diagonal(axis1=1, axis2=2))
    return coefs[:, :columns] * scale, errors[:, :columns] * scale


def cox_ridge(time: Floats, event: NDArray, design: Floats, strata: Integers, penalty: float = 1) -> Floats:
    """Log hazard ratios, with Efron's rule for ties. The penalty is on standardised columns."""
    z, scale = _standardised(design)
    order = np.lexsort((event, -time, np.broadcast_to(strata, time.shape)))
    runs, places = np.arange(len(z))[:, None], np.arange(len(strata))
    z, time, event, layer = z[runs, order], time[runs, order], event[runs, order], np.sort(strata)
    first, after = layer.searchsorted(layer), layer.searchsorted(layer, "right")
    new = np.ones(time.shape, bool)
    new[:, 1:] = (time[:, 1:] != time[:, :-1]) | (layer[1:] != layer[:-1])
    first_tied = np.maximum.accumulate(np.where(new, places, 0), axis=1)
    after_tied = np.minimum.accumulate(
        np.where(np.roll(new, -1, 1), places + 1, len(places))[:, ::-1], axis=1
    )[:, ::-1]

    def running(values: NDArray) -> NDArray:
        return np.concatenate([np.zeros_like(values[:, :1]), values.cumsum(axis=1)], axis=1)

    # Tied events come last among their time's patients, and each takes its share of them out of the risk set.
    events = running(event.astype(np.intp))
    tied = events[runs, after_tied] - events[runs, first_tied]
    first_event = after_tied - tied
    gone = event * (places - first_event) / np.maximum(tied, 1)

    def over_risk_sets(values: Floats) -> Floats:
        """For runs × patients × columns."""
        sums = running(values)
        whole = sums[runs, after_tied]
        return whole - sums[:, first] - gone[..., None] * (whole - sums[runs, first_event])

    def derivatives(predictor: Floats) -> tuple[Floats, Floats]:
        risk = np.exp(predictor.clip(-15, 15))
        steps = event / over_risk_sets(risk[..., None])[..., 0]
        means = over_risk_sets(risk[..., None] * z) * steps[..., None]
        hazard, spared = running(steps), running(steps * gone)
        own = event * (spared[runs, after_tied] - spared[runs, first_event])
        expected = risk * (hazard[:, after] - hazard[runs, first_tied] - own)
        return z.mT @ (event - expected)[..., None], (z.mT * expected[:, None]) @ z - means.mT @ means

    return _newton(z, derivatives, np.full(z.shape[2], float(penalty)))[0] * scale
