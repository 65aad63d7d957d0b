"""What `Profile` and `Panel` share: one estimator for survival and response, with calibrated probabilities."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import ClassifierTags
from sklearn.utils.metaestimators import available_if

from sigproof.arrays import Floats, Integers
from sigproof.data.outcomes import survival_outcome
from sigproof.errors import InputError, some, suggest
from sigproof.models.base import Estimator, Form, strata_of
from sigproof.stats.concordance import c_index
from sigproof.stats.score_calibration import HazardCalibration, OddsCalibration
from sigproof.stats.working_response import working_response


def _is_survival(y: Any) -> bool:
    if isinstance(y, pd.DataFrame):
        if {"time", "event", "response"} <= set(y.columns):
            raise InputError(
                "y has both survival and a response. Pass only the columns of the one to predict."
            )
        return "response" not in y
    return isinstance(y, np.ndarray) and y.dtype.names is not None


def _responses(y: Any) -> NDArray[Any]:
    given = np.asarray(y["response"] if isinstance(y, pd.DataFrame) else y)
    if given.ndim != 1 or pd.isna(given).any():
        raise InputError("y must give one response for every patient. Remove the patients who have none.")
    return given


class OneArmModel(Estimator):
    """`y` decides the endpoint. Of two classes, the one that sorts last (1, or True) counts as responding."""

    scores_left_out = takes_strata = True
    form: Form | None = "levels"
    endpoint_ = ""
    calibration_: Any

    def _learn(
        self, table: pd.DataFrame, strata: Integers, response: Floats, shared: dict[Any, Any]
    ) -> Floats:
        """Fit to a `working_response` of one run, and return the honest training scores."""
        raise NotImplementedError

    def decision_function(self, X: Any) -> Floats:
        """The raw score. Higher means an earlier event, or a likelier response."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, shared: dict[Any, Any] | None = None) -> Self:
        """`X` is samples × features. `y` has `time` and `event`, or one of two classes, for each sample.

        Models that are given the same X and the same `shared` do their common work once.
        """
        self.check_settings()
        for fitted in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, fitted)
        table = self._training_table(X, y)
        if not table.size:
            raise InputError("X has no patients or no features.")
        strata, self.strata_ = strata_of(y if isinstance(y, pd.DataFrame) else table[[]])
        outcome: dict[str, NDArray[Any]]
        if _is_survival(y):
            self.endpoint_, (time, event) = "survival", survival_outcome(y)
            outcome, lack = (
                {"time": time, "event": event},
                "no training patient is known to outlive another's event",
            )
        else:
            self.endpoint_, self.classes_ = "response", np.unique(given := _responses(y))
            if len(self.classes_) != 2:
                raise InputError(f"y must have two classes, such as 0 and 1; found {some(self.classes_)}.")
            outcome = {"response": given == self.classes_[1]}
            lack = "one class has a single patient, or no stratum has both"
        response = working_response({name: values[None] for name, values in outcome.items()}, strata)
        self.training_scores_ = self._learn(table, strata, response, {} if shared is None else shared)
        if not len(self.used_features_):
            self.no_signature_ = "too few features vary" if response.any() else lack
        calibration: Any = HazardCalibration if self.endpoint_ == "survival" else OddsCalibration
        self.calibration_ = calibration(self.training_scores_, *outcome.values(), strata)
        return self

    used_features_: NDArray[Any]

    def _baseline(self, stratum: Any) -> int:
        if stratum is not None and stratum not in self.strata_:
            raise InputError(
                f"No training patient was in the stratum {stratum!r}. {suggest(stratum, self.strata_)}"
            )
        return 0 if stratum is None else 1 + self.strata_.index(stratum)

    @available_if(lambda model: model.endpoint_ in ("", "survival"))
    def predict_survival(self, X: Any, times: ArrayLike, stratum: Any = None) -> Floats:
        """Samples × times survival probabilities, as in one training `stratum` or in all of them together."""
        scores = self.decision_function(X)
        return self.calibration_.survival(scores, times, self._baseline(stratum))

    @available_if(lambda model: model.endpoint_ in ("", "response"))
    def predict_proba(self, X: Any, stratum: Any = None) -> Floats:
        """Samples × `classes_` probabilities, as in one training `stratum` or in all of them together."""
        scores = self.decision_function(X)
        responds = self.calibration_.probability(scores, self._baseline(stratum))
        return np.column_stack([1 - responds, responds])

    def predict(self, X: Any) -> NDArray[Any]:
        """The risk score for survival, and the likelier class for response."""
        if self.endpoint_ == "response":
            return self.classes_[self.predict_proba(X).argmax(axis=1)]
        return self.decision_function(X)

    def score(self, X: Any, y: Any) -> float:
        """Harrell's C-index for survival, and accuracy for response."""
        if self.endpoint_ == "response":
            return float(np.mean(self.predict(X) == _responses(y)))
        return c_index(*survival_outcome(y), self.predict(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        if self.endpoint_ == "response":
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags(multi_class=False)
        return tags
