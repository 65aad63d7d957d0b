"""Hazard ratios for tables, through lifelines."""

import warnings
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from sigproof.stats.cox import cox_fit, two_sided_p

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


def quick_hazard_ratio(
    outcome: pd.DataFrame, term: ArrayLike, adjust: ArrayLike | None = None
) -> HazardRatio:
    """`hazard_ratio` by our own Cox kernel, for loops."""
    if not outcome["event"].any():
        return HazardRatio(np.nan, np.nan, len(outcome), "no events" if len(outcome) else "no patients")
    fit = cox_fit(outcome["time"], outcome["event"], _design(term, adjust), _strata(outcome))
    reason = (
        "" if fit.estimable[0] else "a compared group is empty, or has no event while the other is at risk"
    )
    return HazardRatio(fit.coef[0], fit.se[0], len(outcome), reason)


def hazard_ratio(outcome: pd.DataFrame, term: ArrayLike, adjust: ArrayLike | None = None) -> HazardRatio:
    """The HR of `term`, with Efron ties, given the columns of `adjust`. `outcome` has time, event and maybe stratum."""
    from lifelines import CoxPHFitter

    design, strata = _design(term, adjust), _strata(outcome)
    own = cox_fit(outcome["time"], outcome["event"], design, strata) if outcome["event"].any() else None
    if own is None or not own.estimable.all():  # lifelines answers a monotone likelihood with a huge number
        return quick_hazard_ratio(outcome, term, adjust)
    table = pd.DataFrame(design).add_prefix("x")
    table = table.assign(time=outcome["time"].to_numpy(), event=outcome["event"].to_numpy(), stratum=strata)
    with warnings.catch_warnings(action="ignore"):  # its guesses at separation are moot after our own fit
        start = own.coef * design.std(axis=0, ddof=1)  # lifelines works on standardised columns
        fit = CoxPHFitter().fit(table, "time", "event", strata="stratum", initial_point=start)
    return HazardRatio(fit.params_["x0"], fit.standard_errors_["x0"], len(outcome))


def hr_by_class_size(patients: pd.DataFrame, adjust: ArrayLike | None = None) -> pd.DataFrame:
    """The `hr` of `arm` among the `share` of patients with the highest `score`, from a twentieth to everyone."""
    score, design = patients["score"].to_numpy(), _design(patients["arm"], adjust)
    classes = (
        score >= cut for cut in np.unique(np.quantile(score, np.linspace(0, 0.95, 39), method="higher"))
    )
    rows = [
        (top.mean(), quick_hazard_ratio(patients[top], design[top, 0], design[top, 1:]).hr) for top in classes
    ]
    return pd.DataFrame(rows, columns=["share", "hr"])
