"""Random-effects meta-analysis, as R's metafor::rma does by default."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from sigproof.arrays import Floats


class Pooled(NamedTuple):
    value: float
    se: float
    tau2: float  # the variance between cohorts
    i2: float  # its share of all the variance
    q: float  # Cochran's statistic
    q_p: float


def pooled(values: Floats, errors: Floats) -> Pooled:
    """Two or more estimates with their standard errors. The variance between them is by REML."""
    from scipy.optimize import minimize_scalar

    variances = errors**2

    def deviance(tau2: float) -> float:
        weights = 1 / (variances + tau2)
        return (
            weights @ (values - np.average(values, weights=weights)) ** 2
            - np.log(weights).sum()
            + np.log(weights.sum())
        )

    best = minimize_scalar(deviance, bounds=(0, 10 * values.var() + 1e-9), options={"xatol": 1e-10})
    tau2 = best.x if best.fun < deviance(0) else 0.0
    fixed, random, freedom = 1 / variances, 1 / (variances + tau2), len(values) - 1
    q = float(fixed @ (values - np.average(values, weights=fixed)) ** 2)
    typical = float(freedom * fixed.sum() / (fixed.sum() ** 2 - fixed @ fixed))
    return Pooled(
        np.average(values, weights=random),
        random.sum() ** -0.5,
        tau2,
        tau2 / (tau2 + typical),
        q,
        chdtrc(freedom, q),
    )
