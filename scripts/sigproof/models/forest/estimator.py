"""What the forest estimators share: keeping trees as plain data and reading new samples."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.models.base import Estimator
from sigproof.models.forest.encoding import encode
from sigproof.models.forest.ensemble import Trees, mean_values
from sigproof.models.forest.layout import LEAF


class Forest(Estimator):
    n_jobs: int | None
    levels_: dict[Any, pd.Categorical]

    def _keep(self, trees: Trees, names: pd.Index, values: NDArray[np.float32]) -> Floats:
        """Store trees grown on the features `names`, and give the out-of-bag scores.

        Features are renumbered, so that scoring needs only those that some tree splits on.
        """
        scores = mean_values(trees, values, True, self.n_jobs)
        splits = trees.nodes["feature"] != LEAF
        features = trees.nodes["feature"][splits]
        used = np.bincount(features, minlength=len(names)) > 0
        trees.nodes["feature"][splits] = (used.cumsum() - 1)[features]
        self.nodes_, self.roots_, self.bags_, self.steps_ = trees
        self.used_features_ = names[used].to_numpy(object)
        self.__dict__.pop("training_scores_", None)
        unscored = np.isnan(scores)
        if not used.any():
            # Out-of-bag means would differ, and in the wrong direction: each leaves out its own outcome.
            self.no_signature_ = self.no_signature_ or "no tree found a split"
            self.training_scores_ = mean_values(trees, values, False, self.n_jobs)
            return self.training_scores_
        if not unscored.all():
            self.training_scores_ = np.where(unscored, np.nanmean(scores), scores)
        return scores

    @property
    def _trees(self) -> Trees:
        return Trees(self.nodes_, self.roots_, self.bags_, self.steps_)

    def _values(self, X: Any) -> NDArray[np.float32]:
        return encode(self._scoring_table(X, list(getattr(self, "used_features_", ()))), self.levels_)

    def _scores(self, X: Any) -> Floats:
        values = self._values(X)
        return mean_values(self._trees, values, False, self.n_jobs)

    def _per_feature(self, of_used: Floats) -> pd.Series:
        series = pd.Series(of_used, list(self.used_features_), np.float64, "importance")
        return series.reindex(list(self.feature_names_in_), fill_value=0.0).rename_axis("feature")

    def _shares(self, credit: NDArray) -> pd.Series:
        """Each feature's share of the splits' `credit`, which holds one number for every node."""
        splits = self.nodes_["feature"] != LEAF
        totals = np.bincount(self.nodes_["feature"][splits], credit[splits], len(self.used_features_))
        return self._per_feature(totals / (totals.sum() or 1))


def importance_table(shares: pd.Series) -> pd.DataFrame:
    return shares[shares > 0].sort_values(ascending=False, kind="stable").reset_index()
