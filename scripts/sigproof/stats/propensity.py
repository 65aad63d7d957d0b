"""The chance of getting the treatment."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sigproof.arrays import Floats
from sigproof.stats.scaling import standardized

_BOUND = 0.05  # keeps any one patient's weight under 20
_MOST_STEPS, _LARGEST_STEP, _TOLERANCE = 100, 2.0, 1e-6


def logistic(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def ridge_logistic(design: Floats, labels: Floats, penalty: Floats) -> tuple[Floats, Floats]:
    """The coefficients and their information, under a normal prior with each column's `penalty` as precision."""
    coefs, prior = np.zeros(len(penalty)), np.diag(penalty)
    for _ in range(_MOST_STEPS):
        chance = logistic(design @ coefs)
        information = (design.T * (chance * (1 - chance))) @ design + prior
        step = np.linalg.solve(information, (labels - chance) @ design - penalty * coefs)
        distance = np.abs(step).max()
        coefs += step / max(1, distance / _LARGEST_STEP)
        if distance < _TOLERANCE:
            break
    return coefs, information


def propensity(arm: ArrayLike, strata: ArrayLike, covariates: Floats | None = None) -> Floats:
    """The treated share of each patient's stratum or, with covariates, a ridge logistic fit on both."""
    treated, stratum = np.asarray(arm, float), pd.factorize(np.asarray(strata))[0]
    if covariates is None or not covariates.size:
        return (np.bincount(stratum, treated) / np.bincount(stratum))[stratum].clip(_BOUND, 1 - _BOUND)
    scaled = standardized(np.column_stack([covariates, stratum[:, None] == np.arange(stratum.max() + 1)]))[0]
    design = np.column_stack([np.ones(len(treated)), scaled.T])
    coefs, _ = ridge_logistic(design, treated, np.append(1e-6, np.ones(len(scaled))))
    return logistic(design @ coefs).clip(_BOUND, 1 - _BOUND)
