"""The cluster model of Mosquera Orgueira 2020: screen probes by their two clusters, then cluster on the best."""

from typing import Any, Self

import numpy as np
import pandas as pd

from sigproof.arrays import Floats
from sigproof.errors import InputError
from sigproof.models.base import finite_matrix
from sigproof.models.mixture.joint import JointMixture, joint_mixture
from sigproof.models.risk import RiskModel
from sigproof.stats.curves import nelson_aalen
from sigproof.stats.mixture import mixture_screen


class MixtureModel(RiskModel):
    """Two Gaussian clusters. The score is the probability of belonging to the one with the worse training survival.

    A probe passes if the Bonferroni-adjusted Cox p-value of its own two clusters is below `alpha`. At most
    `max_features` of them, the most significant, are clustered together.

    Examples
    --------
    >>> MixtureModel().fit(X[:150], survival[:150]).predict(X[150:]).shape
    (50,)
    """

    def __init__(self, alpha: float = 0.05, max_features: int = 20, n_jobs: int | None = None) -> None:
        self.alpha = alpha
        self.max_features = max_features
        self.n_jobs = n_jobs

    def check_settings(self) -> None:
        if not 0 < self.alpha <= 1 or self.max_features < 1:
            raise InputError("alpha must lie above 0 and at most 1, and max_features must be 1 or more.")

    def fit(self, X: Any, y: Any) -> Self:
        """`X` is samples × features, and `y` has `time` and `event` for each sample."""
        self.check_settings()
        values = finite_matrix(self._training_table(X, y))
        time, event = self._outcome(y)
        screen = mixture_screen(time, event, values, self.n_jobs)
        screen["bonferroni_p"] = screen["p"] * len(screen)
        passed = screen[screen["bonferroni_p"] < self.alpha].nsmallest(self.max_features, "p")
        chosen = passed.index.to_numpy()
        self.used_features_ = self.feature_names_in_[chosen].tolist()
        self.probes_ = passed[["coef", "p", "bonferroni_p"]].reset_index(drop=True)
        self.probes_.insert(0, "feature", self.used_features_)

        self.mixture_: JointMixture | None = joint_mixture(values[:, chosen]) if len(chosen) else None
        self.high_risk_cluster_ = 0
        if self.mixture_ is None:
            reason = "the probes give no two clusters" if len(chosen) else "no probe passes the screen"
            self.no_signature_, self.used_features_ = self.no_signature_ or reason, []
        else:
            excess_events = event - nelson_aalen(time, event).at(time)
            self.high_risk_cluster_ = (
                int((excess_events @ self.mixture_.posterior(values[:, chosen])).argmax()) + 1
            )
        self._calibrate(time, event, self._high_risk(values[:, chosen]))
        return self

    def _high_risk(self, values: Floats) -> Floats:
        if self.mixture_ is None:
            return np.full(len(values), 0.5)
        return self.mixture_.posterior(values)[:, self.high_risk_cluster_ - 1]

    def predict(self, X: Any) -> Floats:
        """One risk score for each row of `X`. Higher means an earlier event."""
        return self._high_risk(finite_matrix(self._scoring_table(X, getattr(self, "used_features_", None))))

    def details(self) -> dict[str, pd.DataFrame]:
        """A probe's importance is −log10 of its p-value in the screen."""
        importance = -np.log10(self.probes_["p"].clip(lower=np.finfo(float).tiny))
        return {"importance": self.probes_[["feature"]].assign(importance=importance), "probes": self.probes_}
