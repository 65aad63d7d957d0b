"""An estimate with its textbook standard error, and the ways that measures get one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.data.cohort import Cohort
from sigproof.data.study import TASKS, Study
from sigproof.stats.hazard_ratio import HazardRatio

Rows = NDArray[np.intp]
Statistic = Callable[[Rows], float]
Scale = Literal["linear", "log", "share"]
_MOST_REPLICATES, _MOST_LEVELS = 40, 6


class Estimate(NamedTuple):
    group: str
    metric: str
    value: float  # a log, for the scale "log"
    se: float
    scale: Scale  # "share" is for values between 0 and 1
    n: int
    reason: str = ""  # why there is no value
    predicted: bool = True  # whether it rests on the predictions


@dataclass(frozen=True)
class Calls:
    """One model's predictions in one repeat, or on the external cohort."""

    study: Study
    cohort: Cohort
    table: pd.DataFrame  # by sample: fold, score, class and the cohort's roles
    times: NDArray[np.float64]  # up to the horizon, which is the last
    clinical: NDArray[np.float64] | None = None  # the scores that this model should add to
    survival: NDArray[np.float64] | None = None  # samples × times

    def __getitem__(self, column: str) -> NDArray:
        return self.table[column].to_numpy()

    @cached_property
    def high(self) -> NDArray[np.bool_]:
        return self["class"] == TASKS[self.study.task].classes[1]

    @cached_property
    def everyone(self) -> Rows:
        return np.arange(len(self.table))

    def by_fold(self, rows: Rows) -> list[Rows]:
        folds = self["fold"][rows]
        return [rows[folds == fold] for fold in pd.unique(folds)]

    def levels(self) -> Iterator[tuple[str, Rows]]:
        """The patients at each level of each covariate. A number with many values is cut at its median."""
        for name, column in self.cohort.covariates.loc[self.table.index].items():
            if column.nunique() <= _MOST_LEVELS:
                for level in sorted(column.dropna().unique()):
                    yield (
                        f"{name} = {level if isinstance(level, str) else f'{level:g}'}",
                        np.flatnonzero(column == level),
                    )
            elif column.dtype != "category":
                yield f"{name} ≤ {column.median():g}", np.flatnonzero(column <= column.median())
                yield f"{name} > {column.median():g}", np.flatnonzero(column > column.median())


def from_hazard_ratio(group: str, metric: str, ratio: HazardRatio, patients: NDArray[np.int64]) -> Estimate:
    """Samples of one patient are taken to repeat each other, which multiplies the variance by Σm²/Σm."""
    samples_each = np.bincount(patients, minlength=1)
    repetition = (samples_each**2).sum() / max(len(patients), 1)
    return Estimate(group, metric, ratio.log_hr, ratio.se * np.sqrt(repetition), "log", ratio.n, ratio.reason)


def mean_over(statistic: Statistic, parts: list[Rows]) -> float:
    """Over the parts in which it can be estimated."""
    values = [value for value in map(statistic, parts) if not np.isnan(value)]
    return float(np.mean(values)) if values else np.nan


def _jackknife_variance(statistic: Statistic, rows: Rows, patients: NDArray[np.int64]) -> float:
    groups = np.unique(patients[rows], return_inverse=True)[1] % _MOST_REPLICATES
    if groups.max() < 2:
        return np.nan
    return float(
        np.var([statistic(rows[groups != group]) for group in range(groups.max() + 1)]) * groups.max()
    )


def jackknifed(
    group: str, metric: str, statistic: Statistic, parts: list[Rows], calls: Calls, scale: Scale
) -> Estimate:
    """The mean of a statistic over `parts`, which are the folds or one pool of everyone."""
    size = sum(map(len, parts))
    parts = [rows for rows in parts if len(rows) and not np.isnan(statistic(rows))]
    if not parts:
        return Estimate(group, metric, np.nan, np.nan, scale, size, "too few patients or outcomes to compare")
    patients = calls["patient"]
    variance = mean_over(lambda rows: _jackknife_variance(statistic, rows, patients), parts) / len(parts)
    return Estimate(group, metric, mean_over(statistic, parts), np.sqrt(variance), scale, size)
