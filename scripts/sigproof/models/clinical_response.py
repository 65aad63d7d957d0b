"""Response from clinical covariates alone: the baseline that a signature must add to."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.models.base import strata_of
from sigproof.models.covariates import CovariateEncoder, covariate_names
from sigproof.models.forecast import OddsForecast
from sigproof.models.reruns import Rerunner, linear_scores
from sigproof.models.response import ResponseClassifier


class ClinicalResponse(ResponseClassifier):
    """Logistic regression on the columns of X that `covariates` names. The score is the log-odds.

    A ridge penalty (C = 1, on standardised columns) keeps the fit finite when a level has only responders.

    Examples
    --------
    >>> ClinicalResponse(["age"]).fit(samples, response).decision_function(samples).shape
    (200,)
    """

    scores_left_out = takes_strata = True  # a few coefficients hardly flatter their own patients
    form = None

    def __init__(self, covariates: Sequence[Any] = ()) -> None:
        self.covariates = covariates

    def fit(self, X: Any, y: Any) -> Self:
        """`X` is a DataFrame of samples × covariates, and `y` has one of two classes for each sample."""
        table, labels = (
            self._training_table(X, y),
            self._labels(y["response"] if isinstance(y, pd.DataFrame) else y),
        )
        self.used_features_ = covariate_names(self.covariates)
        self.encoder_ = CovariateEncoder().fit(self._scoring_table(table, self.used_features_))
        values = self.encoder_.transform(table)
        forecast = OddsForecast().fit({"response": labels}, values, strata_of(y)[0])
        self.means_, self.coef_, self.intercept_ = forecast.centre, forecast.coefs, forecast.intercept
        if not np.ptp(values, axis=0).any():
            self.no_signature_ = "no covariate varies"
        return self

    def rerunner(self, X: pd.DataFrame, y: Any, X_new: pd.DataFrame, shared: dict[Any, Any]) -> Rerunner:
        strata = strata_of(y)[0]
        return lambda runs: linear_scores(
            runs, OddsForecast.coefficients(runs.columns, runs.covariates, strata)
        )

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """The log-odds of a response, for each row of `X`."""
        clinical = self._scoring_table(X, getattr(self, "used_features_", None))
        centred = np.array(self.encoder_.transform(clinical) - self.means_, order="C")
        return self.intercept_ + (centred * self.coef_).sum(axis=1)

    def details(self) -> dict[str, pd.DataFrame]:
        """`coefficients` has a row for each term."""
        return {"coefficients": pd.DataFrame({"term": self.encoder_.names_, "coef": self.coef_})}
