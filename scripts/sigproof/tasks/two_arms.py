"""The design with a comparison: does the treatment do more for the patients whom the score picks?"""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.models.forecast import Forecast
from sigproof.models.outlook import arm_design
from sigproof.stats.folds import balanced_folds
from sigproof.tasks.absolute import BENEFIT, NO_BENEFIT, AbsoluteEffects, quartiles
from sigproof.tasks.calls import Calls, Patients
from sigproof.tasks.endpoint import Concern, Endpoint, Tables
from sigproof.tasks.estimate import EVERYONE, Estimate, Group, Measure
from sigproof.tasks.metrics import Metrics
from sigproof.tasks.probabilities import calibration
from sigproof.tasks.regressions import Regressions, effects, per_sd
from sigproof.tasks.task import Statistics, Task, enrolled

CONTROLS = Group("controls", "arm")
SCORE, TREATMENT = Group("score, per SD", "term"), Group("treatment, at the mean score", "term")
_FEWEST_PER_ARM_AND_FOLD, _MOST_STRATA = 5, 8


class Designs:
    """The columns of each regression, with the term of interest first."""

    def __init__(self, calls: Calls) -> None:
        self._arm, self._covariates = calls.patients["arm"].astype(float), calls.patients.covariates
        # Pooled trials differ in their effect, and genes that mark the trial must not get the credit for that.
        strata = calls.patients.strata
        count = strata.max() + 1 if strata.max() < _MOST_STRATA else 1
        self._arm_by_stratum = self._arm[:, None] * (strata[:, None] == np.arange(1, count))
        self.picked, self.score = calls.high.astype(float), per_sd(calls.score)
        self.arm = np.column_stack([self._arm, self._covariates])
        self.prognosis = np.column_stack([self.score, self._covariates])

    def interaction(self, term: Floats) -> Floats:
        return np.column_stack([(self._arm - 0.5) * term, term, self.arm, self._arm_by_stratum])

    def unadjusted(self) -> Floats:
        """The score's interaction, the score and the arm, without the covariates."""
        return np.column_stack([self.interaction(self.score)[:, :3], self._arm_by_stratum])

    def adjusted(self, term: Floats) -> Floats:
        """Gives the covariates first claim on any difference in effect."""
        return np.column_stack([self.interaction(term), self._covariates * self._arm[:, None]])


def ratio_by_class_size(endpoint: Endpoint, patients: Patients, score: Floats) -> pd.DataFrame:
    """The treatment's effect among the `share` with the highest scores, from a twentieth to everyone."""
    design = np.column_stack([patients["arm"], patients.covariates])
    classes = score >= np.unique(np.quantile(score, np.linspace(0, 0.95, 39), method="higher"))[:, None]
    rows = [
        (top.mean(), np.exp(endpoint.regression(patients.take(top), design[top]).value)) for top in classes
    ]
    return pd.DataFrame(rows, columns=["share", endpoint.ratio.key])


