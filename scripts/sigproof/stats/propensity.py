"""The chance of getting the treatment."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

_BOUND = 0.05  # keeps any one patient's weight under 20


def propensity(
    arm: ArrayLike, strata: ArrayLike, covariates: NDArray[np.float64] | None = None
) -> NDArray[np.float64]:
    """The treated share of each patient's stratum or, with covariates, a ridge logistic fit on both."""
    treated, stratum = np.asarray(arm, float), pd.factorize(np.asarray(strata))[0]
    if covariates is None or not covariates.size:
        return (np.bincount(stratum, treated) / np.bincount(stratum))[stratum].clip(_BOUND, 1 - _BOUND)
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import scale

    design = scale(np.column_stack([covariates, np.eye(stratum.max() + 1)[stratum]]))
    fit = LogisticRegression(solver="newton-cholesky").fit(design, treated)
    return fit.predict_proba(design)[:, 1].clip(_BOUND, 1 - _BOUND)
