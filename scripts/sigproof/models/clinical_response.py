"""Response from clinical covariates alone: the baseline that a signature must add to."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from sigproof.models.covariates import CovariateEncoder, covariate_names
from sigproof.models.response import ResponseClassifier
from sigproof.stats.scaling import standardized


class ClinicalResponse(ResponseClassifier):
    """Logistic regression on the columns of X that `covariates` names. The score is the log-odds.

    A ridge penalty (C = 1, on standardised columns) keeps the fit finite when a level has only responders.
    """

    def __init__(self, covariates: Sequence[Any] = ()) -> None:
        self.covariates = covariates

    def fit(self, X: Any, y: Any) -> Self:
        table, labels = self._training_table(X, y), self._labels(y)
        self.used_features_ = covariate_names(self.covariates)
        self.encoder_ = CovariateEncoder().fit(self._scoring_table(table, self.used_features_))
        z, self.means_, reciprocal_sds = standardized(self.encoder_.transform(table))
        if reciprocal_sds.any():
            model = LogisticRegression(solver="newton-cholesky", tol=1e-8).fit(z.T, labels)
            self.coef_, self.intercept_ = model.coef_[0] * reciprocal_sds, model.intercept_[0]
        else:
            self.coef_, self.intercept_ = np.zeros(len(z)), 0.0
            self.no_signature_ = "no covariate varies"
        return self

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        clinical = self._scoring_table(X, getattr(self, "used_features_", None))
        centred = np.array(self.encoder_.transform(clinical) - self.means_, order="C")
        return self.intercept_ + (centred * self.coef_).sum(axis=1)

    def details(self) -> dict[str, pd.DataFrame]:
        return {"coefficients": pd.DataFrame({"term": self.encoder_.names_, "coef": self.coef_})}