class TwoArms(Task):
    compares_within_folds = False
    has_own_classes = True
    design_roles = ("arm",)

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self.ratio = ratio = endpoint.ratio

        def measure(key: str, label: str) -> Measure:
            return ratio._replace(key=key.format(ratio.key), label=label.format(ratio.name))

        self.by_class = measure("interaction_{}", "Interaction {}")
        self.by_score = measure("score_interaction_{}", "Interaction {} per SD of the score")
        self.added = measure("adjusted_interaction_{}", "Interaction {} beyond the covariates")
        self.against_all = measure("{}_against_all", "The class's {}, divided by everyone's")
        self.prognostic = measure("prognostic_{}", "Prognostic {} per SD of the score")
        self.unadjusted = measure("unadjusted_{}", "Unadjusted {}")
        self.unadjusted_by_score = measure(
            "unadjusted_score_interaction_{}", "Unadjusted interaction {} per SD"
        )
        self.regressions = Regressions(endpoint)
        self.primary, self.absolute = self.by_score, AbsoluteEffects(endpoint)

    def needs(self, samples: pd.DataFrame, folds: int) -> dict[str, tuple[int, int]]:
        smaller = int(np.bincount(samples["arm"], minlength=2).min()), _FEWEST_PER_ARM_AND_FOLD * folds
        return super().needs(samples, folds) | {"patients in the smaller arm": smaller}

    def deal(self, patients: Patients, cells: NDArray, folds: int, rng: np.random.Generator) -> NDArray:
        return balanced_folds(patients.table(), cells, folds, rng)

    def expressed(self, signal: Floats, patients: Patients) -> Floats:
        return self.ratio.better * signal * (2 * patients["arm"] - 1)

    def moves_covariates(self, scheme: str) -> bool:
        return True

    def forecasts(self, patients: Patients, term: Floats) -> dict[str, Forecast]:
        design = arm_design(term, patients["arm"], patients.covariates)
        return {
            "arms": self.endpoint.forecast().fit(patients.outcome, design, patients.strata, self.ratio.better)
        }

    def predicted(self, calls: Calls) -> Floats | None:
        treated = calls.patients["arm"][:, None] == 1
        return np.where(treated, calls.risks["treated"], calls.risks["control"]) if calls.risks else None

    def statistics(self, calls: Calls, scheme: str) -> Statistics:
        """Wald's z, where it can be, since that is on one scale for all models and cohorts."""
        designs, controls = Designs(calls), calls.patients["arm"] == 0
        tested = designs.score if self.primary == self.by_score else designs.picked

        def benefit(design: Floats, rows: NDArray = calls.everyone, per_se: bool = True) -> float:
            fit = self.endpoint.regression(calls.patients.take(rows), design[rows])
            return self.ratio.better * fit.value / (fit.se if per_se else 1)

        if scheme == "estimate":
            design = designs.interaction(tested)
            reported = self.endpoint.effect(calls.patients, design)
            value = benefit(design, per_se=False) if reported.reason else self.ratio.better * reported.value
            return {(self.primary, EVERYONE): np.nan_to_num(value)}
        found = {
            (self.by_score, EVERYONE): benefit(designs.interaction(designs.score)),
            (self.by_class, EVERYONE): benefit(designs.interaction(designs.picked)),
            (self.against_all, BENEFIT): benefit(designs.arm, calls.high, False)
            - benefit(designs.arm, per_se=False),
            (self.prognostic, CONTROLS): abs(benefit(designs.prognosis, controls)),
        }
        if scheme == "covariates":
            found[self.added, EVERYONE] = benefit(designs.adjusted(tested))
        return {test: np.nan_to_num(value) for test, value in found.items()}

    def pooled(self, statistics: Floats, sizes: Floats) -> float:
        return float(statistics @ np.sqrt(sizes / sizes.sum()))

    def estimates(self, calls: Calls) -> list[Estimate]:
        designs = Designs(calls)
        tested = designs.score if self.primary == self.by_score else designs.picked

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
            effect(self.by_score, EVERYONE, designs.interaction(designs.score)),
            effect(self.by_class, EVERYONE, designs.interaction(designs.picked)),
            picked._replace(measure=self.against_all, value=picked.value - everyone.value, se=np.nan),
            effect(self.prognostic, CONTROLS, designs.prognosis, calls.patients["arm"] == 0),
        ]
        if calls.patients.covariates.size:
            found.append(effect(self.added, EVERYONE, designs.adjusted(tested)))
            found += [
                effect(self.by_class, Group(level, "level"), designs.interaction(designs.picked), rows)
                for level, rows in calls.levels.items()
            ]
        if len(folds := calls.by_fold(calls.everyone)) > 1:
            in_folds = {
                Group(f"benefit in {calls.fold[rows[0]]}", "fold"): rows[calls.high[rows]] for rows in folds
            }
            found += [effect(self.ratio, group, designs.arm, rows) for group, rows in in_folds.items()]
        found += [effect(self.ratio, group, designs.arm, rows) for group, rows in quartiles(calls).items()]
        found += self.absolute.estimates(calls) + calibration(self.endpoint, calls, self.predicted(calls))
        return found + (self._without_and_with_covariates(calls, designs) if calls.terms else [])

    def _without_and_with_covariates(self, calls: Calls, designs: Designs) -> list[Estimate]:
        """What the raw curves and rates show, and every term of the model behind the score's interaction."""
        found, alone, together = [], self.regressions.alone, self.regressions.together
        for group, rows in ((EVERYONE, calls.everyone), (BENEFIT, calls.high), (NO_BENEFIT, ~calls.high)):
            (raw,) = effects(self.endpoint, calls.patients.take(rows), designs.arm[rows, :1])
            found.append(Estimate(self.unadjusted, group, *raw, predicted=group != EVERYONE))
        raws = effects(self.endpoint, calls.patients, designs.unadjusted())
        adjusted, covariates = self.regressions.beside(calls, designs.unadjusted())
        found.append(Estimate(self.unadjusted_by_score, EVERYONE, *raws[0]))
        for column, group in enumerate((SCORE, TREATMENT), 1):
            found += [Estimate(alone, group, *raws[column]), Estimate(together, group, *adjusted[column])]
        return found + covariates

    def explanation(self, repeats: list[Calls]) -> Tables:
        return {
            f"{self.ratio.key}_by_class_size": ratio_by_class_size(
                self.endpoint, repeats[0].patients, repeats[0].score
            )
        }

    def concerns(self, patients: Patients, scores: Mapping[str, Floats]) -> Iterator[tuple[str, Concern]]:
        return (
            ("", concern) for concern in self.endpoint.concerns(patients, patients["arm"], "the treatment")
        )

    def trial_size(self, repeats: list[Calls], metrics: Metrics, targeted: bool) -> tuple[float, float]:
        share, picked = enrolled(repeats, targeted)
        (ratio,) = metrics.where(measure=self.ratio, group=BENEFIT if targeted else EVERYONE)
        return share, self.endpoint.size_for_two_arms(picked, ratio.estimate)
