"""Benefit."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sigproof.tasks.absolute import BENEFIT, NO_BENEFIT
from sigproof.tasks.estimate import EVERYONE
from sigproof.tasks.metrics import Metric, Metrics
from sigproof.tasks.shown.benefit_exhibits import BenefitExhibits, gain_unit
from sigproof.tasks.shown.endpoints import ShownEndpoint
from sigproof.tasks.shown.shown import Shown
from sigproof.tasks.shown.view import Exhibit, Place, Setting, View
from sigproof.tasks.shown.words import capitalised, listed, moment
from sigproof.tasks.two_arms import CONTROLS, TwoArms

EVERYONE_LEVEL, SUBSET_LEVEL = 0.04, 0.01


class Benefit(Shown):
    task: TwoArms
    question = "who benefits from the treatment"
    statistic = "Interaction z statistic (higher favours the signature)"
    headings = {"main": "The treatment's effect by score", "use": "Absolute benefit"}

    def __init__(self, task: TwoArms, endpoint: ShownEndpoint) -> None:
        super().__init__(task, endpoint)
        self.tested = "score" if task.primary == task.by_score else "class"
        self.scale = f"1 means that the treatment does the same whatever the {self.tested}"
        self.scale += f", and a {'lower' if task.ratio.better < 0 else 'higher'} one favours the signature"
        self.trial_assumption, self.by_level = endpoint.two_arm_trial, task.by_class
        self.two_sided, absolute = {task.prognostic}, task.absolute
        self.percents |= {absolute.treated, absolute.control, absolute.difference, absolute.interaction}
        self.percents |= {
            absolute.predicted,
            *(endpoint.role == "response") * (absolute.over_all, absolute.over_none),
        }

    def parts(self, samples: pd.DataFrame, arms: tuple[str, str]) -> dict[str, np.ndarray]:
        return {arms[arm]: samples["arm"].to_numpy() == arm for arm in (1, 0)}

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

    def _kind(self, benefit: Metric | None, prognosis: Metric | None) -> str:
        if not (benefit and prognosis and prognosis.test):
            return ""
        kinds = (
            "neither benefit nor prognosis",
            "prognosis, not benefit",
            "benefit, not prognosis",
            "both benefit and prognosis",
        )
        return kinds[2 * benefit.is_shown + prognosis.is_shown]

    def _marks(self, metrics: Metrics) -> Iterator[str]:
        benefit, prognosis = (
            metrics.where(measure=measure)[0] for measure in (self.task.primary, self.task.prognostic)
        )
        if kind := self._kind(benefit, prognosis):
            yield (
                f"As far as is shown, the score marks {kind}: among the controls its {self.task.ratio.name} per SD is "
                f"{prognosis}, {self.p(prognosis)}."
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

    def classes(self, view: View) -> str:
        return (
            "Each model drew its own cut-off from the training scores. The benefit class holds those expected to gain "
            "more than the others, which need not mean that they gain."
        )

    def methods(self, view: View) -> Iterator[str]:
        study, (control, treated) = view.study, view.cohort.arms
        adjusted = f", and adjusted for {listed(study.covariates)}" if study.covariates else ""
        tested = "the score, per standard deviation" if self.tested == "score" else "the predicted class"
        yield (
            f"The arm “{treated}” was compared with “{control}”; the arms were {'not ' * study.confounded}randomised. "
            f"Ratios are by {self.endpoint.regression}{view.strata}{adjusted}. The primary measure was the "
            f"interaction between the treatment and {tested}. "
            + "The interaction beyond the covariates also allows each of them to change the treatment's effect. "
            * bool(study.covariates)
        )
        if (row := view.inside.row(view.models[0], self.task.prognostic, CONTROLS)) and row.test:
            yield (
                "The score was called prognostic if it predicted the outcome among the controls, by a two-sided test. "
                f"A split design spent {EVERYONE_LEVEL} on the effect in everyone and {SUBSET_LEVEL} on that in the "
                "benefit class (Freidlin and Simon 2005)."
            )
        basis = "covariates and any strata" if study.covariates else "stratum"
        weighted = bool(study.covariates or "stratum" in view.cohort.samples)
        mean = "mean time without the event up to the horizon" if view.horizon else "response rate"
        yield (
            f"For absolute effects, patients were weighted by the inverse chance of their arm, given their {basis}. "
            * weighted
            + f"The gain from a signature is the {mean} if only its benefit class is treated, less that if everyone "
            f"or no one is. {self.calibration_methods(view)}"
        )

    def exhibits(self, view: View) -> Iterator[Exhibit]:
        return BenefitExhibits(self, self.task, view).all()

    def _on_effects(self, view: View, setting: Setting) -> str:
        task, model = self.task, view.models[0]
        everyone, picked, others = (
            setting.row(model, task.ratio, group) for group in (EVERYONE, BENEFIT, NO_BENEFIT)
        )
        raw = setting.row(model, task.unadjusted)
        adjusted = f" given the covariates, and {self.phrase(raw)} without them" * bool(raw)
        assert picked and others
        return (
            f"{capitalised(setting.where)}, the {task.primary.name} was {self.for_each(view, setting, task.primary)}"
            f"{view.see('performance')}. Over all patients, the treatment's {task.ratio.name} was "
            f"{self.phrase(everyone)}{adjusted}. By the classes of {view.names[model]}, its {'adjusted ' * bool(raw)}"
            f"ratio was {self.phrase(picked)} in the {picked.n:,} patients of the benefit class, and "
            f"{self.phrase(others)} in the other {others.n:,}{view.see('kaplan_meier', 'response_rates', 'forest')}."
        )

    def _on_absolute(self, view: View, setting: Setting) -> str:
        model, absolute, unit = view.models[0], self.task.absolute, gain_unit(view)
        picked, others = (
            self.phrase(setting.row(model, absolute.difference, group), "percentage points")
            for group in (BENEFIT, NO_BENEFIT)
        )
        over_all, over_none = (
            self.phrase(setting.row(model, measure), unit)
            for measure in (absolute.over_all, absolute.over_none)
        )
        horizon = moment(view.horizon, view.study.time_unit)
        mean = f"mean time without the event, within {horizon}," if view.horizon else "response rate"
        confounded = view.study.confounded if setting is view.inside else view.study.confounded_externally
        treating = "If nothing unmeasured guided the choice of arm, treating" if confounded else "Treating"
        control, treated = view.cohort.arms
        return (
            f"{capitalised(setting.where)}, the difference in the {self.endpoint.chance(view)} (“{treated}” less "
            f"“{control}”) was {picked} in the benefit class of {view.names[model]}, and {others} in the others"
            f"{view.see('effects', 'benefit_by_score')}. {treating} only that class would change the {mean} by "
            f"{over_all} against treating everyone, and by {over_none} against treating no one{view.see('gain')}."
        )

    def results(self, view: View) -> Iterator[tuple[Place, str]]:
        task = self.task
        for setting in view.summaries:
            yield "main", self._on_effects(view, setting)
            yield "use", self._on_absolute(view, setting)
            if added := self.for_each(view, setting, task.added):
                yield (
                    "covariates",
                    f"{capitalised(setting.where)}, the {task.added.name} was {added}{view.see('regression')}.",
                )
        for setting in view.summaries:
            marks = [
                (kind, view.names[model])
                for model in view.models
                if (
                    kind := self._kind(
                        setting.row(model, task.primary), setting.row(model, task.prognostic, CONTROLS)
                    )
                )
            ]
            kinds = (
                f"the score of {listed(name for own, name in marks if own == kind)} marks {kind}"
                for kind in dict(marks)
            )
            yield (
                "main",
                f"Among the controls, {setting.where}, the {task.prognostic.name} was "
                f"{self.for_each(view, setting, task.prognostic, CONTROLS)}."
                + f" As far as the tests show, {'; and '.join(kinds)}."
                * bool(marks),
            )
        yield from (("use", text) for text in self.on_calibration(view))
        if curves := view.see("kaplan_meier_panel"):
            yield "panel", f"The arms were also compared within the panel's classes{curves}."
