"""The endpoint of a response or none."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.data.study import Study
from sigproof.models.forecast import OddsForecast
from sigproof.stats.classification import auc, balanced_threshold, operating_point, pr_auc
from sigproof.stats.percentiles import percentiles
from sigproof.stats.ridge import logistic_ridge
from sigproof.tasks.calls import Calls, Patients
from sigproof.tasks.endpoint import PLANNING_Z, Effect, Endpoint, Tables
from sigproof.tasks.estimate import EVERYONE, Estimate, Measure, Statistic, jackknifed

PR_AUC = Measure("pr_auc", "Precision-recall AUC", "share")
BALANCES = (0.1, 0.25, 1.0, 4.0, 10.0)
_WEAK_PENALTY = 0.1  # keeps a test statistic meaningful where a group has only responders
_ASSUMED_CONTROL_RESPONSE = 0.5  # as a share of the overall rate


def two_rates_size(rate: float, control: float) -> float:
    """Patients for two equal arms."""
    variance = rate * (1 - rate) + control * (1 - control)
    return 2 * PLANNING_Z**2 * variance / (rate - control) ** 2 if rate > control else np.nan


class Binary(Endpoint):
    name = "response"
    roles = ("response",)
    ranking = Measure("auc", "AUC", "share", 0.5)
    ratio = Measure("or", "Odds ratio", "log", 1)
    mean = Measure("response", "Response rate", "linear", 0)
    outcome = "a response"
    forecast = OddsForecast

    def scarcest(self, samples: pd.DataFrame) -> tuple[str, int]:
        return "patients in the smaller class", int(np.bincount(samples["response"], minlength=2).min())

    def times(self, study: Study, samples: pd.DataFrame) -> Floats:
        return np.zeros(1)  # a response has no time

    def residuals(self, patients: Patients) -> Floats:
        return patients["response"] - patients["response"].mean()

    def concordance(self, patients: Patients, score: Floats) -> Statistic:
        responded = patients["response"] == 1
        return lambda rows: auc(responded[rows], score[rows])

    def pairs(self, patients: Patients) -> Statistic:
        return lambda rows: (responders := patients["response"][rows].sum()) * (len(rows) - responders)

    def observed(self, patients: Patients, weights: Floats | None, time: float) -> float:
        return float(np.average(patients["response"], weights=weights)) if len(patients) else np.nan

    def mean_outcome(self, patients: Patients, weights: Floats, horizon: float) -> float:
        return self.observed(patients, weights, horizon)

    def status(self, patients: Patients, time: float) -> tuple[NDArray, Floats]:
        return patients["response"] == 1, np.ones(len(patients))

    def quantity(self, patients: Patients) -> str:
        return "response"

    def in_words(self, patients: Patients, risk: float, time: float, unit: str | None) -> tuple[str, float]:
        return "a response rate", risk

    def regression(self, patients: Patients, design: Floats) -> Effect:
        if not len(patients) or not np.ptp(design[:, 0]):
            return Effect(np.nan, np.nan, len(patients))
        coefs, errors = logistic_ridge(
            patients["response"][None], design[None], patients.strata, _WEAK_PENALTY
        )
        return Effect(coefs[0, 0], errors[0, 0], len(patients))

    def coefficients(self, patients: Patients, design: Floats) -> tuple[Floats, Floats]:
        coefs, errors = logistic_ridge(patients["response"][None], design[None], patients.strata, 1e-8)
        return coefs[0], errors[0]

    def unbounded(self, patients: Patients) -> str:
        return "a compared group has only responders, or none"

    def difference_between(self, patients: Patients, groups: NDArray) -> float:
        from scipy.stats import chi2_contingency

        return chi2_contingency(pd.crosstab(groups, patients["response"])).pvalue

    def threshold(self, patients: Patients, scores: Floats) -> float:
        """Midway between the two classes' mean scores, so that rare responders weigh as much as the rest."""
        responded = patients["response"] == 1
        if responded.all() or not responded.any():
            return 0.5
        return float(percentiles([(scores[responded].mean() + scores[~responded].mean()) / 2], scores)[0])

    def cuts(self, patients: Patients, scores: Floats) -> dict[float, float]:
        ranks = percentiles(scores, scores)
        return {cost: balanced_threshold(patients["response"], ranks, cost) for cost in BALANCES}

    def accuracy(self, calls: Calls) -> list[Estimate]:
        responded, score = calls.patients["response"] == 1, calls.score
        # Pooled, because average precision runs far too high in a fold of a dozen patients.
        return [
            jackknifed(
                PR_AUC,
                EVERYONE,
                lambda rows: pr_auc(responded[rows], score[rows]),
                calls.everyone,
                "every patient has the same response",
            )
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

    def size_for_two_arms(self, picked: pd.DataFrame, ratio: float) -> float:
        control = picked["response"][picked["arm"] == 0].mean()
        return two_rates_size(control * ratio / (1 - control + control * ratio), control)
