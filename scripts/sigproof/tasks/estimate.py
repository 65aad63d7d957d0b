"""What is measured, in whom, and how an estimate gets its textbook standard error."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from sigproof.arrays import Integers
from sigproof.tasks.calls import Calls

Statistic = Callable[[Integers], float]  # of some rows

_MOST_REPLICATES = 40


class Measure(NamedTuple):
    key: str  # in metrics.tsv
    label: str
    scale: Literal["linear", "log", "share"]  # "share" is for values between 0 and 1
    chance: float = 0  # its value where there is nothing to find
    better: int = 1  # -1 if a lower value is better

    @property
    def name(self) -> str:
        """The label within a sentence."""
        return self.label[0].lower() + self.label[1:] if self.label[1].islower() else self.label


class Group(NamedTuple):
    label: str  # in metrics.tsv
    kind: Literal["everyone", "class", "level", "fold", "quartile"]


EVERYONE = Group("all", "everyone")


class Estimate(NamedTuple):
    measure: Measure
    group: Group
    value: float  # a log, on the scale "log"
    se: float
    n: int
    reason: str = ""  # why there is no value
    predicted: bool = True  # whether it rests on the predictions


def mean_over(statistic: Statistic, parts: list[Integers]) -> float:
    """Over the parts in which it can be estimated."""
    values = [value for value in map(statistic, parts) if not np.isnan(value)]
    return float(np.mean(values)) if values else np.nan


def _jackknife_variance(statistic: Statistic, rows: Integers, patients: Integers) -> float:
    groups = np.unique(patients[rows], return_inverse=True)[1] % _MOST_REPLICATES
    if groups.max() < 2:
        return np.nan
    return float(
        np.var([statistic(rows[groups != group]) for group in range(groups.max() + 1)]) * groups.max()
    )


def jackknifed(
    measure: Measure, group: Group, statistic: Statistic, parts: list[Integers], calls: Calls
) -> Estimate:
    """The mean of a statistic over `parts`, which are the folds or one pool of everyone."""
    size = sum(map(len, parts))
    parts = [rows for rows in parts if len(rows) and not np.isnan(statistic(rows))]
    if not parts:
        return Estimate(measure, group, np.nan, np.nan, size, "too few patients or outcomes to compare")
    patients = calls.patients["patient"]
    variance = mean_over(lambda rows: _jackknife_variance(statistic, rows, patients), parts) / len(parts)
    return Estimate(measure, group, mean_over(statistic, parts), np.sqrt(variance), size)
