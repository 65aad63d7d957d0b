"""The clinical model of Sun 2019: least squares of GuanRank on covariates such as age and stage."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from sigproof.arrays import Floats
from sigproof.models.covariates import CovariateEncoder, covariate_names
from sigproof.models.risk import RiskModel
from sigproof.stats.scaling import standardized


class ClinicalModel(RiskModel):
    """Uses the columns of X that `covariates` names, and no others. They may have missing values."""

    def __init__(self, covariates: Sequence[Any] = ()) -> None:
        self.covariates = covariates

    def fit(self, X: Any, y: Any) -> Self:
        table = self._training_table(X, y)
        time, event = self._outcome(y)
        self.used_features_ = covariate_names(self.covariates)
        clinical = self._scoring_table(table, self.used_features_)
        self.encoder_ = CovariateEncoder().fit(clinical)
        values, target = self.encoder_.transform(clinical), self._target(time, event)
        scores, means, scales = standardized(values)
        self.coef_ = np.linalg.lstsq(scores.T, target - target.mean(), rcond=1e-10)[0] * scales
        self.intercept_ = float(target.mean() - means @ self.coef_)
        if not scales.any():
            self.no_signature_ = "no covariate varies"
        self._calibrate(time, event, self._combine(values))
        return self

    def _combine(self, values: Floats) -> Floats:
        # A matrix product may round equal rows differently, which would break ties between equal patients.
        return self.intercept_ + np.multiply(values, self.coef_, order="C").sum(axis=1)

    def predict(self, X: Any) -> Floats:
        clinical = self._scoring_table(X, getattr(self, "used_features_", None))
        return self._combine(self.encoder_.transform(clinical))

    def details(self) -> dict[str, pd.DataFrame]:
        return {"coefficients": pd.DataFrame({"term": self.encoder_.names_, "coef": self.coef_})}
