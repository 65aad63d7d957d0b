"""The five learners of Borisov 2021 without FloWPS: one fit on all the markers, with a continuous score."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sigproof.errors import check_choice
from sigproof.models.base import seed_from
from sigproof.models.flowps.grid import untrimmed_scores
from sigproof.models.flowps.kernels import (
    FOREST,
    LEARNERS,
    RIDGE,
    decision_value,
    fit_weights,
    linear_value,
    standardise,
)
from sigproof.models.flowps.learners import learner_for
from sigproof.models.flowps.linear import fit_ridge
from sigproof.models.response import SelectingClassifier


class MarkerClassifier(SelectingClassifier):
    """A learner on marker genes. `learner` is "svm", "rf", "ridge", "bayes" or "mlp"; the rest is as for `FloWPS`.

    The score is above 0 for a responder: the SVM's margin, the forest's vote less one half, ridge's
    prediction less the response rate, or the log-odds of naive Bayes and the perceptron.

    Examples
    --------
    >>> MarkerClassifier("ridge").fit(X[:150], response[:150]).predict(X[150:]).shape
    (50,)
    """

    def __init__(
        self,
        learner: str = "ridge",
        *,
        selection: str | None = "core",
        n_genes: int = 30,
        min_markers: int = 0,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.learner = learner
        self.selection = selection
        self.n_genes = n_genes
        self.min_markers = min_markers
        self.random_state = random_state
        self.n_jobs = n_jobs

    def check_settings(self) -> None:
        super().check_settings()
        check_choice("learner", self.learner, LEARNERS)

    def _learn(self, values: NDArray, labels: NDArray) -> NDArray:
        code, self.seed_ = LEARNERS.index(self.learner), seed_from(self.random_state)
        z, self.means_, self.scales_ = standardise(np.ascontiguousarray(values.T), len(values))
        if code == RIDGE:  # the default, which need not wait for the other learners to compile
            self.weights_ = fit_ridge(z, labels)
        else:
            self.weights_ = fit_weights(code, z, labels, labels.sum(), self.seed_, np.empty(0))
        stored = len(labels) if code == FOREST else 0  # only the forest needs the training patients later
        self.standardised_, self.labels_ = z[:, :stored].copy(), labels[:stored].copy()
        return untrimmed_scores(learner_for(self.learner), values, labels, self.seed_, self.n_jobs)

    def _score(self, values: NDArray) -> NDArray:
        queries = (values - self.means_) / self.scales_
        if self.learner == LEARNERS[RIDGE]:
            return np.array([linear_value(self.weights_, query, False) for query in queries])
        fitted = (LEARNERS.index(self.learner), self.weights_, self.standardised_, self.labels_, self.seed_)
        return np.array([decision_value(*fitted, query) for query in queries])
