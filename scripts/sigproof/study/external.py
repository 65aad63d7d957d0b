"""Scoring other cohorts, once, with the frozen signatures."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from sigproof.arrays import Floats
from sigproof.data.cohort import Cohort
from sigproof.data.study import UNNAMED, Study
from sigproof.models.plan import families_of
from sigproof.signature.other_cohort import by_batch
from sigproof.signature.scoring import Signature
from sigproof.study.predictions import Predictions
from sigproof.study.shuffle import cells_of, exchanges
from sigproof.study.statistics import Draws, Run, Tested, statistics_of, still_open, tests_of
from sigproof.tasks.calls import Calls
from sigproof.tasks.lookup import task_of
from sigproof.tasks.metrics import Test

SHUFFLES, _AT_A_TIME = 999, 111


@dataclass(frozen=True)
class External:
    cohort: Cohort
    predictions: Predictions
    calls: dict[str, Calls]  # by model
    calibrated: dict[str, Signature]  # by the name of its file
    notes: list[str]


def score_external(
    study: Study,
    name: str,
    cohort: Cohort,
    signatures: Mapping[str, Signature],
    times: Floats,
    known: Predictions | None = None,
) -> External:
    """Each external batch, and a cohort that a signature refuses as it is, is calibrated first, blind to outcomes."""
    parts, notes = [], [*cohort.notes, cohort.outcome]
    calibrated: dict[str, Signature] = {}
    for model, frozen in signatures.items():
        for part in by_batch(frozen, cohort, notes, "external" + f"-{name}" * (name != UNNAMED)):
            calibrated |= {part.file: part.signature} if part.file else {}
            scored = Predictions.by(part.signature, part.values, part.covariates, times)
            scored.scores["filled_in"] = part.filled_in.to_numpy()
            parts.append(scored.labelled(model, 1, name))
    predictions = Predictions.joined(parts + ([known] if known else []))
    calls = {model: only for model, (only,) in predictions.calls(study, cohort, times, signatures).items()}
    return External(cohort, predictions, calls, calibrated, list(dict.fromkeys(notes)))


def shuffle_tests(study: Study, externals: Mapping[str, External]) -> dict[Tested, Test]:
    """One test for all these cohorts. The scores never saw these outcomes, so it is enough to shuffle them."""
    cohorts, rng = [external.cohort for external in externals.values()], np.random.default_rng(study.seed)
    task = task_of(study, cohorts[0])
    scheme = study.schemes[0]
    cells = [cells_of(task, cohort, scheme) for cohort in cohorts]
    sizes = np.array([task.endpoint.scarcest(cohort.samples)[1] for cohort in cohorts], float)
    families = [family._replace(permutations=SHUFFLES) for family in families_of(study)]

    def pooled(orders: list[np.ndarray], models: list[str]) -> Run:
        runs = []
        for external, order in zip(externals.values(), orders, strict=True):
            each = {model: external.calls[model] for model in models}
            moved = {
                model: [replace(calls, score=calls.score[order], high=calls.high[order])]
                for model, calls in each.items()
            }
            runs.append(statistics_of(task, moved, scheme))
        return {test: task.pooled(np.array([run[test] for run in runs]), sizes) for test in runs[0]}

    observed = pooled(
        [np.arange(len(own)) for own in cells], [model for family in families for model in family.models]
    )
    draws: Draws = {}
    while len(draws) < SHUFFLES and (models := still_open(families, observed, draws, len(draws) + 1)):
        for orders in zip(*(exchanges(own, rng, _AT_A_TIME) for own in cells), strict=True):
            draws[len(draws) + 1] = pooled(list(orders), models)
    return tests_of(families, "external", observed, draws)
