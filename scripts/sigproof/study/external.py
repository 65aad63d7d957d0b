"""Scoring a second cohort, once, with the frozen signatures."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from sigproof.arrays import Floats
from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.signature.other_cohort import by_batch
from sigproof.signature.scoring import Signature
from sigproof.study.predictions import Predictions
from sigproof.study.shuffle import exchanges
from sigproof.tasks.calls import Calls
from sigproof.tasks.estimate import EVERYONE
from sigproof.tasks.lookup import task_of
from sigproof.tasks.metrics import Metrics, Test, summarised
from sigproof.tasks.task import Task

_SHUFFLES = 999


@dataclass(frozen=True)
class External:
    cohort: Cohort
    predictions: Predictions
    metrics: Metrics
    calibrated: dict[str, Signature]  # by the name of its file
    notes: list[str]


def _shuffle_test(task: Task, calls: Calls, cells: np.ndarray, rng: np.random.Generator) -> Test:
    """These scores are independent of these outcomes, so shuffling the scores alone is an exact test."""

    def statistic(order: np.ndarray) -> float:
        return task.statistics(replace(calls, score=calls.score[order]), "plain")[task.primary, EVERYONE]

    observed = statistic(calls.everyone)
    null = np.array(list(map(statistic, exchanges(cells, calls.patients["patient"], rng, _SHUFFLES))))
    p = (1 + np.count_nonzero(null >= observed)) / (1 + _SHUFFLES)
    return Test("plain", observed, null, p, _SHUFFLES, p)


def score_external(
    study: Study, cohort: Cohort, signatures: Mapping[str, Signature], times: Floats
) -> External:
    """Each external batch, and a cohort that a signature refuses as it is, is calibrated first, blind to outcomes."""
    task, parts, notes = task_of(study, cohort), [], list(cohort.notes)
    calibrated: dict[str, Signature] = {}
    for model, frozen in signatures.items():
        for name, signature, X in by_batch(frozen, cohort, notes):
            calibrated |= {name: signature} if name else {}
            parts.append(Predictions.by(signature, X, times).labelled(model, 1, "external"))
    predictions, metrics, rng = Predictions.joined(parts), Metrics(), np.random.default_rng(study.seed)
    for model, (calls,) in predictions.calls(study, cohort, times).items():
        rows = cohort.samples.index.get_indexer(
            predictions.scores["sample"][predictions.scores["model"] == model]
        )
        for metric in summarised(model, task.estimates(calls), external=True):
            if task.shuffles_outcomes and (metric.measure, metric.group) == (task.primary, EVERYONE):
                metric = replace(
                    metric, test=_shuffle_test(task, calls, cohort.cells("stratum", "batch")[rows], rng)
                )
            metrics.append(metric)
    return External(cohort, predictions, metrics, calibrated, list(dict.fromkeys(notes)))
