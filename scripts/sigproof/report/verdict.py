"""The answer in plain words."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Literal

import numpy as np

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.models.plan import Family, families_of, known_permutations, reading_covariates
from sigproof.models.registry import MODELS
from sigproof.report.rivals import Rivals
from sigproof.report.views import name_of
from sigproof.study.evaluation import Evaluation, evidence
from sigproof.study.statistics import ENOUGH_EXCEEDANCES
from sigproof.tasks.estimate import EVERYONE
from sigproof.tasks.lookup import task_of
from sigproof.tasks.metrics import LEVEL, Metric
from sigproof.tasks.shown.lookup import shown_for
from sigproof.tasks.shown.words import capitalised

Answer = Literal["yes", "no", "inconclusive", "none"]
_NOTABLE_HEAD_START = 0.03  # of a C-index or AUC


@dataclass(frozen=True)
class Verdict:
    answer: Answer
    headline: str
    model: str  # that the headline is about
    doubts: list[str]
    sentences: list[str]  # the evidence for the headline

    def as_json(self) -> str:
        return json.dumps(asdict(self), indent=2, ensure_ascii=False) + "\n"


class _Judge:
    def __init__(self, study: Study, cohort: Cohort, evaluation: Evaluation) -> None:
        self.study, self.cohort, self.evaluation, self.task = (
            study,
            cohort,
            evaluation,
            task_of(study, cohort),
        )
        self.shown, self.rivals = shown_for(self.task), Rivals(self.task, evaluation)
        self.known = Family(tuple(self.rivals.names), known_permutations(study))
        self.family, *self.others = families_of(study) or [self.known]
        self.inside, self.outside = (evaluation.metrics.overall(external) for external in (False, True))
        self._primary = [
            {row.model: row for row in rows.where(measure=self.task.primary, group=EVERYONE)}
            for rows in (self.inside, self.outside)
        ]
        # The best in cross-validation, among those that an external cohort confirms if there are any.
        confirmed = [
            model for model in self.family.models if self.outside and self.primary(model, True).is_shown
        ]
        self.best = max(self.family.models, key=lambda model: evidence(self.primary(model)))
        self.model = max(confirmed or self.family.models, key=lambda model: evidence(self.primary(model)))
        self.added = next(
            (row for row in self.inside.where(model=self.model, measure=self.task.added) if row.test), None
        )
        self.externally = f"the external cohort{'s' * (len(study.external) > 1)}"

    def primary(self, model: str, external: bool = False) -> Metric:
        return self._primary[external][model]

    def _name(self, model: str) -> str:
        return name_of(model, self.evaluation.provenance.get(model, {}))

    def _p(self, row: Metric) -> str:
        tried = len(
            next(
                family for family in (self.family, *self.others, self.known) if row.model in family.models
            ).models
        )
        what = "models tried" if row.model in MODELS else "known signatures tested"
        return (
            f"p = {row.test.p_adjusted:.2g}" + f", allowing for the {tried} {what}" * (tried > 1)
            if row.test
            else "untested"
        )

    def _on_permutations(self, row: Metric) -> Iterator[str]:
        if not (test := row.test):
            return
        alike = ", among patients with like covariates," * (test.scheme == "covariates")
        smallest = test.p_adjusted <= 1 / (self.family.permutations + 1)
        yield (
            f"Rerunning the whole analysis on {test.permutations} shuffles{alike} gives {self._p(row)} (one-sided)."
            + (" That is the smallest p that so many can give." * bool(smallest))
            + f" They stopped early, once {ENOUGH_EXCEEDANCES} had done as well as the real cohort."
            * (test.permutations < self.family.permutations)
        )
        confined = self.cohort.cells("stratum", "batch").any()
        if row.measure.scale == "share" and confined and test.draws.mean() > 0.5 + _NOTABLE_HEAD_START:
            yield (
                f"The shuffled cohorts keep their strata and batches, and reach {test.draws.mean():.2f} on average. "
                "That, and not 0.5, is the figure to beat."
            )
        if row.is_shown and row.allows(row.measure.chance):
            yield "The interval errs on the wide side, and does not rule out chance."
        if row.clearly_worse and self.study.trains:
            yield (
                "The estimate points the wrong way. Cross-validation can do that where there is no signal, so it is "
                "no evidence for the reversed score."
            )

    def _on_power(self) -> Iterator[str]:
        name, planted = self.task.primary.name, "Signals were planted in this cohort's own expression"
        if (needed := self.evaluation.detectable) is not None and np.isnan(needed):
            yield (
                f"{planted}, and not even the strongest was found four times in five. "
                "The cohort is too small to say much."
            )
        elif needed is not None:
            yield (
                f"{planted}: a true {name} of {needed:.2f} would have been found four times in five. "
                "A weaker one may have been missed."
            )

    def _on_covariates(self) -> Iterator[str]:
        if self.added and self.added.test:
            yield from (
                f"The clinical covariates alone reach {self.primary(name)}."
                for name in self.evaluation.provenance
                if MODELS[name].clinical
            )
            added, predicts = self.added, self.primary(self.model).is_shown
            found = f"the {added.measure.name} is {added}, p = {self.added.test.p_adjusted:.2g}"
            name = self._name(self.model)
            if added.is_shown and not predicts:
                yield f"For {name}, {found}. That test is secondary, and shows little while the first one fails."
            else:
                finding = "carries" if added.is_shown else "was not shown to carry"
                subject = f"In the study's own patients, {name}" if self.outside else capitalised(name)
                yield f"{subject} {finding} information beyond the covariates: {found}." + (
                    " The gain may be very small, since its interval includes no gain at all."
                    * (added.is_shown and added.allows(added.measure.chance))
                )
            for row in self.outside.where(model=self.model, measure=added.measure):
                yield f"In {self.externally}, the {row.measure.name} is {row}."

    def _on_cohorts(self) -> Iterator[str]:
        rows = self.evaluation.metrics.where(model=self.model, measure=self.task.primary, group=EVERYONE)
        for external, kind in ((False, ""), (True, "external ")):
            values = [row for row in rows.where(external=external, reason="") if row.cohort]
            if len(values) > 1:
                ends = (pick(values, key=lambda row: row.estimate) for pick in (min, max))
                span = " to ".join(f"{row.estimate:.2f} in {row.cohort}" for row in ends)
                yield f"Over {len(values)} {kind}cohorts, its {self.task.primary.name} runs from {span}."

    def _found(self, model: str) -> str:
        row, outside = self.primary(model), self.outside and self.primary(model, True)
        return f"{row}, {self._p(row)}" + (
            f"; in {self.externally}, {outside}, {self._p(outside)}" if outside else ""
        )

    def _is_shown(self, model: str) -> bool:
        """In the patients who have the last word."""
        return self.primary(model, bool(self.outside)).is_shown

    def _on_known(self) -> Iterator[str]:
        count, best = len(self.known.models), self.evaluation.strongest_known[0]
        where = f" in {self.externally}" * bool(self.outside)
        if self.study.trains:
            subject = f"The strongest known signature, {best}," if count > 1 else self.rivals.called(best)
            yield f"{subject} has the {self.task.primary.name} {self._found(best)}."
        if count > 1:
            shown = sum(map(self._is_shown, self.known.models))
            yield f"Known signatures that were shown to predict{where}: {shown:,} of {count:,}."
        yield from self.rivals.on_known(best, self.primary(best, bool(self.outside)), where)

    def _on_other_models(self) -> Iterator[str]:
        name, reading = self.task.primary.name, reading_covariates(self.study)
        for family in self.others:
            row = max(map(self.primary, family.models), key=evidence)
            found = self._found(row.model)
            if family.after:
                first = self._name(family.after)
                rows = self.primary(row.model), self.primary(row.model, bool(self.outside))
                capped = any(each.test and each.test.p_adjusted > each.test.p for each in rows)
                yield f"For {self._name(row.model)}, the {name} is {found}." + (
                    f" It is tested after {first}, so its p is never below that model's." * capped
                )
            elif row.model not in reading:
                yield f"The best of the other models, on which this answer does not rest, is {row.model}: {found}."
        if aside := [
            model for model in reading if model not in self.family.models and not MODELS[model].clinical
        ]:
            yield f"Left out of this answer, for reading the covariates too: {', '.join(aside)}."

    def sentences(self) -> Iterator[str]:
        row, name = self.primary(self.model), self.task.primary.name
        rank = "best signature" + f" that {self.externally} confirmed" * (self.model != self.best)
        several = len(self.family.models) > 1
        lead = f"The {rank} is {self.model}. Its" if several else f"For {self._name(self.model)}, the"
        where = "cohorts" if self.study.cohorts else "patients"
        where = f"{where} that it was not trained on" if self.study.trains else f"these {row.n:,} patients"
        yield f"{lead} {name} in {where} is {row}; {self.shown.scale}."
        yield from self._on_permutations(row)
        yield from self._on_power()
        if self.outside:
            row, pooled = self.primary(self.model, True), "pooled " * (len(self.study.external) > 1)
            yield f"In {self.externally} ({row.n:,} patients), its {pooled}{name} is {row}, {self._p(row)}."
            if row.is_shown and row.allows(row.measure.chance):
                yield "That test is one-sided. The interval, which is two-sided, does not rule out chance."
        yield from self._on_cohorts()
        yield from self._on_covariates()
        for sentence in self.shown.sentences(self.inside.where(model=self.model)):
            yield (
                f"In the study's own patients, {sentence[0].lower()}{sentence[1:]}"
                if self.outside
                else sentence
            )
        yield from self._on_other_models()
        for model in self.evaluation.provenance:
            yield from self.rivals.on_random_genes(model)
        yield from self.rivals.on_leading_factor(self.model) if self.study.trains else ()
        yield from self._on_known() if self.study.known else ()

    def answer(self) -> tuple[Answer, str]:
        """An external cohort has the last word, unless it is too small to have one."""
        study, inside = self.study, self.primary(self.model)
        outside = self.primary(self.model, True) if self.outside else None
        subject = "The model" if self.model in reading_covariates(study) else "Expression"
        subject = subject if study.trains else self.rivals.called(self.model)
        within, known = subject[0].lower() + subject[1:], next(iter(self.evaluation.strongest_known), "")
        untested = 1 / (self.family.permutations + 1) > LEVEL
        if untested and not outside:
            return "none", "No verdict: that takes at least 19 permutations, or an external cohort."
        claim = f"predicts {self.shown.question}"
        confirmed = outside is not None and outside.is_shown
        open_question = bool(
            outside and not confirmed and (np.isnan(outside.lower) or outside.allows(inside.estimate))
        )
        if untested and open_question and inside.clearly_better:
            return (
                "inconclusive",
                f"The external data are too few to say whether {within} {claim}.",
            )
        if not (inside.is_shown or confirmed):
            if study.trains and known and self._is_shown(known):
                return (
                    "no",
                    f"This study does not show that the model {self.model} {claim}, "
                    f"though the known signature {known} does.",
                )
            if not study.trains and len(self.known.models) > 1:
                within = f"any of the {len(self.known.models):,} known signatures"
            return "no", f"This study does not show that {within} {claim}."
        confounded = study.confounded_externally if confirmed else study.confounded
        claim = self.shown.claim(
            (self.outside if confirmed else self.inside).where(model=self.model), confounded
        )
        limits = {
            "was not shown to add to the clinical covariates": bool(self.added and not self.added.is_shown),
            "the arms were not randomised": confounded,
            "the external data are too few to confirm or refute it": open_question,
            f"{self.externally} did not confirm it": bool(outside and not confirmed and not open_question),
        }
        limits[self.rivals.no_better_than_random(self.model)] = True
        limits[self.rivals.matched_by(known)] = bool(known) and self._is_shown(known)
        but = ", and ".join(limit for limit, holds in limits.items() if limit and holds)
        own = " in cross-validation" if study.trains else " in the study's own patients"
        where = f" in {self.externally}" if confirmed else own if outside else ""
        answer: Answer = "yes" if confirmed or not outside else "inconclusive" if open_question else "no"
        return answer, f"{subject} {claim}{where}{f', but {but}' if but else ''}."


def verdict_of(study: Study, cohort: Cohort, evaluation: Evaluation) -> Verdict:
    judge = _Judge(study, cohort, evaluation)
    doubts = [
        check.finding for check in evaluation.checks if check.doubt and check.model in ("", judge.model)
    ]
    doubts += judge.rivals.doubts(judge.model)
    return Verdict(*judge.answer(), judge.model, doubts, list(judge.sentences()))
