"""What FloWPS asks of a learner, answered by a kernel or by a loop over scikit-learn fits."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor

from sigproof.errors import InputError, check_choice
from sigproof.models.flowps.kernels import (
    FOREST,
    LEARNERS,
    PERCEPTRON,
    RIDGE,
    TIE,
    TREES,
    standardise,
    window_decisions,
)
from sigproof.models.flowps.perceptron import ALPHA, UNITS
from sigproof.models.flowps.ridge import leave_one_out_ridge, nested_ridge

RESPONDER = 100  # the label of a responder; the others are 0

_MOST_FEATURES_TO_SHARE = 100


class Windows(NamedTuple):
    """One query and its nested neighbourhoods: the first k columns of `neighbours`, for each k in `sizes`."""

    neighbours: NDArray  # features × samples, nearest first
    labels: NDArray
    query: NDArray
    sizes: NDArray
    seeds: NDArray  # one per size


def _exact_ties(decisions: NDArray) -> NDArray:
    return np.where(np.abs(decisions) <= TIE, 0.0, decisions)


@dataclass(frozen=True)
class FastLearner:
    code: int

    @property
    def is_slow_classifier(self) -> bool:
        return self.code in (FOREST, PERCEPTRON)

    def decisions(self, windows: Windows, sign_only: bool = False) -> NDArray:
        """A continuous score per window, or with `sign_only` any number of the same sign."""
        if self._shares_sums(windows.neighbours):
            return _exact_ties(nested_ridge(*windows[:-1]))
        return window_decisions(self.code, *windows, sign_only)

    def _shares_sums(self, values: NDArray) -> bool:
        return self.code == RIDGE and len(values) <= min(values.shape[1], _MOST_FEATURES_TO_SHARE)

    def quick_leave_one_out(self, values: NDArray, labels: NDArray) -> NDArray:
        """For features × samples: the scores that need no fit of their own, and NaN for the others."""
        if self._shares_sums(values):
            return _exact_ties(leave_one_out_ridge(values, labels, np.median(values, axis=1)))
        return np.full(len(labels), np.nan)

    def predictions(self, windows: Windows) -> NDArray:
        """What `predict` gives per window."""
        decisions = self.decisions(windows, sign_only=self.code != RIDGE)
        return RESPONDER * (decisions if self.code == RIDGE else decisions > 0)


@dataclass(frozen=True)
class PlainLearner:
    estimator: Any

    @property
    def is_slow_classifier(self) -> bool:
        return bool(is_classifier(self.estimator))

    def _each(self, windows: Windows, method: str) -> NDArray:
        settings = self.estimator.get_params()
        unseeded = [
            name for name, value in settings.items() if name.endswith("random_state") and value is None
        ]
        results = []
        for size, seed in zip(windows.sizes, windows.seeds, strict=True):
            target = RESPONDER * windows.labels[:size]
            if is_classifier(self.estimator) and not np.ptp(target):
                results.append(target[0])
                continue
            z, means, scales = standardise(windows.neighbours, size)
            model = clone(self.estimator).set_params(**dict.fromkeys(unseeded, int(seed))).fit(z.T, target)
            results.append(getattr(model, method)([(windows.query - means) / scales]).ravel()[-1])
        return np.array(results, np.float64)

    def decisions(self, windows: Windows) -> NDArray:
        methods = ("decision_function", "predict_proba", "predict")
        return self._each(windows, next(name for name in methods if hasattr(self.estimator, name)))

    def predictions(self, windows: Windows) -> NDArray:
        return self._each(windows, "predict")


Learner = FastLearner | PlainLearner


def published_estimators() -> dict[str, Any]:
    """The scikit-learn estimators, with Borisov 2021's settings, that the names stand for."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.kernel_ridge import KernelRidge
    from sklearn.naive_bayes import BernoulliNB
    from sklearn.neural_network import MLPClassifier
    from sklearn.svm import LinearSVC

    return {
        "svm": LinearSVC(class_weight="balanced"),
        "rf": RandomForestClassifier(TREES, criterion="entropy", class_weight="balanced_subsample"),
        "ridge": KernelRidge(),
        "bayes": BernoulliNB(fit_prior=False),
        "mlp": MLPClassifier((UNITS,), alpha=ALPHA),
    }


def learner_for(estimator: Any) -> Learner:
    if isinstance(estimator, str):
        check_choice("learner", estimator, LEARNERS)
        return FastLearner(LEARNERS.index(estimator))
    if not (isinstance(estimator, BaseEstimator) and (is_classifier(estimator) or is_regressor(estimator))):
        raise InputError(
            f"estimator must be a scikit-learn classifier or regressor, or one of {LEARNERS}; got {estimator!r}."
        )
    for name, published in published_estimators().items():
        if type(estimator) is type(published) and repr(estimator) == repr(published):
            return learner_for(name)
    return PlainLearner(estimator)
