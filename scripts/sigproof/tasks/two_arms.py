"""The design with a comparison: does the treatment do more for the patients whom the score picks?"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats, Integers
from sigproof.stats.folds import balanced_folds
from sigproof.stats.propensity import propensity
from sigproof.tasks.calls import Calls, Patients
from sigproof.tasks.endpoint import Concern, Endpoint, Tables
from sigproof.tasks.estimate import EVERYONE, Estimate, Group, Measure, jackknifed
from sigproof.tasks.metrics import Metrics
from sigproof.tasks.task import Statistics, Task, enrolled

BENEFIT, NO_BENEFIT = Group("benefit", "class"), Group("no benefit", "class")
_QUANTILES, _FEWEST_PER_ARM_AND_FOLD = 4, 5


class Designs:
    """The columns of each regression, with the term of interest first."""

    def __init__(self, calls: Calls) -> None:
        arm, covariates = calls.patients["arm"].astype(float), calls.patients.covariates
        chosen = calls.high.astype(float)
        self.confounders = covariates if calls.confounded else covariates[:, :0]
        self.arm = np.column_stack([arm, self.confounders])
        self.interaction = np.column_stack([arm * chosen, chosen, self.arm])
        # Gives the covariates first claim on any difference in effect.
        self.adjusted = np.column_stack([arm * chosen, chosen, arm, covariates, covariates * arm[:, None]])


def ratio_by_class_size(
    endpoint: Endpoint, patients: Patients, score: Floats, design: Floats
) -> pd.DataFrame:
    """The treatment's effect among the `share` with the highest scores, from a twentieth to everyone."""
    cuts = np.unique(np.quantile(score, np.linspace(0, 0.95, 39), method="higher"))
    rows = [
        (top.mean(), np.exp(endpoint.regression(patients.take(top), design[top]).value))
        for top in score >= cuts[:, None]
    ]
    return pd.DataFrame(rows, columns=["share", endpoint.ratio.key])


