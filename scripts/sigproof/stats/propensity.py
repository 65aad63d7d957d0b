"""The chance of getting the treatment."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from sigproof.arrays import Floats
from sigproof.stats.ridge import ridge_logistic
from sigproof.stats.scaling import standardized

_BOUND = 0.05  # keeps any one patient's weight under 20


def propensity(arm: ArrayLike, strata: ArrayLike, covariates: Floats | None = None) -> Floats:
    """The treated share of each patient's stratum or, with covariates, a ridge logistic fit on both."""
    treated, stratum = np.asarray(arm, float), pd.factorize(np.asarray(strata))[0]
    if covariates is None or not covariates.size:
        return (np.bincount(stratum, treated) / np.bincount(stratum))[stratum].clip(_BOUND, 1 - _BOUND)
    scaled = standardized(np.column_stack([covariates, stratum[:, None] == np.arange(stratum.max() + 1)]))[0]
    design = np.column_stack([np.ones(len(treated)), scaled.T])
    coefs, _ = ridge_logistic(design, treated, np.append(1e-6, np.ones(len(scaled))))
    return expit(design @ coefs).clip(_BOUND, 1 - _BOUND)
