"""What the response classifiers share: two-class labels, choosing genes inside the fit, and calling."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.errors import InputError, check_choice, some, whole_number
from sigproof.models.base import Estimator, finite_matrix
from sigproof.runtime.startup import postponing
from sigproof.stats.class_summary import summarise_classes, top_by_t
from sigproof.stats.markers import column_aucs, core_markers

with postponing("scipy.stats"):
    from sklearn.base import ClassifierMixin


class ResponseClassifier(ClassifierMixin, Estimator):
    """A two-class model. The class that sorts last (1, or True) counts as responding."""

    threshold_ = 0.0

    def _labels(self, y: Any) -> NDArray[np.bool_]:
        given = np.asarray(y)
        if given.ndim != 1 or pd.isna(given).any():
            raise InputError("y must give one response for every patient. Remove the patients who have none.")
        self.classes_ = np.unique(given)
        if len(self.classes_) != 2:
            raise InputError(f"y must have two classes, such as 0 and 1; found {some(self.classes_)}.")
        return given == self.classes_[1]

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        raise NotImplementedError

    def predict(self, X: Any) -> NDArray:
        """One of `classes_` for each row of `X`."""
        responds = self.decision_function(X) > self.threshold_
        return self.classes_[responds.astype(int)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class SelectingClassifier(ResponseClassifier):
    """Chooses genes from the training patients, then leaves `_learn` and `_score` to a subclass."""

    selection: str | None
    n_genes: int
    min_markers = 0

    def check_settings(self) -> None:
        check_choice("selection", self.selection, ("core", "t", None))
        whole_number("n_genes", self.n_genes, 1)
        whole_number("min_markers", self.min_markers, 0)

    def _learn(self, values: NDArray, labels: NDArray) -> NDArray:
        """Fit on samples × chosen genes, and return the training patients' leave-one-out scores."""
        raise NotImplementedError

    def _learn_nothing(self, samples: int) -> NDArray:
        return np.zeros(samples)

    def _score(self, values: NDArray) -> NDArray:
        raise NotImplementedError

    def _select(self, values: NDArray, labels: NDArray) -> NDArray[np.intp]:
        if self.selection is None:
            return np.arange(values.shape[1])
        if self.selection == "core":
            return core_markers(values, labels, self.n_genes, self.feature_names_in_, self.min_markers)
        summary = summarise_classes(values, labels)
        genes = np.flatnonzero(top_by_t(summary, self.n_genes))
        names = self.feature_names_in_[genes].astype(str)
        return genes[np.lexsort((names, -np.abs(summary.t[genes])))[: self.n_genes]]

    def fit(self, X: Any, y: Any) -> Self:
        """`X` is samples × features, and `y` has one of two classes for each sample."""
        self.check_settings()
        for fitted in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, fitted)  # a fit that finds nothing must not keep an earlier fit's results
        values, labels = finite_matrix(self._training_table(X, y)), self._labels(y)
        if not values.shape[1]:
            raise InputError("X has no features.")
        genes = np.empty(0, np.intp)
        if min(labels.sum(), (~labels).sum()) < 2:
            self.no_signature_ = "one class has a single patient"
        else:
            genes = self._select(values, labels)
            if not np.ptp(values[:, genes], axis=0).any():
                genes, self.no_signature_ = genes[:0], "no gene qualifies as a marker"
        self.used_features_ = self.feature_names_in_[genes]
        if self.no_signature_:
            self.marker_auc_, self.training_scores_ = np.empty(0), self._learn_nothing(len(labels))
        else:
            markers = np.array(values[:, genes], order="C")
            self.marker_auc_ = column_aucs(markers, labels)
            self.training_scores_ = self._learn(markers, labels)
        return self

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """One score for each row of `X`. Higher means more likely to respond."""
        table = self._scoring_table(X, getattr(self, "used_features_", None))
        if self.no_signature_:
            return np.zeros(len(table))
        return self._score(np.array(finite_matrix(table), order="C"))

    def details(self) -> dict[str, pd.DataFrame]:
        """The markers. `auc` is above 0.5 for a gene that is higher in responders."""
        strength = np.maximum(self.marker_auc_, 1 - self.marker_auc_)
        table = pd.DataFrame(
            {"feature": self.used_features_, "importance": strength, "auc": self.marker_auc_}
        )
        return {"importance": table}
