"""FloWPS, the floating-window projective separator (Tkachev 2019, as used in Borisov 2021)."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.errors import InputError, whole_number
from sigproof.kernels.parallel import thread_map
from sigproof.models.base import seed_from
from sigproof.models.flowps.grid import (
    accountable,
    cell_predictions,
    cell_wins,
    deepest_margin,
    leave_one_out_table,
    leave_one_out_wins,
    thinned,
    untrimmed_scores,
)
from sigproof.models.flowps.learners import learner_for
from sigproof.models.flowps.pruning import pruned_table
from sigproof.models.response import SelectingClassifier
from sigproof.stats.classification import balanced_threshold


class FloWPS(SelectingClassifier):
    """Fits a learner afresh for each patient, on nearby patients and on features that surround them.

    A cell (m, k) keeps the features with more than m training values on each side of the patient, and the k
    nearest training patients. The score is the mean prediction over the cells with the best leave-one-out
    AUC: from 0 to 100 for a classifier, and centred on 0 for ridge. `predict` cuts at `threshold_`.

    Parameters
    ----------
    estimator
        "svm", "rf", "ridge", "bayes", "mlp", or any scikit-learn classifier or regressor.
    selection
        "core" for core markers, "t" for the largest t statistics, or None for every feature.
    n_genes
        The length of each top list.
    min_markers
        Fill a shorter core with the genes found in the most lists. The paper does not.
    min_k
        The grid's first k. Its last is N − 1.
    max_m
        The grid's last m. It stops sooner where some patient would keep no feature.
    max_cells
        Thin the grid evenly to at most this many cells.
    auc_fraction
        Average the cells whose AUC is above this fraction of the best.

    Attributes
    ----------
    training_scores_
        The published leave-one-out scores, one for each training patient. They are optimistic, since the markers were
        chosen from every label; cross-validate the whole estimator for an honest figure.
    baseline_scores_
        The published "without FloWPS", which is the cell m = 0, k = N − 1.
    untrimmed_scores_
        The learner's own continuous leave-one-out scores, on all the markers.
    accountable_
        The mask of the cells that score a new patient, `m_values_` × `k_values_`.

    Examples
    --------
    >>> model = FloWPS("ridge", max_cells=20).fit(X[:150], response[:150])
    >>> model.decision_function(X[150:]).shape
    (50,)
    """

    def __init__(
        self,
        estimator: Any = "ridge",
        *,
        selection: str | None = "core",
        n_genes: int = 30,
        min_markers: int = 0,
        min_k: int = 32,
        max_m: int | None = None,
        max_cells: int | None = None,
        auc_fraction: float = 0.9,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.selection = selection
        self.n_genes = n_genes
        self.min_markers = min_markers
        self.min_k = min_k
        self.max_m = max_m
        self.max_cells = max_cells
        self.auc_fraction = auc_fraction
        self.random_state = random_state
        self.n_jobs = n_jobs

    def check_settings(self) -> None:
        super().check_settings()
        learner_for(self.estimator)
        whole_number("min_k", self.min_k, 2)
        if self.max_m is not None:
            whole_number("max_m", self.max_m, 0)
        if self.max_cells is not None:
            whole_number("max_cells", self.max_cells, 1)
        if not (isinstance(self.auc_fraction, Real) and 0 <= self.auc_fraction <= 1):
            raise InputError(f"auc_fraction must be a number from 0 to 1; got {self.auc_fraction!r}.")

    def _lay_out_grid(self, values: NDArray) -> None:
        self.m_values_ = np.arange(deepest_margin(values) + 1)[
            : None if self.max_m is None else self.max_m + 1
        ]
        self.k_values_ = np.arange(min(self.min_k, len(values) - 1), len(values))
        self.full_cells_ = len(self.m_values_) * len(self.k_values_)
        if self.max_cells is not None:
            self.m_values_, self.k_values_ = thinned(self.m_values_, self.k_values_, self.max_cells)

    def _learn(self, values: NDArray, labels: NDArray) -> NDArray:
        learner = learner_for(self.estimator)
        self.values_, self.labels_, self.seed_ = values, labels, seed_from(self.random_state)
        self._lay_out_grid(values)
        grid = (learner, values, labels, self.m_values_, self.k_values_, self.seed_, self.n_jobs)
        table = (
            pruned_table(*grid, self.auc_fraction)
            if learner.is_slow_classifier
            else leave_one_out_table(*grid)
        )
        self.accountable_ = accountable(cell_wins(table, labels), self.auc_fraction)
        self.baseline_scores_ = table[:, 0, -1].copy()
        self.untrimmed_scores_ = untrimmed_scores(learner, values, labels, self.seed_, self.n_jobs)
        scores = table.mean(
            axis=(1, 2), where=accountable(leave_one_out_wins(table, labels), self.auc_fraction)
        )
        self.threshold_ = balanced_threshold(labels, scores)
        return scores

    def _learn_nothing(self, samples: int) -> NDArray:
        self.baseline_scores_, self.untrimmed_scores_ = np.zeros(samples), np.zeros(samples)
        return super()._learn_nothing(samples)

    def _score(self, values: NDArray) -> NDArray:
        learner = learner_for(self.estimator)
        grid = (self.m_values_, self.k_values_, self.seed_, self.accountable_)
        training = np.asfortranarray(self.values_)

        def score(query: NDArray) -> float:
            return cell_predictions(learner, training, self.labels_, query, *grid)[self.accountable_].mean()

        return np.array(thread_map(score, list(values), self.n_jobs, "FloWPS"))

    def details(self) -> dict[str, pd.DataFrame]:
        """The markers, and a `grid` table if `max_cells` thinned the grid."""
        tables = super().details()
        if not self.no_signature_ and (cells := self.accountable_.size) < self.full_cells_:
            note = f"FloWPS used {cells:,} evenly spaced cells of the {self.full_cells_:,} in its full grid."
            tables["grid"] = pd.DataFrame({"cells": [cells], "full_cells": self.full_cells_, "note": note})
        return tables
