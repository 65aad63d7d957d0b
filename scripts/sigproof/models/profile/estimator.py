"""The `Profile` estimator."""

from typing import Any

import numpy as np
import pandas as pd

from sigproof.arrays import Floats, Integers
from sigproof.models.base import strata_of
from sigproof.models.profile.features import FLAT, OUTLIER, TrainingGenes, finite_blocks
from sigproof.models.profile.one_arm import OneArmModel
from sigproof.models.profile.posterior import Effects, shared_posterior
from sigproof.models.reruns import Outcomes, Rerunner, Scores
from sigproof.models.risk import importance_table
from sigproof.stats.working_response import working_response


def _cut(values: Floats, mean: Floats, scale: Floats, limit: float) -> Floats:
    scores = np.subtract(values, mean, order="C")
    scores *= scale
    return scores.clip(-limit, limit, out=scores)


class _Scorer:
    """Turns a run's effects into scores that are 0 for the average training patient."""

    def __init__(self, genes: TrainingGenes) -> None:
        self.genes = genes
        self.flat_centre, self.score_centre = map(genes.centre_of, (genes.flat_means, genes.score_means))
        offsets = (genes.flat_means - self.flat_centre[:, None]).T * genes.flat_scale
        self._strata_on_axes = offsets.astype(np.float32) @ genes.gene_axes

    def training_scores(self, effects: Effects) -> Floats:
        """The fit compares patients within strata, and a new patient's score also carries the stratum's mean."""
        offsets = self.genes.score_means[effects.markers] - self.score_centre[effects.markers, None]
        means = self._strata_on_axes @ effects.axes + effects.marker_weights @ offsets
        return effects.training_scores + means[self.genes.strata]

    def on_axes(self, table: pd.DataFrame) -> Floats:
        genes, total = self.genes, np.zeros((len(table), len(self.genes.variances)))
        for block, values in finite_blocks(table):
            flat = _cut(values, genes.mean[block], genes.scale[block], FLAT) - self.flat_centre[block]
            total += flat * genes.flat_scale[block] @ genes.gene_axes[block].astype(np.float64)
        return total


class Profile(OneArmModel):
    """A score from all genes for survival or response, with nothing to tune.

    `X` is samples × features on a log scale, not standardised. `y` is a DataFrame with `time` and `event` or with
    `response`, and optionally `stratum`; or scikit-survival's array; or a vector of two classes.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(8, 1, (200, 500))
    >>> model = Profile().fit(X, X[:, 7] + rng.normal(size=200) > 8)
    >>> model.details()["importance"]["feature"][0], model.predict_proba(X[:3]).shape
    (7, (3, 2))
    """

    def _learn(
        self, table: pd.DataFrame, strata: Integers, response: Floats, shared: dict[Any, Any]
    ) -> Floats:
        posterior = shared_posterior(table, strata, shared)
        genes, scorer = posterior.genes, _Scorer(posterior.genes)
        effects = posterior.effects(posterior.dense_fits(response)[0])
        flat, marker = genes.flat_scale * np.einsum("ga,a->g", genes.gene_axes, effects.axes), 0 * genes.scale
        marker[effects.markers] = effects.marker_weights
        used = (flat != 0) | (marker != 0)
        self.used_features_ = self.feature_names_in_[used]
        self.mean_, self.scale_ = genes.mean[used], genes.scale[used]
        self.weights_, self.marker_weights_ = flat[used], marker[used]
        self.constant_ = -float(flat @ scorer.flat_centre + marker @ scorer.score_centre)
        return scorer.training_scores(effects)

    def decision_function(self, X: Any) -> Floats:
        """One score for each row of `X`. Higher means an earlier event, or a likelier response."""
        table = self._scoring_table(X, getattr(self, "used_features_", None))
        total = np.full(len(table), self.constant_)
        for block, values in finite_blocks(table):
            scores = _cut(values, self.mean_[block], self.scale_[block], OUTLIER)
            terms = scores.clip(-FLAT, FLAT) * self.weights_[block] + scores * self.marker_weights_[block]
            total += terms.sum(axis=1)
        return total

    def details(self) -> dict[str, pd.DataFrame]:
        """A feature's `effect` is the change in the score from its mean to one standard deviation above."""
        return {"importance": importance_table(self.used_features_, self.weights_ + self.marker_weights_)}

    def rerunner(self, X: pd.DataFrame, y: Any, X_new: pd.DataFrame, shared: dict[Any, Any]) -> Rerunner:
        strata = strata_of(y)[0]
        posterior = shared_posterior(X, strata, shared)
        scorer, posterior = _Scorer(posterior.genes), posterior.without_gene_axes()
        X_new = X_new if X_new.columns.equals(X.columns) else X_new[X.columns]
        on_axes, new = scorer.on_axes(X_new), X_new.to_numpy()
        genes = scorer.genes = posterior.genes

        def held_out(effects: Effects) -> Floats:
            markers = effects.markers
            scores = _cut(new[:, markers], genes.mean[markers], genes.scale[markers], OUTLIER)
            sparse = np.vecdot(scores - scorer.score_centre[markers], effects.marker_weights)
            return np.vecdot(on_axes, effects.axes) + sparse

        def rerun(outcomes: Outcomes) -> Scores:
            runs = list(
                map(posterior.effects, posterior.dense_fits(working_response(outcomes.columns, strata)))
            )
            return Scores(
                np.array(list(map(scorer.training_scores, runs))), np.array(list(map(held_out, runs)))
            )

        return rerun
