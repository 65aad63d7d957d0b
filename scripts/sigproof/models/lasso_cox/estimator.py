"""Cox regression with a Lasso penalty (Tibshirani 1997), chosen by cross-validation inside the fit."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.errors import InputError
from sigproof.models.base import finite_matrix, seed_from
from sigproof.models.lasso_cox.path import LassoPaths, LongLassoPaths
from sigproof.models.risk import RiskModel, importance_table
from sigproof.stats.scaling import standardized

PATH = np.geomspace(1, 0.01, 50)  # shares of the smallest penalty that selects nothing

_PATIENCE = 5  # penalties in a row that may do worse than the best before the search ends
_LONG_FROM, _MOST_FEATURES_IF_LONG = 500, 300  # patients and features
_SEARCH_TOLERANCE, _FINAL_TOLERANCE = 1e-3, 1e-6


class LassoCox(RiskModel):
    """Cox regression with a Lasso penalty. The score is the log hazard ratio against the training means.

    `penalty` is on glmnet's scale. By default it is the one with the best partial likelihood over `folds`
    inner folds, like cv.glmnet's lambda.min.

    Examples
    --------
    >>> LassoCox(random_state=0).fit(X[:150], survival[:150]).predict(X[150:]).shape
    (50,)
    """

    def __init__(self, penalty: float | None = None, folds: int = 5, random_state: Any = None) -> None:
        self.penalty = penalty
        self.folds = folds
        self.random_state = random_state

    def check_settings(self) -> None:
        if self.folds < 2 or not (self.penalty is None or 0 < self.penalty < np.inf):
            raise InputError("folds must be 2 or more, and penalty must be above 0 or left unset.")

    def fit(self, X: Any, y: Any) -> Self:
        """`X` is samples × features, and `y` has `time` and `event` for each sample."""
        self.check_settings()
        values = finite_matrix(self._training_table(X, y))
        time, event = self._outcome(y)
        scores, means, scales = standardized(values, np.float32)
        long = len(time) >= _LONG_FROM and len(scores) <= min(len(time) / 10, _MOST_FEATURES_IF_LONG)
        subsets = [np.arange(len(time)), *self.inner_folds(event)]
        paths = (LongLassoPaths if long else LassoPaths)(time, event, scores, subsets)
        penalties = PATH * paths.largest_penalty
        self.search_ = pd.DataFrame({"penalty": [], "loglik": [], "features": []})
        self.penalty_ = paths.largest_penalty if self.penalty is None else float(self.penalty)
        coefs = np.zeros(len(scores))
        if not self.no_signature_ and paths.largest_penalty > 0:
            if self.penalty is None:
                self._search(paths, penalties)
            else:
                for penalty in penalties[penalties > self.penalty_]:
                    paths.move_to(penalty, _SEARCH_TOLERANCE)
            if self.penalty_ < paths.largest_penalty:
                paths.keep_first()
                if paths.move_to(self.penalty_, _FINAL_TOLERANCE) > _SEARCH_TOLERANCE and self.penalty:
                    raise InputError(
                        f"The Lasso does not converge with a penalty as small as {self.penalty}. "
                        "Raise it, or leave it unset."
                    )
                coefs = paths.coefs[0]

        chosen = np.flatnonzero(coefs)
        self.used_features_ = self.feature_names_in_[chosen].tolist()
        self.coef_per_sd_, self.means_ = coefs[chosen], means[chosen]
        self.coef_ = coefs[chosen] * scales[chosen]
        if not len(chosen) and not self.no_signature_:
            self.no_signature_ = "the penalty leaves no feature"
        self._calibrate(time, event, self._combine(values[:, chosen]), slope=1.0)
        return self

    def inner_folds(self, event: NDArray[np.bool_]) -> list[NDArray[np.intp]]:
        """The training rows of each inner fold. Events and censorings are each dealt out evenly."""
        if self.penalty is not None or self.no_signature_:
            return []
        shuffled = np.random.default_rng(seed_from(self.random_state)).permutation(len(event))
        dealt = shuffled[event[shuffled].argsort(kind="stable")]
        return [
            np.delete(dealt, slice(fold, None, self.folds)) for fold in range(min(self.folds, len(event)))
        ]

    def _search(self, paths: LassoPaths, penalties: Floats) -> None:
        """Go down the penalties while that helps and the fits converge."""
        logliks, counts = [paths.held_out_loglik()], [0]
        for penalty in penalties[1:]:
            if paths.move_to(penalty, _SEARCH_TOLERANCE) > _SEARCH_TOLERANCE:
                break
            logliks.append(paths.held_out_loglik())
            counts.append(int(np.count_nonzero(paths.coefs[0])))
            if len(logliks) - np.nanargmax(logliks) > _PATIENCE:
                break
        self.penalty_ = float(penalties[np.nanargmax(logliks)])
        self.search_ = pd.DataFrame(
            {"penalty": penalties[: len(counts)], "loglik": logliks, "features": counts}
        )

    def _combine(self, values: Floats) -> Floats:
        return np.multiply(values - self.means_, self.coef_, order="C").sum(axis=1)

    def predict(self, X: Any) -> Floats:
        """One risk score for each row of `X`. Higher means an earlier event."""
        return self._combine(finite_matrix(self._scoring_table(X, getattr(self, "used_features_", None))))

    def details(self) -> dict[str, pd.DataFrame]:
        """A feature's importance is the size of its log hazard ratio per standard deviation."""
        features = np.array(self.used_features_, dtype=object)
        return {"importance": importance_table(features, self.coef_per_sd_), "penalty": self.search_}
