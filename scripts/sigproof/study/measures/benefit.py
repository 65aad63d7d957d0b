"""Whether the treatment does more for the patients whom a model picks."""

import numpy as np
from numpy.typing import NDArray

from sigproof.models.covariates import CovariateEncoder
from sigproof.stats.cox import cox_fit
from sigproof.stats.curves import restricted_mean
from sigproof.stats.hazard_ratio import hazard_ratio
from sigproof.stats.propensity import propensity
from sigproof.study.measures.estimate import Calls, Estimate, Rows, from_hazard_ratio, jackknifed

PRIMARY = "interaction_hr"
_QUANTILES = 4


class Designs:
    """The columns of each Cox model, with the term of interest first."""

    def __init__(self, calls: Calls) -> None:
        table = calls.cohort.covariates.loc[calls.table.index]
        self.covariates = (
            CovariateEncoder().fit(table).transform(table) if table.size else np.empty((len(table), 0))
        )
        self.confounders = self.covariates if calls.study.confounded else self.covariates[:, :0]
        self.strata = (
            calls.table["stratum"].factorize()[0] if "stratum" in calls.table else np.zeros(len(table), int)
        )
        arm, chosen = calls["arm"].astype(float), calls.high.astype(float)
        self.arm = np.column_stack([arm, self.confounders])
        self.interaction = np.column_stack([arm * chosen, chosen, self.arm])
        # Gives the covariates first claim on any difference in effect.
        self.adjusted = np.column_stack(
            [arm * chosen, chosen, arm, self.covariates, self.covariates * arm[:, None]]
        )


def statistics(calls: Calls, scheme: str) -> dict[tuple[str, str], float]:
    """Higher means more benefit in the class. What cannot be estimated counts as no difference."""
    designs, time, event = Designs(calls), calls["time"], calls["event"]

    def log_hr(design: NDArray[np.float64], rows: Rows = calls.everyone) -> float:
        return (
            cox_fit(time[rows], event[rows], design[rows], designs.strata[rows]).coef[0]
            if len(rows)
            else np.nan
        )

    found = {}
    if scheme == "plain" or calls.study.confounded:
        found["all", PRIMARY] = -log_hr(designs.interaction)
        found["benefit", "hr_against_all"] = log_hr(designs.arm) - log_hr(
            designs.arm, np.flatnonzero(calls.high)
        )
    if scheme == "covariates":
        found["all", "adjusted_interaction_hr"] = -log_hr(designs.adjusted)
    return {test: np.nan_to_num(value) for test, value in found.items()}


def _policy_gains(calls: Calls, designs: Designs) -> list[Estimate]:
    """Restricted mean survival when only the benefit class is treated, less that under the two blanket rules."""
    time, event, treated, horizon = calls["time"], calls["event"] == 1, calls["arm"] == 1, calls.times[-1]
    chance = propensity(treated, designs.strata, designs.confounders)
    weight = 1 / np.where(treated, chance, 1 - chance)

    def effect_in(group: NDArray[np.bool_], rows: Rows) -> float:
        """The effect of treating the group, spread over all patients."""
        if not group[rows].any():
            return 0.0
        arms = (rows[group[rows] & (treated[rows] == arm)] for arm in (True, False))
        gained, lost = (restricted_mean(time[arm], event[arm], horizon, weight[arm]) for arm in arms)
        return (gained - lost) * group[rows].mean()

    gains = {
        "rmst_gain_over_all": lambda rows: 0 - effect_in(~calls.high, rows),
        "rmst_gain_over_none": lambda rows: effect_in(calls.high, rows),
    }
    return [
        jackknifed("all", metric, gain, [calls.everyone], calls, "linear") for metric, gain in gains.items()
    ]


def estimates(calls: Calls) -> list[Estimate]:
    designs = Designs(calls)

    def ratio(group: str, metric: str, design: NDArray[np.float64], rows: NDArray) -> Estimate:
        fit = hazard_ratio(calls.table.iloc[rows], design[rows, 0], design[rows, 1:])
        return from_hazard_ratio(group, metric, fit, calls["patient"][rows])

    everyone = ratio("all", "hr", designs.arm, calls.everyone)._replace(predicted=False)
    picked = ratio("benefit", "hr", designs.arm, calls.high)
    found = [
        everyone,
        picked,
        ratio("no benefit", "hr", designs.arm, ~calls.high),
        ratio("all", PRIMARY, designs.interaction, calls.everyone),
        picked._replace(metric="hr_against_all", value=picked.value - everyone.value, se=np.nan),
    ]
    if designs.covariates.size:
        found.append(ratio("all", "adjusted_interaction_hr", designs.adjusted, calls.everyone))
        found += [ratio(level, PRIMARY, designs.interaction, rows) for level, rows in calls.levels()]
    if len(folds := calls.by_fold(calls.everyone)) > 1:
        found += [
            ratio(f"benefit in {calls['fold'][rows[0]]}", "hr", designs.arm, rows[calls.high[rows]])
            for rows in folds
        ]
    quantile = np.minimum(calls["score"] * _QUANTILES, _QUANTILES - 1).astype(int)
    found += [
        ratio(f"score quartile {part + 1}", "hr", designs.arm, quantile == part) for part in range(_QUANTILES)
    ]
    return found + _policy_gains(calls, designs)
