"""The answer in plain words."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Literal

import numpy as np

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.models.registry import CLINICAL
from sigproof.study.evaluation import Evaluation
from sigproof.tasks.estimate import EVERYONE
from sigproof.tasks.lookup import task_of
from sigproof.tasks.metrics import Metric, Metrics
from sigproof.tasks.shown.lookup import shown_for

LEVEL = 0.05
_NOTABLE_HEAD_START = 0.03  # of a C-index or AUC


@dataclass(frozen=True)
class Verdict:
    answer: Literal["yes", "no", "inconclusive", "none"]
    headline: str
    model: str  # all that is said is about this one
    doubts: list[str]
    sentences: list[str]  # the evidence for the headline

    def as_json(self) -> str:
        return json.dumps(asdict(self), indent=2, ensure_ascii=False) + "\n"


def _evidence(row: Metric, tried: int) -> float:
    """The p-value that allows for the models tried, or 1 where the estimate points the wrong way."""
    p = min(row.p * tried, 1) if row.external else row.test.p_adjusted if row.test else np.nan
    return p if row.strength > 0 and not np.isnan(p) else 1


def _allowing_for(tried: int) -> str:
    return f", allowing for the {tried} models tried" if tried > 1 else ""


def _on_permutations(study: Study, row: Metric, tried: int, has_cells: bool) -> Iterator[str]:
    if not (test := row.test):
        return
    yield (
        f"Rerunning the whole analysis on {test.permutations} shuffled cohorts gives "
        f"p = {test.p_adjusted:.2g}{_allowing_for(tried)}."
    ) + " That is the smallest p that so many permutations can give." * int(
        test.p_adjusted <= 1 / (study.permutations + 1)
    )
    if row.measure.scale == "share" and has_cells and test.draws.mean() > 0.5 + _NOTABLE_HEAD_START:
        yield (
            f"The shuffled cohorts keep their strata and batches, and reach {test.draws.mean():.2f} on average. "
            "That, and not 0.5, is the figure to beat."
        )
    if _evidence(row, tried) <= LEVEL and row.allows(row.measure.chance):
        yield "The interval errs on the wide side, and still includes no prediction at all."


def verdict_of(study: Study, cohort: Cohort, evaluation: Evaluation) -> Verdict:
    task, metrics, tried = task_of(study, cohort), evaluation.metrics, len(evaluation.contenders)
    shown, primary = shown_for(task), metrics.where(measure=task.primary, group=EVERYONE)
    inside = Metrics(row for row in primary.where(external=False) if row.model in evaluation.contenders)
    inside.sort(key=lambda row: (_evidence(row, tried), -np.nan_to_num(row.strength, nan=-np.inf)))
    confirmed = [row.model for row in primary.where(external=True) if _evidence(row, tried) <= LEVEL]
    best = next((row for row in inside if row.model in confirmed), inside[0])
    model, own = best.model, metrics.where(model=best.model, external=False)

    rank = "best signature" if best is inside[0] else "best signature that the external cohort confirms"
    lead = f"The {rank} is {model}. Its" if tried > 1 else f"For {model}, the"
    sentences = [
        f"{lead} {task.primary.name} in patients that it was not trained on is {best}; {shown.scale}."
    ]
    sentences += _on_permutations(study, best, tried, bool(cohort.cells("stratum", "batch").any()))
    added = next((row.test.p_adjusted for row in own.where(measure=task.added) if row.test), np.nan)
    if not np.isnan(added):
        sentences += [
            f"The clinical covariates alone reach {row}."
            for row in primary.where(external=False)
            if row.model in CLINICAL.values()
        ]
        finding = "carries" if added <= LEVEL else "was not shown to carry"
        sentences.append(f"The model {model} {finding} information beyond the covariates (p = {added:.2g}).")
    sentences += shown.sentences(own)
    for row in primary.where(model=model, external=True):
        tested = "" if np.isnan(row.p) else f", with p = {min(row.p * tried, 1):.2g}{_allowing_for(tried)}"
        sentences.append(f"In the external cohort, the {task.primary.name} of {model} is {row}{tested}.")
    if aside := sorted(set(evaluation.reading_covariates) - {*evaluation.contenders, *CLINICAL.values()}):
        sentences.append(f"Left out of this answer, for reading the covariates too: {', '.join(aside)}.")

    doubts = [check.finding for check in evaluation.checks if check.doubt]
    subject = "The model" if model in evaluation.reading_covariates else "Expression"
    if not study.external and 1 / (study.permutations + 1) > LEVEL:
        return Verdict(
            "none",
            "No verdict: that takes at least 19 permutations, or an external cohort.",
            model,
            doubts,
            sentences,
        )
    if _evidence(best, tried) > LEVEL and model not in confirmed:
        return Verdict(
            "no",
            f"This study does not show that {subject.lower()} predicts {shown.question}.",
            model,
            doubts,
            sentences,
        )
    refuted = bool(study.external) and model not in confirmed
    where = " in this cohort" if refuted else " in the external cohort" if study.external else ""
    limits = {
        "was not shown to add to the clinical covariates": added > LEVEL,
        "the arms were not randomised": study.confounded,
        "the external cohort did not confirm it": refuted,
    }
    but = ", and ".join(limit for limit, holds in limits.items() if holds)
    headline = f"{subject} {shown.claim(own, study.confounded)}{where}{f', but {but}' if but else ''}."
    return Verdict("no" if refuted else "yes", headline, model, doubts, sentences)
