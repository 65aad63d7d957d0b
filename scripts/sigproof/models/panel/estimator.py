"""The `Panel` estimator."""

from collections.abc import Sequence
from typing import Any, Self

import pandas as pd

from sigproof.arrays import Floats, Integers
from sigproof.errors import whole_number
from sigproof.models.base import finite_matrix, strata_of, without_columns
from sigproof.models.benefit import benefit_gradient
from sigproof.models.gene_sets import GivenSets
from sigproof.models.interaction.estimator import Interaction, class_threshold
from sigproof.models.panel.benefit import BenefitImitator
from sigproof.models.panel.imitation import Imitator
from sigproof.models.profile.one_arm import OneArmModel
from sigproof.models.profile.posterior import shared_posterior
from sigproof.models.reruns import Outcomes, Rerunner, Scores
from sigproof.models.risk import importance_table
from sigproof.runtime.startup import postponing
from sigproof.stats.working_response import working_response

with postponing("scipy.stats"):
    from sklearn.utils.validation import check_is_fitted


def _has_arms(y: Any) -> bool:
    return isinstance(y, pd.DataFrame) and "arm" in y


class Panel(OneArmModel):
    """A formula on at most `genes` genes that imitates `Profile`, and takes the same `X` and `y`.

    If `y` has the column `arm`, it imitates `Interaction`, and the other settings are that model's.

    The score is a constant plus the sum of weight × log value. The weights sum to zero, so a sample's depth or
    loading cancels.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(8, 1, (200, 500))
    >>> model = Panel(genes=2).fit(X, X[:, 7] - X[:, 9] + rng.normal(size=200) > 0)
    >>> model.formula()["feature"].tolist()
    [7, 9, '(constant)']
    """

    form = "formula"

    def __init__(
        self,
        genes: int = 20,
        *,
        gene_sets: GivenSets = None,
        treatment: object = None,
        covariates: Sequence[str] | None = None,
        random_state: Any = None,
    ) -> None:
        self.genes = genes
        self.gene_sets = gene_sets
        self.treatment = treatment
        self.covariates = covariates
        self.random_state = random_state

    @property
    def scores_left_out(self) -> bool:  # type: ignore[override]
        return self.endpoint_ != "benefit"

    def _teacher(self) -> Interaction:
        return Interaction(self.gene_sets, self.treatment, self.covariates, random_state=self.random_state)

    def fit(self, X: Any, y: Any, shared: dict[Any, Any] | None = None) -> Self:
        """`X` is samples × features on a log scale. `y` is as for `Profile` or, with `arm`, as for `Interaction`."""
        if not _has_arms(y):
            return super().fit(X, y, shared)
        self.check_settings()
        table, teacher = self._training_table(X, y), self._teacher().fit(X, y)
        imitator = BenefitImitator(without_columns(table, self.covariates or ()), strata_of(y)[0])
        self.panels_, self.training_scores_ = imitator.nested(teacher.training_scores_, self.genes)
        self.endpoint_, self.used_features_ = "benefit", self.panels_[self.genes].features
        self.threshold_ = class_threshold(self.training_scores_)
        self.no_signature_ = teacher.no_signature_ or "too few features vary" * (not len(self.used_features_))
        return self

    def predict(self, X: Any) -> Any:
        """As `Profile` does or, with two arms, who is in the benefit class."""
        return (
            self.decision_function(X) > self.threshold_ if self.endpoint_ == "benefit" else super().predict(X)
        )

    def score(self, X: Any, y: Any) -> float:
        """As `Profile` does or, with two arms, as `Interaction` does."""
        return (
            benefit_gradient(self.decision_function(X), y, self.treatment)
            if _has_arms(y)
            else super().score(X, y)
        )

    def check_settings(self) -> None:
        whole_number("genes", self.genes, 2)

    def _learn(
        self, table: pd.DataFrame, strata: Integers, response: Floats, shared: dict[Any, Any]
    ) -> Floats:
        posterior = shared_posterior(table, strata, shared)
        imitator = Imitator(posterior.genes, table)
        lessons, markers = posterior.lessons(response, imitator.kept)
        self.panels_, honest = imitator.nested(lessons[0], self.genes, markers[0])
        self.used_features_ = self.panels_[self.genes].features
        return honest

    def decision_function(self, X: Any) -> Floats:
        """The formula's value for each row of `X`. Only `used_features_` are read."""
        table = self._scoring_table(X, getattr(self, "used_features_", None))
        return self.panels_[self.genes].scores(finite_matrix(table))

    def nested_scores(self, X: Any) -> pd.DataFrame:
        """Samples × panel sizes. X needs the genes of the largest panel, which are more than `used_features_`."""
        check_is_fitted(self)
        scores = {
            size: panel.scores(finite_matrix(self._scoring_table(X, panel.features)))
            for size, panel in self.panels_.items()
        }
        return pd.DataFrame(scores, X.index if isinstance(X, pd.DataFrame) else None)

    def formula(self) -> pd.DataFrame:
        """`feature` and `weight`, in the order of choice. The last row is the constant."""
        check_is_fitted(self)
        return self.panels_[self.genes].table()

    def details(self) -> dict[str, pd.DataFrame]:
        """A gene's `effect` is the change in the score for one standard deviation of its values."""
        panel = self.panels_[self.genes]
        return {"importance": importance_table(panel.features, panel.weights * panel.sd)}

    def rerunner(self, X: pd.DataFrame, y: Any, X_new: pd.DataFrame, shared: dict[Any, Any]) -> Rerunner:
        strata = strata_of(y)[0]
        new = (X_new if X_new.columns.equals(X.columns) else X_new[X.columns]).to_numpy()
        if _has_arms(y):
            teacher, pupil = (
                shared.get("lead") or self._teacher().rerunner(X, y, X_new, shared),
                BenefitImitator(X, strata),
            )
            return lambda outcomes: pupil.rerun(teacher(outcomes).training, self.genes, new)
        posterior = shared_posterior(X, strata, shared).without_gene_axes()
        imitator = Imitator(posterior.genes, X)

        def rerun(outcomes: Outcomes) -> Scores:
            lessons, markers = posterior.lessons(working_response(outcomes.columns, strata), imitator.kept)
            return imitator.rerun(lessons, self.genes, new, markers)

        return rerun
