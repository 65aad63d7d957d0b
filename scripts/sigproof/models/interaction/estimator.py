"""The `Interaction` estimator."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.data.outcomes import benefit_outcome
from sigproof.models.base import Estimator, finite_matrix, seed_from
from sigproof.models.covariates import CovariateEncoder
from sigproof.models.gene_sets import GivenSets, named_sets
from sigproof.models.interaction.candidates import Candidates, set_members
from sigproof.models.interaction.effects import SingleEffects
from sigproof.models.interaction.importance import importance_table
from sigproof.models.interaction.search import Found, search
from sigproof.models.interaction.terms import Terms
from sigproof.stats.propensity import propensity
from sigproof.stats.scaling import standardized

MIN_SHARE = 0.2


def class_threshold(scores: Floats) -> float:
    """The cut that leaves each side `MIN_SHARE` or more and explains most of the scores' variance.

    If the scores are the true benefits, it gives the arm × class test its greatest power. Infinite if ties allow none.
    """
    ordered, n = np.sort(scores), len(scores)
    below = np.arange(1, n)
    allowed = (np.minimum(below, n - below) >= MIN_SHARE * n) & (ordered[1:] > ordered[:-1])
    if not allowed.any():
        return np.inf
    explained = (ordered - ordered.mean()).cumsum()[:-1] ** 2 / (below * (n - below))
    best = np.where(allowed, explained, -1).argmax()
    return float(ordered[best : best + 2].mean())


class Interaction(Estimator):
    """A Bayesian Cox model of how genes, gene sets and co-expression modules change the effect of a treatment.

    The score is the fall in the treatment's log hazard ratio, against the average training patient.
    `y` has `time`, `event`, `arm` and optionally `stratum`. docs/methods/interaction.md gives the method.

    gene_sets: name → features, or a GMT file. None uses genes and modules alone.
    treatment: the arm of interest. None if `arm` is 0/1.
    covariates: clinical columns of `X`. They adjust the fit, and scoring does not need them.
    randomised: if false, the covariates also enter the propensity.
    """

    def __init__(
        self,
        gene_sets: GivenSets = None,
        treatment: object = None,
        covariates: Sequence[str] | None = None,
        randomised: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.gene_sets = gene_sets
        self.treatment = treatment
        self.covariates = covariates
        self.randomised = randomised
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        table, outcome = self._training_table(X, y), benefit_outcome(y, self.treatment)
        clinical = self._scoring_table(table, [] if self.covariates is None else self.covariates)
        table = table.drop(columns=clinical.columns) if clinical.shape[1] else table
        set_names, members = set_members(named_sets(self.gene_sets) or {}, table.columns)
        values, features = finite_matrix(table), table.columns.to_numpy(object)
        genes, means, scales = standardized(values, np.float32)
        if not scales.any():
            return self._without_signature("no feature varies", len(table))
        arms = outcome.groupby("stratum").agg({"arm": "nunique", "event": "any"})
        if not (arms["event"] & (arms["arm"] > 1)).any():
            return self._without_signature("no stratum has both arms and an event", len(table))

        adjusters = standardized(CovariateEncoder().fit(clinical).transform(clinical))[0].T
        chance = propensity(outcome["arm"], outcome["stratum"], None if self.randomised else adjusters)
        candidates = Candidates(genes, members, seed_from(self.random_state), self.n_jobs)
        found = search(candidates, SingleEffects(outcome, chance, adjusters))
        if not len(found.candidates):
            return self._without_signature("the outcomes say nothing about any feature", len(table))

        used, self.terms_ = _frozen(candidates, found, means, scales)
        self.used_features_ = features[used].tolist()
        self.training_scores_ = found.left_out
        self.threshold_ = class_threshold(self.training_scores_)
        self.importance_ = importance_table(candidates, found, np.arange(len(genes)), features, "feature")
        self.set_importance_ = importance_table(candidates, found, candidates.sets, set_names, "set")
        return self

    def _without_signature(self, reason: str, patients: int) -> Self:
        self.no_signature_, self.used_features_ = reason, []
        self.training_scores_, self.threshold_ = np.zeros(patients), 0.0
        return self

    def decision_function(self, X: Any) -> Floats:
        """Higher means more benefit. Only `used_features_` are read."""
        values = finite_matrix(self._scoring_table(X, getattr(self, "used_features_", None)))
        return np.zeros(len(values)) if self.no_signature_ else self.terms_.score(values)

    def predict(self, X: Any) -> NDArray[np.bool_]:
        """Who is in the benefit class."""
        return self.decision_function(X) > self.threshold_

    def details(self) -> dict[str, pd.DataFrame]:
        return (
            {}
            if self.no_signature_
            else {"importance": self.importance_, "set_importance": self.set_importance_}
        )


def _frozen(
    candidates: Candidates, found: Found, means: Floats, scales: Floats
) -> tuple[NDArray[np.intp], Terms]:
    """The columns that scoring reads, and the terms on the scale of those columns."""
    weights = (candidates.weights[found.candidates].astype(float) * found.scales[:, None] * scales).tocsr()
    weights.eliminate_zeros()
    used, columns = np.unique(weights.indices, return_inverse=True)
    return used, Terms(means[used], weights.data, columns, weights.indptr, found.coefs, found.level)
