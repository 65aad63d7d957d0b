"""What is measured, in whom, and how an estimate gets its textbook standard error."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from sigproof.arrays import Integers
from sigproof.tasks.calls import Calls

Statistic = Callable[[Integers], float]  # of some rows

MOST_REPLICATES = 60


class Measure(NamedTuple):
    key: str  # in metrics.tsv
    label: str
    scale: Literal["linear", "log", "share"]  # "share" is for values between 0 and 1
    chance: float = 0  # its value where there is nothing to find
    better: int = 1  # -1 if a lower value is better
    limit: float = np.inf  # how far from 0 it can lie

    def from_statistic(self, value: Any) -> Any:
        """A ratio's statistic is its log, turned so that higher is better."""
        return np.exp(self.better * value) if self.scale == "log" else value

    @property
    def name(self) -> str:
        """The label within a sentence."""
        return self.label[0].lower() + self.label[1:] if self.label[1].islower() else self.label


class Group(NamedTuple):
    label: str  # in metrics.tsv
    kind: Literal["everyone", "class", "arm", "level", "fold", "quartile", "term"]


EVERYONE = Group("all", "everyone")


class Estimate(NamedTuple):
    measure: Measure
    group: Group
    value: float  # a log, on the scale "log"
    se: float
    n: int
    reason: str = ""  # why there is no value
    predicted: bool = True  # whether it rests on the predictions
    trials: float = np.nan  # the patients behind a rate, which give its interval where it is 0 or 1


def wilson_at_zero(trials: float, z: float) -> float:
    """How far Wilson's interval reaches from a rate of 0 or 1, where the jackknife sees no spread."""
    return z**2 / (trials + z**2) if trials > 0 else np.nan


def within_folds(calls: Calls, statistic: Statistic, pairs: Statistic) -> Statistic:
    """Scores from different folds cannot be compared. Every pair of patients within a fold counts alike."""

    def pooled(rows: Integers) -> float:
        weighed = [(statistic(fold), count) for fold in calls.by_fold(rows) if (count := pairs(fold))]
        return (
            sum(value * count for value, count in weighed) / sum(count for _, count in weighed)
            if weighed
            else np.nan
        )

    return pooled


def jackknifed(
    measure: Measure, group: Group, statistic: Statistic, rows: Integers, lacking: str
) -> Estimate:
    """`lacking` says why the statistic can be undefined."""
    if not len(rows) or np.isnan(value := statistic(rows)):
        return Estimate(measure, group, np.nan, np.nan, len(rows), lacking if len(rows) else "no patients")
    count = min(len(rows), MOST_REPLICATES)
    left_out = np.arange(len(rows)) % count
    replicates = [statistic(rows[left_out != part]) for part in range(count)] if count > 2 else [np.nan]
    return Estimate(measure, group, value, np.sqrt(np.var(replicates) * (count - 1)), len(rows))
