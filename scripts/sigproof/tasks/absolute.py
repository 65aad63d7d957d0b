"""What the treatment does in absolute terms: rates by arm, their difference, and the gain from treating by a score."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Floats, Integers
from sigproof.stats.hazard_ratio import Z_95
from sigproof.stats.propensity import propensity
from sigproof.tasks.calls import Calls, Patients
from sigproof.tasks.endpoint import Endpoint
from sigproof.tasks.estimate import EVERYONE, Estimate, Group, Measure, Statistic, jackknifed, wilson_at_zero
from sigproof.tasks.probabilities import TOO_SHORT, reaches_horizon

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
            "risk_difference", f"Difference in the chance of {endpoint.outcome}", "linear", 0, better, limit=1
        )
        self.interaction = self.difference._replace(
            key="interaction_risk_difference", label="That difference, between the classes", limit=2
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
        compared = {
            self.interaction: [classes[BENEFIT], classes[NO_BENEFIT]],
            self.over_all: [classes[NO_BENEFIT]],
            self.over_none: [classes[BENEFIT]],
        }
        settled = self.endpoint.settled(patients, calls.times[-1])

        def trials(arm: bool, rows: Integers) -> float:
            """Kish's effective number."""
            own = weight[rows[(treated[rows] == arm) & settled[rows]]]
            return own.sum() ** 2 / (own @ own) if len(own) else 0

        def unseen(rows: Integers) -> float:
            """The standard error that the jackknife misses in an arm where all had the outcome, or none."""
            alike = [arm for arm in (True, False) if round(in_arm(arm, rows), 12) in (0, 1)]
            reaches = [wilson_at_zero(trials(arm, rows), Z_95) for arm in alike]
            return float(np.linalg.norm(reaches) / Z_95)

        def estimate(
            measure: Measure, group: Group, statistic: Statistic, rows: Integers, missed: float = 0
        ) -> Estimate:
            if not all(
                reaches_horizon(self.endpoint, calls, each[treated[each] == arm])
                for each in compared.get(measure, [rows])
                for arm in (True, False)
            ):
                return Estimate(measure, group, np.nan, np.nan, len(rows), f"in one arm, {TOO_SHORT}")
            found = jackknifed(measure, group, statistic, rows, "a compared group is empty")
            return found._replace(se=np.hypot(found.se, missed))

        found = []
        for group, rows in classes.items():
            for measure, arm in ((self.treated, True), (self.control, False)):
                rate = estimate(measure, group, partial(in_arm, arm), rows[treated[rows] == arm])
                found.append(rate._replace(value=round(rate.value, 12), trials=trials(arm, rows)))
            found.append(estimate(self.difference, group, difference, rows, unseen(rows)))
        found += [
            estimate(self.difference, group, difference, rows, unseen(rows))
            for group, rows in quartiles(calls).items()
        ]
        high, low, share = unseen(classes[BENEFIT]), unseen(classes[NO_BENEFIT]), calls.high.mean()
        cost = calls.times[-1] / 2 or 1  # an event takes about half the time up to the horizon
        of_everyone: dict[Measure, tuple[Statistic, float]] = {
            self.interaction: (
                lambda rows: difference(rows[calls.high[rows]]) - difference(rows[~calls.high[rows]]),
                np.hypot(high, low),
            ),
            self.over_all: (lambda rows: 0 - gain_in(~calls.high, rows), cost * low * (1 - share)),
            self.over_none: (partial(gain_in, calls.high), cost * high * share),
        }
        found += [
            estimate(measure, EVERYONE, statistic, calls.everyone, missed)
            for measure, (statistic, missed) in of_everyone.items()
        ]
        found[:3] = [each._replace(predicted=False) for each in found[:3]]
        if calls.risks and reaches_horizon(self.endpoint, calls):
            expected = (calls.risks["treated"] - calls.risks["control"])[:, -1]
            found += [
                Estimate(self.predicted, group, expected[rows].mean(), np.nan, len(rows))
                for group, rows in quartiles(calls).items()
                if len(rows)
            ]
        return found
