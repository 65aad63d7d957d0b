"""Gaussian process regression of survival on all features (Sun 2019)."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.models.base import finite_matrix
from sigproof.models.gaussian_process.solver import GaussianProcess
from sigproof.models.risk import RiskModel, importance_table


class GuanRankGP(RiskModel):
    """Gaussian process regression of the GuanRank of the survival outcome (Sun 2019). Higher means more risk.

    `kernel` is "rbf" or "linear". Its width and the noise are chosen by marginal likelihood in each fit.

    Examples
    --------
    >>> GuanRankGP().fit(X[:150], survival[:150]).predict_survival(X[150:], [12, 24]).shape
    (50, 2)
    """

    scores_left_out = True

    def __init__(self, kernel: str = "rbf") -> None:
        self.kernel = kernel

    def fit(self, X: Any, y: Any) -> Self:
        """`X` is samples × features, and `y` has `time` and `event` for each sample."""
        values = finite_matrix(self._training_table(X, y))
        time, event = self._outcome(y)
        self.process_ = GaussianProcess(self.kernel).fit(values, self._target(time, event))
        if self.process_.constant_ and not self.no_signature_:
            varies = self.process_.scales_.any()
            self.no_signature_ = "every training patient has an event" if varies else "no feature varies"
        self.training_scores_ = self.process_.leave_one_out_
        self._calibrate(time, event, self.training_scores_)
        return self

    def predict(self, X: Any) -> Floats:
        """One risk score for each row of `X`. Higher means an earlier event."""
        values = finite_matrix(self._scoring_table(X))
        return self.process_.predict(values)

    def details(self) -> dict[str, pd.DataFrame]:
        """A feature's importance is the size of the score's mean slope along it, per standard deviation."""
        process = self.process_
        return {
            "importance": importance_table(self.feature_names_in_, process.slopes_),
            "kernel": pd.DataFrame({"width": [process.width_], "noise": [process.noise_]}),
        }


class StatusGP(GuanRankGP):
    """`GuanRankGP` on the 0/1 event status, which ignores time: Sun's "GPR only" comparator.

    Examples
    --------
    >>> StatusGP().fit(X[:150], survival[:150]).predict(X[150:]).shape
    (50,)
    """

    def _target(self, time: Floats, event: NDArray[np.bool_]) -> Floats:
        return np.zeros(len(time)) if self.no_signature_ else event.astype(np.float64)
