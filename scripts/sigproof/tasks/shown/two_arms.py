"""Benefit."""

from collections.abc import Iterator

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.figures.benefit import hr_against_size
from sigproof.figures.curves import CLASS_AND_ARM_LOOKS, by_arm, by_class_and_arm, survival_curves
from sigproof.tasks.absolute import BENEFIT, NO_BENEFIT
from sigproof.tasks.estimate import EVERYONE
from sigproof.tasks.metrics import Metric, Metrics
from sigproof.tasks.shown.view import Figure, Shown, View, forest_of
from sigproof.tasks.two_arms import TwoArms

EVERYONE_LEVEL, SUBSET_LEVEL = 0.04, 0.01


class Benefit(Shown):
    question = "who benefits from the treatment"
    scale = "1 means that the treatment does the same whatever the score"
    trial_assumption = "the hazard ratios and event rates seen here"

    def __init__(self, task: TwoArms, one_arm: Shown) -> None:
        self.task, self.one_arm = task, one_arm

    def counts(self, cohort: Cohort) -> str:
        control, treated = (
            f"{(cohort.samples['arm'] == arm).sum():,} on {cohort.arms[arm]}" for arm in (0, 1)
        )
        return f"{treated} and {control}, with {self.one_arm.counts(cohort)}"

    def _effects(self, metrics: Metrics) -> list[Metric]:
        """In everyone, in the benefit class, and in the rest."""
        return [
            metrics.where(measure=self.task.ratio, group=group)[0]
            for group in (EVERYONE, BENEFIT, NO_BENEFIT)
        ]

    def claim(self, metrics: Metrics, confounded: bool) -> str:
        everyone, picked, _ = self._effects(metrics)
        if confounded:
            return "marks patients who differ more between the arms"
        if picked.clearly_better or (everyone.clearly_better and not picked.strength <= 0):
            return f"predicts {self.question}"
        if picked.strength <= 0 or everyone.clearly_worse:
            return "predicts who is harmed less by the treatment"
        return "predicts who does better on the treatment"

    def _marks(self, metrics: Metrics) -> Iterator[str]:
        benefit, prognosis = (
            metrics.where(measure=measure)[0] for measure in (self.task.primary, self.task.prognostic)
        )
        if prognosis.test:
            marks = (
                "neither benefit nor prognosis",
                "prognosis, not benefit",
                "benefit, not prognosis",
                "both benefit and prognosis",
            )
            yield (
                f"As far as is shown, the score marks {marks[2 * benefit.is_shown + prognosis.is_shown]}: among the "
                f"controls its {self.task.ratio.name} per SD is {prognosis}, two-sided p = {prognosis.p:.2g}."
            )

    def sentences(self, metrics: Metrics) -> Iterator[str]:
        everyone, picked, others = self._effects(metrics)
        yield (
            f"The treatment's {self.task.ratio.name} is {picked} in the {picked.n} patients predicted to gain most, "
            f"and {others} in the other {others.n}."
        )
        yield from self._marks(metrics)
        # This tests whether the class gains more than a class picked from shuffled profiles.
        if not (subset := metrics.where(measure=self.task.against_all)[0].test):
            return
        if everyone.p <= EVERYONE_LEVEL and everyone.strength > 0:
            outcome = f"treated patients do better in the cohort as a whole (p = {everyone.p:.2g})"
        elif subset.p_adjusted <= SUBSET_LEVEL and picked.clearly_better:
            outcome = f"treated patients do better in the predicted subset (p = {subset.p_adjusted:.2g})"
        elif subset.permutations < 1 / SUBSET_LEVEL - 1 and subset.p <= 1 / (subset.permutations + 1):
            outcome = "no benefit is shown in everyone, and the subset's test needs at least 99 permutations"
        else:
            outcome = "no benefit is shown in everyone or in the predicted subset"
        yield f"Under the split design ({EVERYONE_LEVEL} for everyone, {SUBSET_LEVEL} for the subset), {outcome}."

    def methods(self, study: Study, cohort: Cohort) -> str:
        strata = f", stratified by {study.columns.get('stratum') or 'stratum'}" * (
            "stratum" in cohort.samples
        )
        adjusted = f", and adjusted for {', '.join(study.covariates)}" * bool(study.covariates)
        return (
            f"Hazard ratios come from Cox models with Efron's method for ties{strata}{adjusted}. The primary measure "
            "was the interaction between treatment and predicted class. The treatment's effect in everyone has a "
            "two-sided Wald test."
        )

    def figures(self, view: View) -> Iterator[Figure]:
        arms, unit, ratio = view.cohort.arms, view.study.time_unit, self.task.ratio
        if view.horizon:
            panels = {title: by_class_and_arm(rows, arms) for title, rows in view.panels.items()}
            yield Figure(
                "kaplan_meier",
                survival_curves(panels, unit, CLASS_AND_ARM_LOOKS),
                "Survival by predicted class and arm. Each patient was classed by a model that never saw them. "
                "A signature that works separates the two blue curves more than the two orange ones.",
            )
        ratios, label = view.metrics.where(measure=ratio), f"{ratio.label}, {arms[1]} against {arms[0]}"[:90]
        yield Figure(
            "forest",
            forest_of((row for row in ratios if row.group.kind != "quartile"), label),
            "The treatment's hazard ratio in everyone, in each class, and in each fold's benefit class. Below 1 "
            "favours the treatment.",
        )
        yield Figure(
            "score_quartiles",
            forest_of((row for row in ratios if row.group.kind == "quartile"), label),
            "The treatment's hazard ratio by quartile of the score. It should fall from the first to the fourth.",
        )
        if not view.horizon:
            return
        yield Figure(
            "hr_by_class_size",
            hr_against_size(view.tables["hr_by_class_size"], ratios[0].estimate),
            "The hazard ratio among the highest-scoring patients, as more are included. Small classes are noisy, and "
            "a cut picked from this curve would be optimistic.",
        )
        everyone = survival_curves({"Everyone": by_arm(view.cohort.samples, arms)}, unit)
        yield Figure("kaplan_meier_arms", everyone, "Survival by arm, without any signature.")
