"""Hazard ratios for tables."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from sigproof.arrays import Floats
from sigproof.stats.cox import cox_fit, two_sided_p
from sigproof.stats.estimable import estimable

Z_95 = NormalDist().inv_cdf(0.975)


class HazardRatio(NamedTuple):
    """NaN, with a reason, where it cannot be estimated. The interval and p are the textbook Wald ones."""

    log_hr: float
    se: float
    n: int
    reason: str = ""

    @property
    def hr(self) -> float:
        return float(np.exp(self.log_hr))

    @property
    def lower(self) -> float:
        return float(np.exp(self.log_hr - Z_95 * self.se))

    @property
    def upper(self) -> float:
        return float(np.exp(self.log_hr + Z_95 * self.se))

    @property
    def p(self) -> float:
        return float(two_sided_p(np.array(self.log_hr / self.se)))

    def __str__(self) -> str:
        if self.reason:
            return f"HR not estimable: {self.reason}"
        return f"HR {self.hr:.2f} (95% CI {self.lower:.2f}–{self.upper:.2f}), p = {self.p:.2g}, n = {self.n}"


def _design(term: ArrayLike, adjust: ArrayLike | None) -> NDArray[np.float64]:
    return np.column_stack([term] if adjust is None else [term, adjust]).astype(float)


def _strata(outcome: pd.DataFrame) -> NDArray[np.intp]:
    return pd.factorize(outcome["stratum"])[0] if "stratum" in outcome else np.zeros(len(outcome), int)


def hazard_ratio(outcome: pd.DataFrame, term: ArrayLike, adjust: ArrayLike | None = None) -> HazardRatio:
    """The HR of `term`, with Efron ties, given the columns of `adjust`. `outcome` has time, event and maybe stratum."""

    def not_estimable(reason: str) -> HazardRatio:
        return HazardRatio(np.nan, np.nan, len(outcome), reason)

    if not outcome["event"].any():
        return not_estimable("no events" if len(outcome) else "no patients")
    design, strata = _design(term, adjust), _strata(outcome)

    def coefficients(columns: Floats) -> tuple[Floats, Floats]:
        fit = cox_fit(outcome["time"], outcome["event"], columns, strata)
        return fit.coef, fit.se

    values, errors, independent = estimable(design, strata, coefficients)
    if not independent[0]:
        return not_estimable("a compared group is empty")
    if np.isnan(values[0]):
        return not_estimable("a compared group has no event while the other is at risk")
    return HazardRatio(values[0], errors[0], len(outcome))
