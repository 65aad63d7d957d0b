"""Forests for a 0/1 label and for a number."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin

from sigproof.arrays import Floats
from sigproof.errors import InputError, some, suggest, whole_number
from sigproof.models.base import seed_from
from sigproof.models.forest.encoding import find_levels, forest_data
from sigproof.models.forest.ensemble import grow_forest
from sigproof.models.forest.estimator import Forest, importance_table
from sigproof.models.forest.layout import ENTROPY, GINI, LEAF, VARIANCE, Rules

CRITERIA = {"entropy": ENTROPY, "gini": GINI}


def _features_per_split(setting: Any, features: int) -> int:
    if setting == "sqrt":
        return int(np.sqrt(features))
    if isinstance(setting, float) and 0 < setting <= 1:
        return max(1, int(setting * features))
    return whole_number("max_features, unless it is 'sqrt' or a fraction,", setting)


class ClassificationForest(ClassifierMixin, Forest):
    """Fully grown trees on bootstrap samples, in each of which the two classes weigh the same.

    Distributed as scikit-learn's `RandomForestClassifier(class_weight="balanced_subsample")`.
    """

    def __init__(
        self,
        n_estimators: int = 500,
        criterion: str = "entropy",
        max_features: str | int | float = "sqrt",
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.criterion = criterion
        self.max_features = max_features
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: ArrayLike) -> Self:
        table, labels = self._training_table(X, y), np.asarray(y)
        if labels.ndim != 1 or not len(labels) or not np.isin(labels, (0, 1)).all():
            raise InputError(f"y needs a 0 or a 1 for each sample; found {some(pd.unique(labels.ravel()))}.")
        if self.criterion not in CRITERIA:
            raise InputError(f"Unknown criterion {self.criterion!r}. {suggest(self.criterion, CRITERIA)}")
        self.classes_, self.levels_ = np.array([0, 1]), find_levels(table)
        data = forest_data(table, self.levels_, labels, np.ones(len(labels)), np.arange(len(labels)))
        rules = Rules(CRITERIA[self.criterion], _features_per_split(self.max_features, table.shape[1]))
        count = whole_number("n_estimators", self.n_estimators)
        trees = grow_forest(data, rules, count, seed_from(self.random_state), self.n_jobs)
        self._keep(trees, table.columns, data.values)
        return self

    def decision_function(self, X: Any) -> Floats:
        """The probability of class 1: the share of trees that vote for it."""
        return self._scores(X)

    def predict(self, X: Any) -> NDArray[np.int64]:
        return (self._scores(X) > 0.5).astype(np.int64)


class RegressionForest(RegressorMixin, Forest):
    """Trees on bootstrap samples that split to lower the weighted variance (Breiman 2001).

    `nsplit` random cuts are tried per feature, or all if it is 0. `training_scores_` are out of bag.
    """

    def __init__(
        self,
        n_estimators: int = 500,
        max_features: str | int | float = "sqrt",
        min_samples_leaf: int = 5,
        nsplit: int = 0,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.nsplit = nsplit
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """A sample of weight 0 is never drawn, and still gets an out-of-bag score."""
        table, target = self._training_table(X, y), np.asarray(y, np.float64)
        weight = np.ones(len(target)) if sample_weight is None else np.asarray(sample_weight, np.float64)
        if target.ndim != 1 or not np.isfinite(target).all():
            raise InputError("y needs one finite number for each sample.")
        if (
            weight.shape != target.shape
            or not (np.isfinite(weight) & (weight >= 0)).all()
            or not weight.any()
        ):
            raise InputError("sample_weight needs a number of 0 or more for each sample, and some above 0.")
        self.levels_, drawable = find_levels(table), np.flatnonzero(weight)
        scale = (
            target[drawable].std() or 1.0
        )  # gains are summed in float32, which extreme units would overflow
        data = forest_data(table, self.levels_, target / scale, weight / weight.max(), drawable)
        leaf = whole_number("min_samples_leaf", self.min_samples_leaf)
        mtry = _features_per_split(self.max_features, table.shape[1])
        rules = Rules(VARIANCE, mtry, whole_number("nsplit", self.nsplit, 0), 2 * leaf, leaf)
        count = whole_number("n_estimators", self.n_estimators)
        trees = grow_forest(data, rules, count, seed_from(self.random_state), self.n_jobs)
        trees.nodes["value"][trees.nodes["feature"] == LEAF] *= scale
        self._keep(trees, table.columns, data.values)
        return self

    def predict(self, X: Any) -> Floats:
        return self._scores(X)

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's share of the fall in the weighted sum of squares."""
        return self._shares(self.nodes_["value"]).to_numpy()

    def details(self) -> dict[str, pd.DataFrame]:
        return {"importance": importance_table(self._shares(self.nodes_["value"]))}
