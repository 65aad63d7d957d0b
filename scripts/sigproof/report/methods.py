"""The methods section, from what really ran."""

import re
from collections.abc import Iterable, Iterator

from sigproof.models.plan import families_of
from sigproof.models.registry import MODELS
from sigproof.report.patients import sources_of
from sigproof.report.wording import wording
from sigproof.signature.freezing import versions
from sigproof.study.balance import acceptance
from sigproof.study.evaluation import Evaluation
from sigproof.study.external import SHUFFLES
from sigproof.study.jobs import schemes_of
from sigproof.study.statistics import ENOUGH_EXCEEDANCES
from sigproof.tasks.estimate import MOST_REPLICATES
from sigproof.tasks.shown.shown import Shown
from sigproof.tasks.shown.view import View
from sigproof.tasks.shown.words import capitalised, count, listed

_SHARE = re.compile(r"Features (matched to genes|that all cohorts share).*\((\d+%)\)\.")
_NOT_IN_RESULTS = ("snakemake",)  # recorded in a signature, though no estimate comes from it
_SOURCES = {
    "DESeq2": "DESeq2 size factors follow Anders and Huber (2010).",
    "ComBat": "ComBat is by Johnson (2007).",
}


def on_calibrated(view: View, evaluation: Evaluation) -> str:
    """Which signatures were calibrated to which external cohorts."""
    cohorts: dict[tuple[str, ...], list[str]] = {}
    for setting, other in zip(view.outside, evaluation.external.values(), strict=True):
        calibrated = {each.model for each in other.calibrated.values()}
        if models := tuple(view.names[model] for model in view.models if model in calibrated):
            cohorts.setdefault(models, []).append(
                setting.where.rpartition(" ")[2] if len(view.outside) > 1 else "the external cohort"
            )
    return " ".join(
        f"In {listed(places)}, expression was calibrated to training's, blind to outcomes"
        + f", for {listed(models)}" * (len(models) < len(view.models))
        + "."
        for models, places in cohorts.items()
    )


