"""The `Interaction` estimator."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.kernels.parallel import blocks
from sigproof.models.base import Estimator, finite_matrix, seed_from, without_columns
from sigproof.models.benefit import allocation, benefit_gradient, trial_outcome
from sigproof.models.covariates import CovariateEncoder
from sigproof.models.gene_sets import GivenSets, named_sets
from sigproof.models.interaction.candidates import Candidates, set_members
from sigproof.models.interaction.effects import SingleEffects
from sigproof.models.interaction.importance import importance_table
from sigproof.models.interaction.likelihoods import likelihood_of
from sigproof.models.interaction.search import Found, TermSearch
from sigproof.models.interaction.terms import Terms
from sigproof.models.reruns import Outcomes, Rerunner, Scores
from sigproof.stats.propensity import propensity
from sigproof.stats.scaling import standardized

MIN_SHARE = 0.2

_RUNS_PER_BLOCK = 8
_MOST_INTERCEPTS = 50  # for the largest strata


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


def _signatures(search: TermSearch, arms: pd.DataFrame, outcomes: Outcomes) -> list[Found | str]:
    """For each run, what it found or why it found nothing."""
    if not search.candidates.scales.any():
        return ["no feature varies"] * len(outcomes.covariates)
    arm, stratum = arms["arm"].to_numpy(float), arms["stratum"].to_numpy()
    sizes = np.bincount(stratum)
    both_arms = np.bincount(stratum, arm) % sizes > 0
    intercepts = (
        np.argsort(-sizes, kind="stable")[: _MOST_INTERCEPTS if len(sizes) > 1 else 0, None] == stratum
    )
    results: list[Found | str] = ["no stratum has both arms and outcomes to compare"] * len(
        outcomes.covariates
    )
    for block in blocks(len(results), _RUNS_PER_BLOCK):
        models = {}
        for run in range(block.start, block.stop):
            likelihood = likelihood_of({name: rows[run] for name, rows in outcomes.columns.items()}, stratum)
            if (likelihood.informative & both_arms).any():
                covariates = standardized(outcomes.covariates[run])[0]
                chance = propensity(arm, stratum, covariates.T)
                models[run] = SingleEffects(likelihood, arm, chance, np.vstack([covariates, intercepts]))
        for run, found in zip(models, search(list(models.values())) if models else [], strict=True):
            results[run] = found if len(found.candidates) else "the outcomes say nothing about any feature"
    return results


class Interaction(Estimator):
    """A Bayesian model of how genes, gene sets and co-expression modules change the effect of a treatment.

    The score is the fall in the treatment's log hazard ratio, or the rise in its log odds ratio, against the average
    training patient. docs/methods/interaction.md gives the method.

    Parameters
    ----------
    gene_sets
        Name → features, or a GMT file. None uses genes and modules alone.
    treatment
        The arm of interest. None if `arm` is 0/1.
    covariates
        Clinical columns of `X`. They adjust the fit and the propensity. Scoring does not need them.
    randomised
        Has no effect, since a randomisation too may depend on the covariates.

    Examples
    --------
    >>> Interaction(treatment="treated", random_state=0).fit(X, trial).decision_function(X).shape
    (200,)
    """

    scores_left_out = True
    form = "levels"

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

    def _search(self, table: pd.DataFrame) -> tuple[NDArray, TermSearch]:
        """The usable sets' names, and all the work that no outcome affects."""
        set_names, members = set_members(named_sets(self.gene_sets) or {}, table.columns)
        return set_names, TermSearch(Candidates(table, members, seed_from(self.random_state), self.n_jobs))

    def fit(self, X: Any, y: Any) -> Self:
        """`X` is samples × features. `y` has `arm`, `time` and `event` or a 0/1 `response`, and maybe `stratum`."""
        table, outcome = self._training_table(X, y), trial_outcome(y, self.treatment)
        clinical = self._scoring_table(table, [] if self.covariates is None else self.covariates)
        table = without_columns(table, clinical.columns)
        columns = {
            name: column.to_numpy()[None] for name, column in outcome.drop(columns=["arm", "stratum"]).items()
        }
        covariates = CovariateEncoder().fit(clinical).transform(clinical)
        set_names, search = self._search(table)
        (found,) = _signatures(search, outcome, Outcomes(columns, covariates[None]))
        if isinstance(found, str):
            return self._without_signature(found, len(table))

        candidates, features = search.candidates, table.columns.to_numpy(object)
        used, self.terms_ = _frozen(candidates, found)
        self.used_features_ = features[used].tolist()
        self.training_scores_ = found.left_out
        self.threshold_ = class_threshold(self.training_scores_)
        self.importance_ = importance_table(candidates, found, candidates.genes, features, "feature")
        self.set_importance_ = importance_table(candidates, found, candidates.sets, set_names, "set")
        return self

    def rerunner(self, X: pd.DataFrame, y: Any, X_new: pd.DataFrame, shared: dict[Any, Any]) -> Rerunner:
        """See `Rerunnable`. What it returns may be called from several threads."""
        arms, (_, search) = allocation(y, self.treatment), self._search(X)
        new = search.candidates.scores_of(X_new if X_new.columns.equals(X.columns) else X_new[X.columns])

        def rerun(outcomes: Outcomes) -> Scores:
            runs = len(outcomes.covariates)
            training, held_out, thresholds = (
                np.zeros((runs, len(arms))),
                np.zeros((runs, new.shape[1])),
                np.zeros(runs),
            )
            for run, found in enumerate(_signatures(search, arms, outcomes)):
                if not isinstance(found, str):
                    training[run], held_out[run] = found.left_out, found.score(new)
                    thresholds[run] = class_threshold(found.left_out)
            return Scores(training, held_out, thresholds)

        return rerun

    def _without_signature(self, reason: str, patients: int) -> Self:
        self.no_signature_, self.used_features_ = reason, []
        self.training_scores_, self.threshold_ = np.zeros(patients), 0.0
        return self

    def decision_function(self, X: Any) -> Floats:
        """One score for each row of `X`. Higher means more benefit. Only `used_features_` are read."""
        values = finite_matrix(self._scoring_table(X, getattr(self, "used_features_", None)))
        return np.zeros(len(values)) if self.no_signature_ else self.terms_.score(values)

    def predict(self, X: Any) -> NDArray[np.bool_]:
        """For each row of `X`, whether the patient is in the benefit class."""
        return self.decision_function(X) > self.threshold_

    def score(self, X: Any, y: Any) -> float:
        """The `benefit_gradient` of these patients' scores. Higher is better."""
        return benefit_gradient(self.decision_function(X), y, self.treatment)

    def details(self) -> dict[str, pd.DataFrame]:
        """Tables that explain the fit. `importance` has a row for each feature that matters."""
        return (
            {}
            if self.no_signature_
            else {"importance": self.importance_, "set_importance": self.set_importance_}
        )


def _frozen(candidates: Candidates, found: Found) -> tuple[NDArray[np.intp], Terms]:
    """The columns that scoring reads, and the terms on the scale of those columns."""
    weights = candidates.weights[found.candidates].astype(float)
    weights = (weights * candidates.scales[found.candidates, None] * candidates.gene_scales).tocsr()
    weights.eliminate_zeros()
    used, columns = np.unique(weights.indices, return_inverse=True)
    return used, Terms(
        candidates.means[used], weights.data, columns, weights.indptr, found.coefs, found.level
    )
