"""Hazard ratios for tables."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from sigproof.stats.cox import cox_fit, two_sided_p

Z_95 = NormalDist().inv_cdf(0.975)
DIVERGED = 10  # the standard error of a log ratio per standard deviation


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
    varying = independent_columns(design, strata)
    if not varying[0]:
        return not_estimable("a compared group is empty")
    fit = cox_fit(outcome["time"], outcome["event"], design[:, varying], strata)
    if fit.se[0] * design[:, 0].std() < DIVERGED:
        return HazardRatio(fit.coef[0], fit.se[0], len(outcome))
    return not_estimable("a compared group has no event while the other is at risk")


def independent_columns(design: NDArray[np.float64], strata: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Those that add something to the strata and to the columns before them."""
    centred = design - pd.DataFrame(design).groupby(strata).transform("mean").to_numpy()
    kept = np.zeros(design.shape[1], bool)
    for column in range(len(kept)):
        left = (
            centred[:, column] - centred[:, kept] @ np.linalg.lstsq(centred[:, kept], centred[:, column])[0]
        )
        kept[column] = np.linalg.norm(left) > 1e-8 * np.linalg.norm(design[:, column])
    return kept
