"""What the treatment does in absolute terms: rates by arm, their difference, and the gain from treating by a score."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Floats, Integers
from sigproof.stats.propensity import propensity
from sigproof.tasks.calls import Calls, Patients
from sigproof.tasks.endpoint import Endpoint
from sigproof.tasks.estimate import EVERYONE, Estimate, Group, Measure, Statistic, jackknifed

BENEFIT, NO_BENEFIT = Group("benefit", "class"), Group("no benefit", "class")
_QUARTILES = 4


def quartiles(calls: Calls) -> dict[Group, Integers]:
    part = np.minimum(calls.score * _QUARTILES, _QUARTILES - 1).astype(int)
    return {
        Group(f"score quartile {each + 1}", "quartile"): np.flatnonzero(part == each)
        for each in range(_QUARTILES)
    }


class AbsoluteEffects:
    """Patients are weighted by the inverse chance of their arm, so that the arms stand for the same patients."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint, mean, better = endpoint, endpoint.mean, endpoint.ratio.better
        self.treated = Measure("rate_treated", f"Chance of {endpoint.outcome}, treated", "share")
        self.control = Measure("rate_control", f"Chance of {endpoint.outcome}, controls", "share")
        self.difference = Measure(
            "risk_difference", f"Difference in the chance of {endpoint.outcome}", "linear", 0, better
        )
        self.interaction = self.difference._replace(
            key="interaction_risk_difference", label="That difference, between the classes"
        )
        self.predicted = self.difference._replace(
            key="predicted_risk_difference", label="That difference, as predicted"
        )
        self.over_all = Measure(
            f"{mean.key}_gain_over_all", f"{mean.label} gained over treating everyone", "linear"
        )
        self.over_none = Measure(
            f"{mean.key}_gain_over_none", f"{mean.label} gained over treating no one", "linear"
        )

    def estimates(self, calls: Calls) -> list[Estimate]:
        patients, treated = calls.patients, calls.patients["arm"] == 1
        chance = propensity(treated, patients["stratum"], patients.covariates)
        weight = 1 / np.where(treated, chance, 1 - chance)
        Outcome = Callable[[Patients, Floats, float], float]

        def in_arm(arm: bool, rows: Integers, outcome: Outcome = self.endpoint.observed) -> float:
            rows = rows[treated[rows] == arm]
            return outcome(patients.take(rows), weight[rows], calls.times[-1])

        def difference(rows: Integers, outcome: Outcome = self.endpoint.observed) -> float:
            return in_arm(True, rows, outcome) - in_arm(False, rows, outcome)

        def gain_in(group: NDArray[np.bool_], rows: Integers) -> float:
            """The effect of treating the group, spread over all patients."""
            return (
                difference(rows[group[rows]], self.endpoint.mean_outcome) * group[rows].mean()
                if group[rows].any()
                else 0.0
            )

        classes = {
            EVERYONE: calls.everyone,
            BENEFIT: np.flatnonzero(calls.high),
            NO_BENEFIT: np.flatnonzero(~calls.high),
        }
        wanted: list[tuple[Measure, Group, Statistic, Integers]] = []
        for group, rows in classes.items():
            wanted += [
                (self.treated, group, partial(in_arm, True), rows[treated[rows]]),
                (self.control, group, partial(in_arm, False), rows[~treated[rows]]),
                (self.difference, group, difference, rows),
            ]
        wanted += [(self.difference, group, difference, rows) for group, rows in quartiles(calls).items()]
        of_everyone: dict[Measure, Statistic] = {
            self.interaction: lambda rows: (
                difference(rows[calls.high[rows]]) - difference(rows[~calls.high[rows]])
            ),
            self.over_all: lambda rows: 0 - gain_in(~calls.high, rows),
            self.over_none: partial(gain_in, calls.high),
        }
        wanted += [
            (measure, EVERYONE, statistic, calls.everyone) for measure, statistic in of_everyone.items()
        ]
        found = [jackknifed(*each, "a compared group is empty") for each in wanted]
        found[:3] = [estimate._replace(predicted=False) for estimate in found[:3]]
        if calls.risks:
            expected = (calls.risks["treated"] - calls.risks["control"])[:, -1]
            found += [
                Estimate(self.predicted, group, expected[rows].mean(), np.nan, len(rows))
                for group, rows in quartiles(calls).items()
                if len(rows)
            ]
        return found
