"""The endpoint of a response or none."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.data.study import Study
from sigproof.stats.classification import auc, balanced_threshold, operating_point, pr_auc
from sigproof.tasks.calls import Calls, Patients
from sigproof.tasks.endpoint import PLANNING_Z, Effect, Endpoint, Tables
from sigproof.tasks.estimate import EVERYONE, Estimate, Measure, Statistic, jackknifed

PR_AUC = Measure("pr_auc", "Precision-recall AUC", "share")
RATES = (
    Measure("sensitivity", "Sensitivity", "share"),
    Measure("specificity", "Specificity", "share"),
    Measure("ppv", "Positive predictive value", "share"),
    Measure("npv", "Negative predictive value", "share"),
)
BALANCES = (0.1, 0.25, 1.0, 4.0, 10.0)
_ASSUMED_CONTROL_RESPONSE = 0.5  # as a share of the overall rate


def two_rates_size(rate: float, control: float) -> float:
    """Patients for two equal arms."""
    variance = rate * (1 - rate) + control * (1 - control)
    return 2 * PLANNING_Z**2 * variance / (rate - control) ** 2 if rate > control else np.nan


class Binary(Endpoint):
    name = "response"
    roles = ("response",)
    ranking = Measure("auc", "AUC", "share", 0.5)

    def target(self, samples: pd.DataFrame) -> Any:
        return samples["response"]

    def scarcest(self, samples: pd.DataFrame) -> tuple[str, int]:
        return "patients in the smaller class", np.bincount(samples["response"], minlength=2).min()

    def times(self, study: Study, samples: pd.DataFrame) -> Floats:
        return np.empty(0)

    def residuals(self, patients: Patients) -> Floats:
        return patients["response"] - patients["response"].mean()

    def concordance(self, patients: Patients, score: Floats) -> Statistic:
        responded = patients["response"] == 1
        return lambda rows: auc(responded[rows], score[rows])

    def regression(self, patients: Patients, design: Floats) -> Effect:
        raise NotImplementedError

    def difference_between(self, patients: Patients, groups: NDArray) -> float:
        from scipy.stats import chi2_contingency

        return chi2_contingency(pd.crosstab(groups, patients["response"])).pvalue

    def threshold(self, y: Any, percentiles: Floats) -> float:
        return balanced_threshold(y, percentiles)

    def cuts(self, y: Any, percentiles: Floats) -> dict[float, float]:
        return {cost: balanced_threshold(y, percentiles, cost) for cost in BALANCES}

    def accuracy(self, calls: Calls) -> list[Estimate]:
        responded, score = calls.patients["response"], calls.score
        # Pooled, because average precision runs far too high in a fold of a dozen patients.
        precision = jackknifed(
            PR_AUC, EVERYONE, lambda rows: pr_auc(responded[rows], score[rows]), [calls.everyone], calls
        )
        rates = zip(RATES, operating_point(responded, calls.high).values(), strict=True)
        return [
            precision,
            *(
                Estimate(
                    rate,
                    EVERYONE,
                    value,
                    np.nan,
                    len(score),
                    "no patient got that call" * int(np.isnan(value)),
                )
                for rate, value in rates
            ),
        ]

    def explanation(self, repeats: list[Calls]) -> Tables:
        responded = np.concatenate([calls.patients["response"] for calls in repeats])
        rates = [
            {"balance": cost}
            | operating_point(
                responded, np.concatenate([calls.score > calls.cuts[cost] for calls in repeats])
            )
            for cost in repeats[0].cuts
        ]
        return {"operating_points": pd.DataFrame(rates)}

    def size_for_one_arm(self, picked: pd.DataFrame, everyone: pd.DataFrame) -> float:
        control = everyone["response"].mean() * _ASSUMED_CONTROL_RESPONSE
        return two_rates_size(picked["response"].mean(), control)
