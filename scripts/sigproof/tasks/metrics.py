"""The rows of metrics.tsv."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sigproof.stats.cox import two_sided_p
from sigproof.stats.hazard_ratio import Z_95
from sigproof.stats.intervals import wilson
from sigproof.tasks.estimate import Estimate, Group, Measure, wilson_at_zero
from sigproof.tasks.shown.words import decimal, ratio

COLUMNS = ["model", "group", "metric", "estimate", "lower", "upper", "p", "n", "cohort"]
# Two patients in different folds each help to predict the other, so their pair enters a cross-validated metric
# twice. Without signal that doubles its variance, and with signal the effect fades. docs/validation.md gives the
# measured coverage.
CROSS_VALIDATION_INFLATION = np.sqrt(2)
LEVEL = 0.05
_WIDEST_RATIOS = 10_000


@dataclass(frozen=True)
class Test:
    """A one-sided permutation test."""

    scheme: str
    statistic: float
    draws: np.ndarray  # the statistic on shuffled data
    p: float
    p_adjusted: float  # allowing for the other models

    @property
    def permutations(self) -> int:
        return len(self.draws)


@dataclass(frozen=True)
class Metric:
    model: str
    measure: Measure
    group: Group
    n: int
    estimate: float = np.nan
    lower: float = np.nan
    upper: float = np.nan
    se: float = np.nan  # the textbook one, of a ratio's log
    textbook_p: float = np.nan  # two-sided, where that is valid
    reason: str = ""  # why there is no estimate
    external: bool = False
    cohort: str = ""  # in a row about one cohort alone
    test: Test | None = None

    @property
    def p(self) -> float:
        return self.test.p if self.test else self.textbook_p

    @property
    def strength(self) -> float:
        """Above 0 where the estimate lies on the better side of chance."""
        return self.measure.better * (self.estimate - self.measure.chance)

    @property
    def is_shown(self) -> bool:
        """By its permutation test. Cross-validation has a low bias, so beating the shuffles is not enough."""
        nothing = self.measure.chance if self.measure.scale == "share" else 0
        return bool(self.test and self.test.p_adjusted <= LEVEL and self.test.statistic > nothing)

    @property
    def clearly_worse(self) -> bool:
        return self.strength < 0 and not np.isnan(self.lower) and not self.allows(self.measure.chance)

    @property
    def clearly_better(self) -> bool:
        """Whether the whole interval lies on the better side of chance."""
        return self.strength > 0 and not np.isnan(self.lower) and not self.allows(self.measure.chance)

    def allows(self, value: float) -> bool:
        return bool(self.lower <= value <= self.upper)

    @property
    def group_label(self) -> str:
        return f"external {self.group.label}".removesuffix(" all") if self.external else self.group.label

    def __str__(self) -> str:
        if self.reason:
            return f"not estimable ({self.reason})"
        number = ratio if self.measure.scale == "log" else decimal
        if np.isnan(self.lower):
            return number(self.estimate)
        return f"{number(self.estimate)} (95% interval {number(self.lower)} to {number(self.upper)})"


class Metrics(list[Metric]):
    def where(self, **fields: Any) -> "Metrics":
        return Metrics(row for row in self if all(getattr(row, key) == fields[key] for key in fields))

    def overall(self, external: bool) -> "Metrics":
        """The rows about all patients of the cross-validation, or of the external cohorts."""
        rows = self.where(external=external)
        return rows.where(cohort="") or rows

    def table(self) -> pd.DataFrame:
        rows = (
            (
                row.model,
                row.group_label,
                row.measure.key,
                row.estimate,
                row.lower,
                row.upper,
                row.p,
                row.n,
                row.cohort,
            )
            for row in self
        )
        return pd.DataFrame(rows, columns=COLUMNS)


def _summary(model: str, repeats: list[Estimate], independent: bool) -> Metric:
    """Repeats reuse the same patients, so averaging them is not taken to narrow the interval."""
    first, reasons = repeats[0], [repeat.reason for repeat in repeats if np.isnan(repeat.value)]
    row = Metric(model, first.measure, first.group, round(np.mean([repeat.n for repeat in repeats])))
    if reasons:
        return replace(
            row,
            reason=reasons[0]
            + f", in {len(reasons)} of {len(repeats)} repeats" * (len(reasons) < len(repeats)),
        )
    value, se = (
        np.mean([repeat.value for repeat in repeats]),
        np.sqrt(np.mean([repeat.se**2 for repeat in repeats])),
    )
    independent = independent or not first.predicted
    z = Z_95 * (1 if independent else CROSS_VALIDATION_INFLATION)
    margin = z * se if se > 0 else np.nan
    bounds, p = (value + np.array([0, -margin, margin])).clip(-row.measure.limit, row.measure.limit), np.nan
    if row.measure.scale == "log":
        if 2 * margin > np.log(_WIDEST_RATIOS):
            return replace(
                row, reason="too few outcomes: its interval would span more than a factor of 10,000"
            )
        bounds, p = np.exp(bounds), float(two_sided_p(np.array(value / se))) if independent else np.nan
    elif row.measure.scale == "share" and value in (0, 1):
        reach = wilson_at_zero(sum(repeat.trials for repeat in repeats) / len(repeats), z)
        bounds[1:] = np.clip([value - reach, value + reach], 0, 1)
    elif row.measure.scale == "share":
        bounds[1:] = wilson(value, margin)
    return replace(row, estimate=bounds[0], lower=bounds[1], upper=bounds[2], se=se, textbook_p=p)


def summarised(
    model: str, estimates: Iterable[Estimate], cohort: str = "", external: bool = False
) -> Metrics:
    """One row for each measure and group, from their estimates in every repeat.

    A named cohort was scored by models that saw none of it, so the textbook's intervals hold there.
    """
    repeats: dict[tuple[Measure, Group], list[Estimate]] = {}
    for estimate in estimates:
        repeats.setdefault((estimate.measure, estimate.group), []).append(estimate)
    return Metrics(
        replace(_summary(model, each, bool(cohort)), cohort=cohort, external=external)
        for each in repeats.values()
    )
