"""Survival from clinical covariates alone: the baseline that a signature must add to."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats, Integers
from sigproof.errors import check_choice
from sigproof.models.base import strata_of
from sigproof.models.covariates import CovariateEncoder, covariate_names
from sigproof.models.forecast import time_steps
from sigproof.models.reruns import Rerunner, linear_scores
from sigproof.models.risk import RiskModel
from sigproof.stats.curves import StepFunction
from sigproof.stats.ridge import cox_ridge
from sigproof.stats.scaling import standardized


class ClinicalModel(RiskModel):
    """Survival from the columns of X that `covariates` names, and no others. They may have missing values.

    `regression` is "guanrank", for the least squares of Sun 2019, or "cox", with a weak ridge penalty.

    Examples
    --------
    >>> model = ClinicalModel(["age", "arm"], regression="cox").fit(samples, survival)
    >>> model.predict(samples).shape
    (200,)
    """

    scores_left_out = takes_strata = True  # a few coefficients hardly flatter their own patients
    form = None

    def __init__(self, covariates: Sequence[Any] = (), regression: str = "guanrank") -> None:
        self.covariates = covariates
        self.regression = regression

    def check_settings(self) -> None:
        check_choice("regression", self.regression, ("guanrank", "cox"))

    def _slopes(self, time: Floats, event: NDArray, values: Floats, strata: Integers) -> Floats:
        """For runs × patients (× covariates)."""
        if self.regression == "cox":
            return cox_ridge(time, event, values, strata)
        slopes = []
        for *outcome, own in zip(time, event, values, strict=True):
            target, (scores, _, scales) = self._target(*outcome), standardized(own)
            slopes.append(np.linalg.lstsq(scores.T, target - target.mean(), rcond=1e-10)[0] * scales)
        return np.array(slopes)

    def rerunner(self, X: pd.DataFrame, y: Any, X_new: pd.DataFrame, shared: dict[Any, Any]) -> Rerunner:
        strata = strata_of(y)[0]
        return lambda runs: linear_scores(
            runs, self._slopes(runs.columns["time"], runs.columns["event"], runs.covariates, strata)
        )

    def fit(self, X: Any, y: Any) -> Self:
        """`X` is a DataFrame of samples × covariates. `y` has `time`, `event` and optionally `stratum`."""
        self.check_settings()
        table = self._training_table(X, y)
        time, event = self._outcome(y)
        self.used_features_ = covariate_names(self.covariates)
        clinical = self._scoring_table(table, self.used_features_)
        self.encoder_ = CovariateEncoder().fit(clinical)
        values = self.encoder_.transform(clinical)
        self.coef_ = self._slopes(time[None], event[None], values[None], strata_of(y)[0])[0]
        level = 0 if self.regression == "cox" else self._target(time, event).mean()
        self.intercept_ = float(level - values.mean(axis=0) @ self.coef_)
        if not np.ptp(values, axis=0).any():
            self.no_signature_ = "no covariate varies"
        self._calibrate(time, event, self._combine(values))
        grid = time_steps(time, event)
        self.baseline_hazard_ = StepFunction(self.baseline_times_, self.baseline_hazard_, 0.0).at(grid)
        self.baseline_times_ = grid
        return self

    def _combine(self, values: Floats) -> Floats:
        # A matrix product may round equal rows differently, which would break ties between equal patients.
        return self.intercept_ + np.multiply(values, self.coef_, order="C").sum(axis=1)

    def predict(self, X: Any) -> Floats:
        """One risk score for each row of `X`. Higher means an earlier event."""
        clinical = self._scoring_table(X, getattr(self, "used_features_", None))
        return self._combine(self.encoder_.transform(clinical))

    def details(self) -> dict[str, pd.DataFrame]:
        """`coefficients` has a row for each term."""
        return {"coefficients": pd.DataFrame({"term": self.encoder_.names_, "coef": self.coef_})}
