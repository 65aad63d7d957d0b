"""The rows of metrics.tsv."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sigproof.stats.cox import two_sided_p
from sigproof.stats.hazard_ratio import Z_95
from sigproof.tasks.estimate import EVERYONE, Estimate, Group, Measure

COLUMNS = ["model", "group", "metric", "estimate", "lower", "upper", "p", "n"]
# Two patients in different folds each help to predict the other, so their pair enters a cross-validated metric
# twice. Without signal that doubles its variance, and with signal the effect fades. docs/validation.md gives the
# measured coverage.
CROSS_VALIDATION_INFLATION = np.sqrt(2)


@dataclass(frozen=True)
class Test:
    """A one-sided permutation test."""

    scheme: str
    statistic: float
    draws: np.ndarray  # the statistic on shuffled data
    p: float
    permutations: int  # that it took
    p_adjusted: float  # allowing for the other models


@dataclass(frozen=True)
class Metric:
    model: str
    measure: Measure
    group: Group
    estimate: float
    lower: float
    upper: float
    n: int
    textbook_p: float = np.nan  # two-sided, where that is valid
    reason: str = ""  # why there is no estimate
    external: bool = False
    test: Test | None = None

    @property
    def p(self) -> float:
        return self.test.p if self.test and not self.reason else self.textbook_p

    @property
    def strength(self) -> float:
        """Above 0 where the estimate lies on the better side of chance."""
        return self.measure.better * (self.estimate - self.measure.chance)

    @property
    def clearly_better(self) -> bool:
        """Whether the whole interval lies on the better side of chance."""
        return self.strength > 0 and not np.isnan(self.lower) and not self.allows(self.measure.chance)

    def allows(self, value: float) -> bool:
        return self.lower <= value <= self.upper

    @property
    def group_label(self) -> str:
        return f"external {self.group.label}".removesuffix(" all") if self.external else self.group.label

    def __str__(self) -> str:
        if self.reason:
            return f"not estimable ({self.reason})"
        interval = "" if np.isnan(self.lower) else f" (95% interval {self.lower:.2f} to {self.upper:.2f})"
        return f"{self.estimate:.2f}{interval}"


class Metrics(list[Metric]):
    def where(self, **fields: Any) -> "Metrics":
        return Metrics(row for row in self if all(getattr(row, key) == fields[key] for key in fields))

    def find(self, model: str, measure: Measure, group: Group = EVERYONE, external: bool = False) -> Metric:
        return self.where(model=model, measure=measure, group=group, external=external)[0]

    def table(self) -> pd.DataFrame:
        rows = (
            (row.model, row.group_label, row.measure.key, row.estimate, row.lower, row.upper, row.p, row.n)
            for row in self
        )
        return pd.DataFrame(rows, columns=COLUMNS)


def _wilson(share: float, margin: float) -> tuple[float, float]:
    """Wilson's interval for a proportion that has this margin of error, which keeps it within 0 and 1."""
    if not 0 < share < 1:
        return np.nan, np.nan
    pull = margin**2 / (share * (1 - share))
    centre, half = share + pull / 2, np.sqrt(margin**2 + pull**2 / 4)
    return (centre - half) / (1 + pull), (centre + half) / (1 + pull)


def _summary(model: str, repeats: list[Estimate], external: bool) -> Metric:
    """Repeats reuse the same patients, so averaging them is not taken to narrow the interval."""
    first, known = repeats[0], [repeat for repeat in repeats if not np.isnan(repeat.value)]
    measure, n = first.measure, round(np.mean([repeat.n for repeat in repeats]))
    if not known:
        return Metric(model, measure, first.group, np.nan, np.nan, np.nan, n, np.nan, first.reason, external)
    value = float(np.mean([repeat.value for repeat in known]))
    se = np.sqrt(pd.Series([repeat.se**2 for repeat in known]).mean())
    dependent = first.predicted and not external
    margin = Z_95 * se * (CROSS_VALIDATION_INFLATION if dependent else 1) if se > 0 else np.nan
    bounds, p = value + np.array([0, -margin, margin]), np.nan
    if measure.scale == "log":
        bounds, p = np.exp(bounds), np.nan if dependent else float(two_sided_p(np.array(value / se)))
    elif measure.scale == "share":
        bounds[1:] = _wilson(value, margin)
    return Metric(model, measure, first.group, bounds[0], bounds[1], bounds[2], n, p, "", external)


def summarised(model: str, estimates: Iterable[Estimate], external: bool = False) -> Metrics:
    """One row for each measure and group, from their estimates in every repeat."""
    repeats: dict[tuple[Measure, Group], list[Estimate]] = {}
    for estimate in estimates:
        repeats.setdefault((estimate.measure, estimate.group), []).append(estimate)
    return Metrics(_summary(model, each, external) for each in repeats.values())
