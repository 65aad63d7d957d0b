"""The two endpoints, as one kind of thing: residuals and their variances at a given risk."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Floats, Integers

_LARGEST_RISK = 6


def _logistic(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


class CoxLikelihood:
    """Risk is a log hazard, with Breslow's baseline in each stratum."""

    unit = 1.0  # the size of a usual effect, against that on a log hazard

    def __init__(self, time: Floats, event: NDArray[Any], stratum: Integers) -> None:
        self.order = np.lexsort((time, stratum))
        self.event, layer = event.astype(float), stratum[self.order]
        self.sorted_event, self.informative = self.event[self.order], np.bincount(stratum, self.event) > 0
        moment = layer * len(time) + np.unique(time, return_inverse=True)[1][self.order]
        self.first_tied, self.after_tied = moment.searchsorted(moment), moment.searchsorted(moment, "right")
        self.first_in_stratum, self.after_stratum = (
            layer.searchsorted(layer),
            layer.searchsorted(layer, "right"),
        )

    def expand(self, risk: Floats) -> tuple[Floats, Floats]:
        """Martingale residuals, and each patient's cumulative hazard."""
        hazard = np.exp((risk - risk.mean()).clip(-_LARGEST_RISK, _LARGEST_RISK))[self.order]
        total = np.append(0, hazard.cumsum())
        baseline = np.append(
            0, np.cumsum(self.sorted_event / (total[self.after_stratum] - total[self.first_tied]))
        )
        expected = np.empty(len(hazard))
        expected[self.order] = hazard * (baseline[self.after_tied] - baseline[self.first_in_stratum])
        return self.event - expected, expected


class LogisticLikelihood:
    """Risk is the log odds of not responding, less the cohort's."""

    unit = 1.5

    def __init__(self, response: NDArray[Any], stratum: Integers) -> None:
        self.event = 1.0 - response
        failed, responded = np.bincount(stratum, self.event), np.bincount(stratum, 1 - self.event)
        self.informative = (failed > 0) & (responded > 0)
        self.level = np.log((failed.sum() + 0.5) / (responded.sum() + 0.5))

    def expand(self, risk: Floats) -> tuple[Floats, Floats]:
        chance = _logistic(self.level + risk.clip(-_LARGEST_RISK, _LARGEST_RISK))
        return self.event - chance, chance * (1 - chance)


Likelihood = (
    CoxLikelihood | LogisticLikelihood
)  # `informative` marks the strata whose outcomes can differ by arm


def likelihood_of(columns: Mapping[str, NDArray[Any]], stratum: Integers) -> Likelihood:
    if "time" in columns:
        return CoxLikelihood(columns["time"], columns["event"], stratum)
    return LogisticLikelihood(columns["response"], stratum)