class TwoArms(Task):
    compares_within_folds = False
    shuffles_outcomes = False

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self.ratio = ratio = endpoint.ratio
        name = ratio.label.lower()
        self.primary = ratio._replace(key=f"interaction_{ratio.key}", label=f"Interaction {name}")
        self.added = ratio._replace(
            key=f"adjusted_{self.primary.key}", label=f"Interaction {name} beyond the covariates"
        )
        self.against_all = ratio._replace(
            key=f"{ratio.key}_against_all", label=f"{ratio.label}, divided by everyone's"
        )
        self.over_all, self.over_none = (
            Measure(
                f"{endpoint.mean.key}_gain_over_{key}",
                f"{endpoint.mean.label} gained over treating {who}",
                "linear",
                0,
            )
            for key, who in (("all", "everyone"), ("none", "no one"))
        )

    def target(self, samples: pd.DataFrame) -> Any:
        return samples.filter([*self.endpoint.roles, "arm", "stratum"])

    def needs(self, samples: pd.DataFrame, folds: int) -> dict[str, tuple[int, int]]:
        smaller = np.bincount(samples["arm"], minlength=2).min()
        return super().needs(samples, folds) | {
            "patients in the smaller arm": (smaller, _FEWEST_PER_ARM_AND_FOLD * folds)
        }

    def deal(self, patients: Patients, cells: NDArray, folds: int, rng: np.random.Generator) -> NDArray:
        return balanced_folds(patients.table(), cells, folds, rng)

    def threshold(self, y: Any, percentiles: Floats) -> None:
        return None

    def statistics(self, calls: Calls, scheme: str) -> Statistics:
        designs = Designs(calls)

        def benefit(design: Floats, rows: NDArray = calls.everyone) -> float:
            return self.ratio.better * self.endpoint.regression(calls.patients.take(rows), design[rows]).value

        found = {}
        if scheme == "plain" or calls.confounded:
            found[self.primary, EVERYONE] = benefit(designs.interaction)
            found[self.against_all, BENEFIT] = benefit(designs.arm, calls.high) - benefit(designs.arm)
        if scheme == "covariates":
            found[self.added, EVERYONE] = benefit(designs.adjusted)
        return {test: np.nan_to_num(value) for test, value in found.items()}

    def _policy_gains(self, calls: Calls, designs: Designs) -> list[Estimate]:
        """The mean outcome when only the benefit class is treated, less that under the two blanket rules."""
        patients, treated = calls.patients, calls.patients["arm"] == 1
        chance = propensity(treated, patients["stratum"], designs.confounders)
        weight = 1 / np.where(treated, chance, 1 - chance)

        def effect_in(group: NDArray[np.bool_], rows: Integers) -> float:
            """The effect of treating the group, spread over all patients."""
            if not group[rows].any():
                return 0.0
            arms = (rows[group[rows] & (treated[rows] == arm)] for arm in (True, False))
            gained, lost = (
                self.endpoint.mean_outcome(patients.take(arm), weight[arm], calls.times[-1]) for arm in arms
            )
            return (gained - lost) * group[rows].mean()

        gains = {
            self.over_all: lambda rows: 0 - effect_in(~calls.high, rows),
            self.over_none: lambda rows: effect_in(calls.high, rows),
        }
        return [
            jackknifed(measure, EVERYONE, gain, [calls.everyone], calls) for measure, gain in gains.items()
        ]

    def estimates(self, calls: Calls) -> list[Estimate]:
        designs = Designs(calls)

        def effect(
            measure: Measure, group: Group, design: Floats, rows: NDArray = calls.everyone
        ) -> Estimate:
            return Estimate(measure, group, *self.endpoint.effect(calls.patients.take(rows), design[rows]))

        everyone = effect(self.ratio, EVERYONE, designs.arm)._replace(predicted=False)
        picked = effect(self.ratio, BENEFIT, designs.arm, calls.high)
        found = [
            everyone,
            picked,
            effect(self.ratio, NO_BENEFIT, designs.arm, ~calls.high),
            effect(self.primary, EVERYONE, designs.interaction),
            picked._replace(measure=self.against_all, value=picked.value - everyone.value, se=np.nan),
        ]
        if calls.patients.covariates.size:
            found.append(effect(self.added, EVERYONE, designs.adjusted))
            found += [
                effect(self.primary, Group(level, "level"), designs.interaction, rows)
                for level, rows in calls.levels.items()
            ]
        if len(folds := calls.by_fold(calls.everyone)) > 1:
            found += [
                effect(
                    self.ratio,
                    Group(f"benefit in {calls.fold[rows[0]]}", "fold"),
                    designs.arm,
                    rows[calls.high[rows]],
                )
                for rows in folds
            ]
        quantile = np.minimum(calls.score * _QUANTILES, _QUANTILES - 1).astype(int)
        found += [
            effect(self.ratio, Group(f"score quartile {part + 1}", "quartile"), designs.arm, quantile == part)
            for part in range(_QUANTILES)
        ]
        return found + self._policy_gains(calls, designs)

    def explanation(self, repeats: list[Calls]) -> Tables:
        calls, key = repeats[0], self.ratio.key
        return {
            f"{key}_by_class_size": ratio_by_class_size(
                self.endpoint, calls.patients, calls.score, Designs(calls).arm
            )
        }

    def concerns(self, patients: Patients, scores: Mapping[str, Floats]) -> Iterator[Concern]:
        return self.endpoint.concerns(patients, patients["arm"], "the treatment")

    def trial_size(self, repeats: list[Calls], metrics: Metrics, targeted: bool) -> tuple[float, float]:
        share, picked = enrolled(repeats, targeted)
        (ratio,) = metrics.where(measure=self.ratio, group=BENEFIT if targeted else EVERYONE)
        return share, self.endpoint.size_for_two_arms(picked, ratio.estimate)
