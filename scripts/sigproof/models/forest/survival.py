"""The random survival forest (Ishwaran et al. 2008), following randomForestSRC 2.9.3."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from sigproof.arrays import Floats
from sigproof.data.outcomes import survival_outcome
from sigproof.errors import InputError, some, whole_number
from sigproof.models.base import seed_from
from sigproof.models.forest.encoding import find_levels, survival_data, with_features
from sigproof.models.forest.ensemble import mean_curves, mean_values
from sigproof.models.forest.estimator import Forest, importance_table
from sigproof.models.forest.importance import permutation_importance
from sigproof.models.forest.layout import Data
from sigproof.models.forest.tuning import (
    Settings,
    event_times,
    grow_survival,
    oob_c_index,
    prune_features,
    tune_nsplit,
    tune_size,
)
from sigproof.stats.concordance import c_index

_PROPORTIONAL_HAZARDS_P = 0.05


def passes_screen(screen: pd.DataFrame, q: float) -> NDArray[np.bool_]:
    """Rows of `cox_screen` with a Benjamini-Hochberg q-value below `q` and a Schoenfeld p of 0.05 or more."""
    from scipy.stats import false_discovery_control

    passed = screen["p"].notna().to_numpy(copy=True)
    if passed.any():
        passed[passed] = false_discovery_control(screen["p"][passed]) < q
    return passed & (screen["schoenfeld_p"] >= _PROPORTIONAL_HAZARDS_P).to_numpy()


def _share(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 < float(value) <= 1:
        raise InputError(f"{name} must be above 0 and at most 1; got {value!r}.")
    return float(value)


class SurvivalForest(Forest):
    """Trees with log-rank splits, each on a share of the patients. docs/methods/forest.md has the settings.

    Screening, tuning and pruning see every training patient, so they flatter `oob_c_index_`.

    Examples
    --------
    >>> forest = SurvivalForest(n_estimators=50, random_state=0).fit(X[:150], survival[:150])
    >>> forest.predict_survival(X[150:], [12, 24]).shape
    (50, 2)
    """

    def __init__(
        self,
        n_estimators: int = 1000,
        mtry: int | None = None,
        nodesize: int = 15,
        nsplit: int = 10,
        sample_fraction: float = 0.632,
        screen_q: float | None = None,
        tune: bool = False,
        prune: bool = False,
        tune_nsplit: bool = False,
        covariates: Sequence[str] = (),
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.mtry = mtry
        self.nodesize = nodesize
        self.nsplit = nsplit
        self.sample_fraction = sample_fraction
        self.screen_q = screen_q
        self.tune = tune
        self.prune = prune
        self.tune_nsplit = tune_nsplit
        self.covariates = covariates
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """`X` is samples × features, and `y` has `time` and `event` for each sample."""
        settings, table = self._checked_settings(), self._training_table(X, y)
        absent = [name for name in self.covariates or () if name not in table.columns]
        if absent:
            raise InputError(f"X lacks the covariates {some(absent)}.")
        self.seed_, self.levels_ = seed_from(self.random_state), find_levels(table)
        self.searches_: dict[str, pd.DataFrame] = {}
        data = survival_data(table, y, self.levels_)
        kept, settings = self._search(table, data, settings)
        data = with_features(data, kept)
        self.selected_features_ = table.columns[kept].to_numpy(object)
        self.mtry_, self.nodesize_, self.nsplit_ = (
            settings.mtry_among(len(kept)),
            settings.nodesize,
            settings.nsplit,
        )
        self.event_times_ = event_times(data)
        trees = grow_survival(data, settings, self.seed_, self.n_jobs)
        self.oob_scores_ = self._keep(trees, table.columns[kept], data.values)
        self.oob_c_index_ = oob_c_index(data, self.oob_scores_)
        return self

    @property
    def scores_left_out(self) -> bool:  # type: ignore[override]
        """Out of bag, unless features or settings were chosen on all the training patients."""
        return not (self.screen_q or self.tune or self.prune or self.tune_nsplit)

    def check_settings(self) -> None:
        self._checked_settings()

    def _checked_settings(self) -> Settings:
        settings = Settings(
            whole_number("n_estimators", self.n_estimators),
            None if self.mtry is None else whole_number("mtry", self.mtry),
            whole_number("nodesize", self.nodesize),
            whole_number("nsplit", self.nsplit, 0),
            _share("sample_fraction", self.sample_fraction),
        )
        if settings.sample_fraction == 1 and (self.prune or self.tune_nsplit):
            raise InputError("prune and tune_nsplit need out-of-bag patients. Set sample_fraction below 1.")
        return settings

    def _search(
        self, table: pd.DataFrame, data: Data, settings: Settings
    ) -> tuple[NDArray[np.intp], Settings]:
        """The features and settings of the final forest, found in the order of Mosquera Orgueira 2020."""
        if not data.weight.any():
            self.no_signature_ = "no patient has an event"
            return np.arange(0), settings
        kept = np.arange(table.shape[1]) if self.screen_q is None else self._screen(table, data)
        if self.tune and len(kept):
            trials = self.searches_["tuning"] = tune_size(
                with_features(data, kept), settings.nsplit, self.seed_, self.n_jobs
            )
            settings = settings._replace(mtry=int(trials["mtry"][0]), nodesize=int(trials["nodesize"][0]))
        if self.prune and len(kept):
            left, self.searches_["pruning"] = prune_features(
                with_features(data, kept), settings, self.seed_, self.n_jobs
            )
            kept = kept[left]
            self.no_signature_ = "" if len(kept) else "pruning left no feature"
        if self.tune_nsplit and len(kept):
            trials = self.searches_["nsplit"] = tune_nsplit(
                with_features(data, kept), settings, self.seed_, self.n_jobs
            )
            settings = settings._replace(nsplit=int(trials["nsplit"][0]))
        return kept, settings

    def _screen(self, table: pd.DataFrame, data: Data) -> NDArray[np.intp]:
        from sigproof.stats.cox import cox_screen

        q = _share("screen_q", self.screen_q)
        kept = table.columns.isin([*(self.covariates or ()), *self.levels_])
        genes = np.flatnonzero(~kept)
        if len(genes):
            screen = cox_screen(data.target, data.weight > 0, table.iloc[:, genes], n_jobs=self.n_jobs)
            kept[genes] = passes_screen(screen, q)
            if not kept[genes].any():
                self.no_signature_ = f"no feature passed the Cox screen at q < {q:g}"
                return np.arange(0)
        return np.flatnonzero(kept)

    def predict(self, X: Any) -> Floats:
        """Mortality for each row of `X`: the mean cumulative hazard, summed over the training event times."""
        return self._scores(X)

    def score(self, X: Any, y: Any) -> float:
        """Harrell's C-index."""
        return c_index(*survival_outcome(y), self.predict(X))

    def predict_survival(self, X: Any, times: ArrayLike) -> Floats:
        """Samples × times: the mean of the leaves' Kaplan-Meier curves."""
        return self._curves(self._values(X), times, out_of_bag=False)

    def oob_survival(self, X: Any, times: ArrayLike) -> Floats:
        """As `predict_survival` for the training table X, from the trees that did not draw each patient."""
        return self._curves(self._training_values(X), times, out_of_bag=True)

    def permutation_importance(self, X: Any, y: Any) -> pd.Series:
        """Per feature, the out-of-bag C-index lost by shuffling it. X and y are the training data."""
        data = survival_data(self._training_values(X).T, y)
        return self._per_feature(permutation_importance(self._trees, data, self.seed_, self.n_jobs))

    def _training_values(self, X: Any) -> NDArray[np.float32]:
        values = self._values(X)
        same = values.shape[1] == len(self.oob_scores_)
        if same and not self.no_signature_:
            same = np.allclose(
                mean_values(self._trees, values, True, self.n_jobs), self.oob_scores_, equal_nan=True
            )
        if not same:
            raise InputError("Out-of-bag results need the table that the forest was fitted on, in its order.")
        return values

    def _curves(self, values: NDArray[np.float32], times: ArrayLike, out_of_bag: bool) -> Floats:
        asked = np.atleast_1d(np.asarray(times, np.float64))
        if asked.ndim != 1 or np.isnan(asked).any():
            raise InputError("times must be a list of numbers.")
        return mean_curves(self._trees, values, out_of_bag, self.n_jobs, self.event_times_, asked)

    def details(self) -> dict[str, pd.DataFrame]:
        """`importance` is each feature's share of the splits, each counted by the patients that it divides.

        That costs nothing, and unlike summed log-rank statistics it is not swayed by small nodes.
        """
        shares = self._shares(self.nodes_["stop"] - self.nodes_["start"])
        chosen = [len(self.selected_features_), self.mtry_, self.nodesize_, self.nsplit_]
        settings = pd.DataFrame([chosen], columns=["features", "mtry", "nodesize", "nsplit"])
        return {"importance": importance_table(shares), "settings": settings}