class Methods:
    def __init__(self, view: View, shown: Shown, evaluation: Evaluation) -> None:
        self.view, self.shown, self.evaluation, self.study = view, shown, evaluation, view.study
        self.trained = {name: about for name, about in evaluation.provenance.items() if name in MODELS}

    def _within(self) -> str:
        """The groups that folds and shuffles respect."""
        samples = self.view.cohort.samples
        roles = ["cohort"] * bool(self.study.cohorts) + [
            role
            for role in ("stratum", "batch", "arm")
            if role in samples and samples[role].nunique() > max(len(self.study.cohorts), 1)
        ]
        return f" within each {listed(roles)}" if roles else ""

    def patients(self) -> Iterator[str]:
        view, study, cohort = self.view, self.study, self.view.cohort
        external = sum(len(other.samples) for other in cohort.external.values())
        yield (
            f"We analysed {count(len(cohort.samples), 'simulated ' * study.simulated + 'patient')}"
            + f" from {len(study.cohorts)} cohorts" * bool(study.cohorts)
            + f", and a further {external:,} in {count(len(study.external), 'external cohort')}"
            * bool(external)
            + ": all who had both an outcome and expression values"
            + ", and met the study's criteria" * any(source.subset for source in study.all_sources())
            + f"{view.see('flow')}."
        )
        if any(len(each.profiles) > len(each.samples) for each in (cohort, *cohort.external.values())):
            yield "Several samples of one patient were averaged."
        if external or study.cohorts:
            yield "Patients who occurred in two cohorts were looked for, and counted once."
        yield from self.shown.endpoint.methods(view)
        if study.covariates:
            yield f"We allowed for {listed(study.covariates)}."
            numbers = cohort.covariates.select_dtypes("number")
            if linear := [str(name) for name, column in numbers.items() if column.nunique() > 2]:
                yield f"The effect of {listed(linear)} was taken as linear."
            if any(source.covariates.isna().any(axis=None) for source in sources_of(view)):
                yield "A missing covariate took the training mean in a prediction, and its cohort's mean in a ratio."

    def _shares(self) -> Iterator[str]:
        found: dict[str, list[str]] = {}
        for source in sources_of(self.view):
            name = source.title[0].lower() + source.title[1:]
            for match in filter(None, map(_SHARE.fullmatch, source.notes)):
                article = "the " * (not name.startswith("cohort"))
                found.setdefault(match[1], []).append(f"{match[2]} in {article}{name}")
        for what, shares in found.items():
            yield f"The share of features {what.replace('share', 'had')} was {listed(shares)}."

    def expression(self) -> Iterator[str]:
        cohort, about = self.view.cohort, self.trained.get(self.view.models[0], {})
        maps = [each for other in (cohort, *cohort.external.values()) for each in other.feature_maps]
        if merged := sorted({"summed" if each.summed else "averaged" for each in maps}):
            yield f"Feature ids were matched to genes, and several features of one gene were {' or '.join(merged)}."
        if not self.study.trains:
            yield "Each cohort was normalised by itself, blind to outcomes, and scored on its own genes."
            return
        yield (
            f"There were {count(cohort.expression.shape[1], 'feature')}"
            + " that all the cohorts shared" * bool(self.study.cohorts or self.study.external)
            + (
                "."
                if cohort.candidates is None
                else f", of which the models could use {len(cohort.candidates):,}."
            )
        )
        yield from self._shares()
        prepared = about.get("preparation", "")
        if self.study.cohorts:
            own = (
                note
                for source in sources_of(self.view)
                for note in source.notes
                if note.startswith("The expression")
            )
            prepared = " ".join(dict.fromkeys(own))
            yield "Each cohort was prepared by itself, blind to outcomes."
        yield prepared
        yield from (sentence for word, sentence in _SOURCES.items() if word in prepared)
        if self.study.cohorts:
            yield (
                "In every cohort, the left-out one included, each feature was then calibrated to the mean and standard "
                "deviation that it had on average in the training cohorts. Each cohort had its own baseline."
            )
        if any(each.expression.isna().any(axis=None) for each in (cohort, *cohort.external.values())):
            yield "Missing expression values took the training mean."

    def signatures(self) -> Iterator[str]:
        for model, about in self.trained.items():
            settings = ", ".join(f"{key} = {value}" for key, value in about["settings"].items())
            details = f"“{model}” in the result files" + f"; {settings}" * bool(settings)
            yield f"{capitalised(self.view.names[model])} ({details}) is {MODELS[model].summary}."
            yield wording()["models"].get(model, "")
            if about["no_signature"]:
                yield f"Fitted on everyone, it found no signature ({about['no_signature']})."
        if sets := len(self.view.cohort.gene_sets):
            drawn = ", drawn at random" * (self.study.gene_sets == "random")
            yield f"The models were given {count(sets, 'gene set')}{drawn}."
        yield f"A score is a percentile of the training scores. {self.shown.classes(self.view)}"
        yield "Probabilities come from a regression on scores that training patients got from fits that left them out."

    def validation(self) -> Iterator[str]:
        study, cohort = self.study, self.view.cohort
        held_out = cohort.splits[cohort.splits["stage"] == "validation"]
        folds, repeats = held_out["outer"].nunique(), held_out["repeat"].nunique()
        if study.cohorts:
            yield "Each cohort was left out in turn, and scored by models trained on the others."
        else:
            again = f", repeated {repeats} times and averaged" * (repeats > 1)
            yield f"Performance was estimated by {folds}-fold cross-validation{again}."
            if cohort.imbalance_limit is None:
                yield "The folds were given." if study.splits else "The folds were stratified by outcome."
            else:
                redrawn = ", and redrawn until they were alike in outcome" * (
                    acceptance(len(cohort.samples)) < 1
                )
                yield f"Folds were drawn at random{self._within()}{redrawn}."
        steps = "feature selection, tuning, cut-offs and probabilities"
        if study.procedure.prepare_on == "everyone":
            yield f"As in the paper, normalisation saw all patients, while {steps} were refitted in each fold."
        else:
            steps = "normalisation, " * (not study.cohorts) + steps
            yield f"All that learns from data was refitted in each training set: {steps} (Simon 2005)."

    def externally(self) -> Iterator[str]:
        if self.study.external and not self.study.trains:
            yield f"The signatures were applied to the external data with fixed directions, and {SHUFFLES} shuffles."
        elif self.study.external:
            yield "The models were fitted on all training patients, frozen, and applied once to external data."
            yield on_calibrated(self.view, self.evaluation) or "No calibration was needed."
            if any(other.calibrated for other in self.evaluation.external.values()):
                yield (
                    "That matches each feature's mean, and unless the score ignores a sample's level its standard "
                    "deviation, to training's, in each batch. It assumes a similar mix of patients, and removes any "
                    "true difference in the mean score. Weights, cut-offs and baseline risks were not refitted."
                )

    def tests(self) -> Iterator[str]:
        study, (first, *others) = self.study, families_of(self.study)
        names, schemes = self.view.names, schemes_of(study)
        if first.permutations:
            plain = f"the outcomes were shuffled{self._within()}"
            alike = f"outcomes and covariates were shuffled together{self._within()}, among patients alike in them"
            how = "; to test the gain over the covariates, ".join(
                plain if scheme == "plain" else alike for scheme in schemes
            )
            yield (
                "Cross-validated predictions are not independent, so their p-values come from rerunning the whole "
                f"analysis on up to {first.permutations:,} permutations, stopping after "
                f"{ENOUGH_EXCEEDANCES} results as "
                f"good as the real one (Besag and Clifford 1991). In these, {how}."
            )
        else:
            yield "The cross-validation was not tested by permutation."
        if study.external:
            yield f"In external cohorts, the frozen scores were shuffled up to {SHUFFLES} times."
        if first.permutations or study.external:
            yield "These tests are one-sided unless stated, at the level 0.05. Wald tests are two-sided."
            if len(first.models) == 1:
                yield f"The conclusion rests on {names[first.models[0]]}, which was named beforehand."
            else:
                yield (
                    f"The conclusion rests on the best of {len(first.models)} models, and its p-value allows for that "
                    "choice by the largest statistic (Westfall and Young 1993). Its estimate does not."
                )
            for family in others:
                if family.after:
                    yield (
                        f"{capitalised(names[family.models[0]])} was tested after {names[family.after]}, "
                        "so it is given "
                        "the larger of their two p-values. Its own follows, marked “by itself”, where that is smaller."
                    )

    def intervals(self) -> Iterator[str]:
        study = self.study
        yield (
            "Intervals are Wald's for regression ratios and slopes. Others rest on a jackknife over up to "
            f"{MOST_REPLICATES} groups of patients, and take Wilson's form for values between 0 and 1. A rate of 0% "
            "or 100% gets Wilson's interval for its number of patients."
        )
        if study.trains:
            yield (
                "For cross-validated results their variance is doubled, since the folds train each other's models. "
                "They then tend to be wide, and may include no effect where the permutation test excludes it."
                + " Those of a single left-out cohort are not widened."
                * bool(study.cohorts)
            )
        if len(study.external) > 1 or study.cohorts:
            yield (
                "Cohorts were pooled by a random-effects model (restricted maximum likelihood), with I² for their "
                "heterogeneity (Higgins and Thompson 2002)."
            )

    def software(self) -> Iterator[str]:
        used = next((about["versions"] for about in self.trained.values()), None) or versions()
        packages = listed(
            f"{name} {version}" for name, version in used.items() if name not in _NOT_IN_RESULTS
        )
        yield f"We used {packages}, with the seed {self.study.seed}."
        yield "Checklists for REMARK (McShane 2005) and TRIPOD+AI (Collins 2024) accompany the report."

    def sections(self, on_known: Iterator[str]) -> dict[str, list[str]]:
        """Paragraphs, by heading."""
        trains = self.study.trains
        parts: dict[str, list[Iterable[str]]] = {
            "Patients and outcome": [self.patients()],
            "Expression data": [self.expression()],
            "Models": [self.signatures() if trains else ["No model was trained."], on_known],
            "Validation": [self.validation() if trains else (), self.externally()],
            "Statistical analysis": [
                *([each] for each in self.shown.methods(self.view)),
                self.tests() if trains else (),
                self.intervals(),
            ],
            "Software": [self.software()],
        }
        found = {
            title: [text for each in own if (text := " ".join(filter(None, each)).strip())]
            for title, own in parts.items()
        }
        return {title: texts for title, texts in found.items() if texts}
