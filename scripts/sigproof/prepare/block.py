"""The values on their way through the steps, and what every step provides."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Positions = NDArray[np.intp]

_CACHE_CELLS = 100_000


@dataclass
class Block:
    """A private copy, which steps change in place. Its columns are `features[columns]`, in rising order."""

    values: Floats
    samples: pd.Index
    features: pd.Index
    columns: Positions
    batch: NDArray[np.object_] | None  # text, or None for a sample without a label

    def keep(self, columns: Positions) -> None:
        if len(columns) < len(self.columns):
            self.values, self.columns = self.take(columns), columns

    def take(self, columns: Positions) -> Floats:
        if len(columns) == len(self.columns):
            return self.values
        return self.values.take(np.searchsorted(self.columns, columns), axis=1)

    def by_feature(self, parameters: Floats) -> Floats:
        """Parameters of the current columns, spread out so that `[..., columns]` finds them later."""
        spread = np.full((*parameters.shape[:-1], len(self.features)), np.nan)
        spread[..., self.columns] = parameters
        return spread


class Step:
    """A step learns from the training block, and then treats each sample on its own."""

    def fit(self, block: Block) -> list[str]:
        """Learn the parameters, and return sentences about what was dropped or left alone."""
        return []

    def apply(self, block: Block) -> None:
        """Change the block's values."""

    def needs(self) -> Positions:
        """The features that the step reads in order to transform any other."""
        return np.empty(0, np.intp)

    def describe(self) -> str:
        """A phrase for the report; empty if the step does nothing worth saying."""
        return ""


def moments(values: Floats, rows: Positions | None = None) -> tuple[Floats, Floats]:
    """Each column's mean and sum of squared deviations, in one pass that stays in the processor's cache.

    Measuring from the first row keeps the precision, and gives exactly 0 for a constant column.
    """
    rows = np.arange(len(values)) if rows is None else rows
    origin = values[rows[0]]
    total, squares = np.zeros_like(origin), np.zeros_like(origin)
    for some_rows in np.array_split(rows, min(len(rows), 1 + len(rows) * len(origin) // _CACHE_CELLS)):
        deviations = values[some_rows]
        deviations -= origin
        total += deviations.sum(axis=0)
        squares += np.einsum("ij,ij->j", deviations, deviations)
    return origin + total / len(rows), np.maximum(squares - total**2 / len(rows), 0)


def mean_and_sd(values: Floats) -> tuple[Floats, Floats]:
    """The sample standard deviation, and 0 for a column that varies by rounding error alone."""
    mean, squares = moments(values)
    sd = np.sqrt(squares / max(len(values) - 1, 1))
    return mean, np.where(sd > 1e-12 * np.abs(mean), sd, 0.0)


def present_means(values: Floats) -> Floats:
    """Column means that skip missing values; NaN where there are none to average."""
    means = values.mean(axis=0)
    gaps = np.isnan(means)
    with np.errstate(invalid="ignore"):
        means[gaps] = np.nansum(values[:, gaps], axis=0) / (~np.isnan(values[:, gaps])).sum(axis=0)
    return means
