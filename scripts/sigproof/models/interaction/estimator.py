"""The `Interaction` estimator."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from sigproof.data.gene_sets import read_gmt
from sigproof.data.outcomes import benefit_outcome
from sigproof.models.base import Estimator, finite_matrix, seed_from
from sigproof.models.covariates import CovariateEncoder
from sigproof.models.interaction.candidates import set_members
from sigproof.models.interaction.effects import SingleEffects
from sigproof.models.risk import importance_table
from sigproof.stats.curves import Floats
from sigproof.stats.propensity import propensity
from sigproof.stats.scaling import standardized


class Interaction(Estimator):
    """The score is the fall in the log hazard ratio of treatment, against the average training patient."""

    def __init__(
        self,
        gene_sets: Mapping[str, Sequence] | Path | str | None = None,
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
        clinical = self._scoring_table(table, list(self.covariates or ()))
        table = table.drop(columns=clinical.columns)
        adjusters = standardized(CovariateEncoder().fit(clinical).transform(clinical))[0].T
        chance = propensity(outcome["arm"], outcome["stratum"], None if self.randomised else adjusters)
        genes, self.means_, scales = standardized(finite_matrix(table), np.float32)
        sets = read_gmt(self.gene_sets).members if isinstance(self.gene_sets, Path | str) else self.gene_sets
        names, members = set_members(sets or {}, table.columns)
        factors = randomized_svd(genes, 20, n_iter=2, random_state=seed_from(self.random_state))[0].T
        weights = sparse.vstack([sparse.eye_array(len(genes), dtype=np.float32), members, factors], "csr")
        values = np.vstack([genes, members @ genes, factors @ genes])
        spread = np.maximum(values.std(axis=1), 1e-3)
        values /= spread[:, None]
        counts = np.array([len(genes), len(names), len(factors)])
        log_prior = -np.log(3 * np.repeat(counts, counts))
        model, kept = SingleEffects(outcome, chance, adjusters), np.empty(0, int)
        for _ in range(2):
            model.linearise()
            kept = np.union1d(kept, np.argsort(-model.screen(values) - log_prior)[:300])
            slopes = model.fit(values[kept], log_prior[kept], 2)
        benefit = np.zeros(len(values))
        benefit[kept] = -slopes
        self.coef_per_sd_ = (benefit / spread) @ weights
        self.coef_, self.used_features_ = self.coef_per_sd_ * scales, table.columns.tolist()
        shown = importance_table(np.array(names, object), benefit[len(genes) :][: len(names)])
        self.set_importance_ = shown.rename(columns={"feature": "set"})
        self.training_scores_ = self.decision_function(table)
        self.threshold_ = float(np.median(self.training_scores_))
        return self

    def decision_function(self, X: Any) -> Floats:
        values = finite_matrix(self._scoring_table(X, getattr(self, "used_features_", None)))
        return np.multiply(values - self.means_, self.coef_, order="C").sum(axis=1)

    def predict(self, X: Any) -> NDArray[np.bool_]:
        """Who is in the benefit class."""
        return self.decision_function(X) > self.threshold_

    def details(self) -> dict[str, pd.DataFrame]:
        features = importance_table(np.array(self.used_features_, object), self.coef_per_sd_)
        return {"importance": features, "set_importance": self.set_importance_}
