"""Hazard ratios for tables, through lifelines."""

import warnings
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sigproof.stats.cox import cox_fit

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
        return 2 * NormalDist().cdf(-abs(self.log_hr / self.se))

    def __str__(self) -> str:
        if self.reason:
            return f"HR not estimable: {self.reason}"
        return f"HR {self.hr:.2f} (95% CI {self.lower:.2f}–{self.upper:.2f}), p = {self.p:.2g}, n = {self.n}"


def hazard_ratio(outcome: pd.DataFrame, term: ArrayLike, adjust: ArrayLike | None = None) -> HazardRatio:
    """The HR of `term`, with Efron ties, given the columns of `adjust`. `outcome` has time, event and maybe stratum."""
    from lifelines import CoxPHFitter

    if outcome.empty or not outcome["event"].any():
        return HazardRatio(np.nan, np.nan, len(outcome), "no events" if len(outcome) else "no patients")
    design = np.column_stack([term] if adjust is None else [term, adjust]).astype(float)
    strata = pd.factorize(outcome["stratum"])[0] if "stratum" in outcome else np.zeros(len(outcome), int)
    # lifelines answers a monotone likelihood with a huge number, so our own fit looks first.
    own = cox_fit(outcome["time"], outcome["event"], design, strata)
    if not own.estimable[0]:
        return HazardRatio(
            np.nan, np.nan, len(outcome), "one of the compared groups is empty or has no event to compare"
        )
    if not own.estimable.all():  # the term has a finite limit, which lifelines would not reach
        return HazardRatio(own.coef[0], own.se[0], len(outcome))
    table = pd.DataFrame(design).add_prefix("x")
    table = table.assign(time=outcome["time"].to_numpy(), event=outcome["event"].to_numpy(), stratum=strata)
    with warnings.catch_warnings(action="ignore"):  # its guesses at separation are moot after our own fit
        start = own.coef * design.std(axis=0, ddof=1)  # lifelines works on standardised columns
        fit = CoxPHFitter().fit(table, "time", "event", strata="stratum", initial_point=start)
    return HazardRatio(fit.params_["x0"], fit.standard_errors_["x0"], len(outcome))


def hr_by_class_size(patients: pd.DataFrame, adjust: ArrayLike | None = None) -> pd.DataFrame:
    """The `hr` of `arm` among the `share` of patients with the highest `score`, from a twentieth to everyone."""
    score = patients["score"].to_numpy()
    design = np.column_stack([patients["arm"]] if adjust is None else [patients["arm"], adjust]).astype(float)
    strata = pd.factorize(patients["stratum"])[0] if "stratum" in patients else np.zeros(len(patients), int)
    rows = []
    for cut in np.unique(np.quantile(score, np.linspace(0, 0.95, 39), method="higher")):
        chosen = score >= cut
        fit = cox_fit(patients["time"][chosen], patients["event"][chosen], design[chosen], strata[chosen])
        rows.append((chosen.mean(), np.exp(fit.coef[0])))
    return pd.DataFrame(rows, columns=["share", "hr"])
