"""What the estimators share: checking samples × features input and matching features by name."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Integers
from sigproof.errors import InputError, some
from sigproof.runtime.startup import postponing

with postponing("scipy.stats"):
    from sklearn.base import BaseEstimator
    from sklearn.exceptions import NotFittedError
    from sklearn.utils import check_array

# "levels" are logs that keep each gene's mean and spread. A "formula" learns from those, and scores plain logs.
Form = Literal["scaled", "levels", "formula"]


def strata_of(y: Any) -> tuple[Integers, list[Any]]:
    """Each patient's stratum as a number from 0, and the strata's names if `y` has any."""
    if not (isinstance(y, pd.DataFrame) and "stratum" in y):
        return np.zeros(len(y), np.intp), []
    codes, names = pd.factorize(y["stratum"], sort=True)
    if (codes < 0).any():
        raise InputError("Some patients have no stratum. Give them one, or remove them.")
    return codes, names.tolist()


def seed_from(random_state: Any) -> int:
    """One integer seed from anything that scikit-learn accepts as `random_state`."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    return int(np.random.default_rng(random_state).integers(2**31))


def finite_matrix(table: pd.DataFrame) -> NDArray[np.float64]:
    values = table.to_numpy(np.float64)
    complete = np.isfinite(values).all(axis=0)
    if not complete.all():
        raise InputError(
            f"X has missing or infinite values in {some(table.columns[~complete])}. Impute them."
        )
    return values


def without_columns(table: pd.DataFrame, names: Any) -> pd.DataFrame:
    """Where they come last, as a study's covariates do, this makes no copy."""
    kept = ~table.columns.isin(names)
    return table.iloc[:, : kept.sum()] if kept[: kept.sum()].all() else table.loc[:, kept]


def _as_table(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    try:
        return pd.DataFrame(check_array(X, dtype=None, ensure_all_finite=False))
    except (TypeError, ValueError) as error:
        raise InputError(f"X must be samples × features. {error}") from None


class Estimator(BaseEstimator):
    """The base of sigproof's models. docs/architecture.md lists what a study asks of a model."""

    no_signature_ = ""  # why the fit found nothing, in which case every patient gets the same score
    scores_left_out = False  # `training_scores_` are as if each patient had been left out of the whole fit
    takes_strata = False  # a one-arm model whose `y` may have the column `stratum`
    form: Form | None = "scaled"  # of the expression that a study gives it

    def check_settings(self) -> None:
        """Raise InputError for constructor arguments that no fit could use."""

    def check_outcome(self, y: Any) -> None:
        """Raise InputError if these patients are too few for the model."""

    def _training_table(self, X: Any, y: Any) -> pd.DataFrame:
        """X as a table, remembering its features. An array's features are numbered from 0."""
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        table, y = _as_table(X), y if hasattr(y, "__len__") else np.asarray(y)
        if len(table) != len(y):
            raise InputError(f"X has {len(table)} rows and y has {len(y)}. X must be samples × features.")
        labelled = isinstance(X, pd.DataFrame) and isinstance(y, pd.DataFrame | pd.Series)
        if labelled and not table.index.equals(y.index) and set(table.index) == set(y.index):
            raise InputError("X and y list the same samples in different orders. Pass y.loc[X.index].")
        if table.columns.has_duplicates:
            raise InputError(f"X repeats the features {some(table.columns[table.columns.duplicated()])}.")
        self.feature_names_in_ = table.columns.to_numpy(object)
        self.n_features_in_ = table.shape[1]
        self.no_signature_ = ""
        return table

    def _scoring_table(self, X: Any, needed: Any = None) -> pd.DataFrame:
        """The `needed` features of X (by default all that were fitted), in that order."""
        if not hasattr(self, "feature_names_in_"):
            raise NotFittedError(f"Fit this {type(self).__name__} before using it.")
        table, fitted = _as_table(X), self.feature_names_in_
        if not isinstance(X, pd.DataFrame):
            if table.shape[1] != len(fitted):
                name = type(self).__name__
                raise InputError(
                    f"X has {table.shape[1]} features, but {name} is expecting {len(fitted)} features as input."
                )
            table.columns = pd.Index(fitted.tolist())
        wanted = pd.Index(fitted.tolist() if needed is None else needed)
        if table.columns.equals(wanted):
            return table
        places = table.columns.get_indexer_for(wanted)
        if (places < 0).any():
            absent = wanted.difference(table.columns, sort=False)
            raise InputError(f"X lacks the features {some(absent)}, which the model needs.")
        return table.take(places, axis=1)

    def details(self) -> dict[str, pd.DataFrame]:
        """Small tables that explain the fit. A study collects them from every fold."""
        return {}
