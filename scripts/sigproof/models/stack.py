"""The stacked model of Sun 2019: the mean of the expression model and the clinical model."""

from collections.abc import Sequence
from typing import Any, Self

import pandas as pd

from sigproof.arrays import Floats
from sigproof.models.clinical import ClinicalModel
from sigproof.models.gaussian_process import GuanRankGP
from sigproof.models.risk import RiskModel


class StackedModel(RiskModel):
    """Half `ClinicalModel` on the `covariates`, and half `GuanRankGP` on the other columns of X.

    Examples
    --------
    >>> both = X.join(samples["age"])
    >>> StackedModel(["age"]).fit(both, survival).predict(both).shape
    (200,)
    """

    scores_left_out = True

    def __init__(self, covariates: Sequence[Any] = (), kernel: str = "rbf") -> None:
        self.covariates = covariates
        self.kernel = kernel

    def fit(self, X: Any, y: Any) -> Self:
        """`X` is samples × (features and covariates), and `y` has `time` and `event` for each sample."""
        table = self._training_table(X, y)
        time, event = self._outcome(y)
        self.clinical_ = ClinicalModel(self.covariates).fit(table, y)
        self.expression_ = GuanRankGP(self.kernel).fit(table.drop(columns=self.clinical_.used_features_), y)
        if self.clinical_.no_signature_:
            self.no_signature_ = self.expression_.no_signature_
        self.training_scores_ = (self.expression_.training_scores_ + self.clinical_.predict(table)) / 2
        self._calibrate(time, event, self.training_scores_)
        return self

    def predict(self, X: Any) -> Floats:
        """One risk score for each row of `X`. Higher means an earlier event."""
        table = self._scoring_table(X)
        return (self.expression_.predict(table) + self.clinical_.predict(table)) / 2

    def details(self) -> dict[str, pd.DataFrame]:
        """The tables of both halves."""
        return self.expression_.details() | self.clinical_.details()
