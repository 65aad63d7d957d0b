"""Clinical columns as numbers, coded the same way for training and new patients."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.errors import InputError, some


def _level_name(value: object) -> str:
    """One name for 2, 2.0 and "2", since a column's type depends on the other patients in its file."""
    return str(value).removesuffix(".0")


def _levels_of(column: pd.Series) -> NDArray[np.object_]:
    """Each patient's level, or None."""
    codes, values = pd.factorize(column)
    return np.array([*map(_level_name, values), None], dtype=object)[codes]


def _numbers_of(column: pd.Series) -> NDArray[np.float64]:
    plain = column if pd.api.types.is_numeric_dtype(column) else column.astype(object)
    numbers = pd.to_numeric(plain, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    wrong = ~np.isfinite(numbers) & column.notna().to_numpy()
    if wrong.any():
        raise InputError(
            f"The covariate {column.name!r} must hold finite numbers or be empty; "
            f"found {some(column[wrong].unique())}."
        )
    return numbers


def present_means(coded: NDArray[np.float64]) -> NDArray[np.float64]:
    """Over the patients, which are the last axis but one."""
    return np.nansum(coded, axis=-2) / np.maximum((~np.isnan(coded)).sum(axis=-2), 1)


def covariate_names(covariates: Any) -> list:
    if isinstance(covariates, str | None) or not len(covariates):
        raise InputError("Name the clinical columns as a list: covariates=['age', 'stage'].")
    return list(dict.fromkeys(covariates))


class CovariateEncoder:
    """Numbers pass through. Any other column becomes one 0/1 column per level after its first.

    A missing value takes the training mean of each column it feeds. So does a level that training never saw.
    `names_` names the output columns, as "age" or "sex=male".
    """

    def fit(self, table: pd.DataFrame, training: Any = slice(None)) -> Self:
        """Only the levels' names come from rows other than the `training` ones."""
        self.levels_: dict[Any, list[str] | None] = {}
        self.names_: list[str] = []
        for name, column in table.items():
            if pd.api.types.is_numeric_dtype(column):
                self.levels_[name] = None
                self.names_.append(str(name))
            else:
                levels = list(dict.fromkeys(map(_level_name, pd.factorize(column, sort=True)[1])))
                self.levels_[name] = levels
                self.names_ += [f"{name}={level}" for level in levels[1:]]
        self.means_ = present_means(self.coded(table)[training])
        return self

    def transform(self, table: pd.DataFrame) -> NDArray[np.float64]:
        """Patients × `names_`, with no missing values."""
        coded = self.coded(table)
        return np.where(np.isnan(coded), self.means_, coded)

    def coded(self, table: pd.DataFrame) -> NDArray[np.float64]:
        """The same, with NaN where a value is missing."""
        absent = [name for name in self.levels_ if name not in table]
        if absent:
            raise InputError(f"The covariates {some(absent)} are missing. Add those columns.")
        parts = [np.empty((len(table), 0))]
        for name, levels in self.levels_.items():
            if levels is None:
                parts.append(_numbers_of(table[name])[:, None])
                continue
            given = _levels_of(table[name])
            member = given[:, None] == np.array(levels, dtype=object)
            known = member.any(axis=1)
            parts.append(np.where(known[:, None], member[:, 1:], np.nan))
        return np.hstack(parts)
