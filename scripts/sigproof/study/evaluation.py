"""Everything that a study reports, from its predictions, reruns and signatures."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from sigproof.arrays import Floats
from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.models.registry import CLINICAL
from sigproof.signature.scoring import Signature
from sigproof.study.checks import Check, run_checks
from sigproof.study.explanation import explanation_tables
from sigproof.study.external import External, score_external
from sigproof.study.jobs import schemes_of
from sigproof.study.permutation import Reruns, Tested, statistics_of, tests_of
from sigproof.study.predictions import Predictions
from sigproof.tasks.endpoint import Tables
from sigproof.tasks.lookup import task_of
from sigproof.tasks.metrics import Metrics, summarised


@dataclass(frozen=True)
class Evaluation:
    metrics: Metrics
    checks: list[Check]
    tables: Tables
    times: Floats  # up to the horizon
    contenders: list[str]  # the models that the verdict chooses from
    reading_covariates: list[str]  # models that could predict without expression
    provenance: dict[str, dict[str, Any]]  # by model
    flow: list[str]  # who and what was left out
    external: External | None

    @property
    def horizon(self) -> float | None:
        return self.times[-1] if len(self.times) else None


def _test_tables(metrics: Metrics) -> Tables:
    tests, draws = [], []
    for row in metrics:
        if test := row.test:
            names = {"model": row.model, "group": row.group_label, "metric": row.measure.key}
            found = {key: getattr(test, key) for key in ("statistic", "p", "permutations", "p_adjusted")}
            tests.append(names | found | {"shuffled_mean": test.draws.mean(), "scheme": test.scheme})
            draws.append(
                pd.DataFrame(names | {"value": test.draws, "permutation": range(1, len(test.draws) + 1)})
            )
    return {"permutation_tests": pd.DataFrame(tests), "permutation_draws": pd.concat(draws)} if tests else {}


def evaluate(
    study: Study,
    cohort: Cohort,
    predictions: Predictions,
    reruns: Reruns,
    signatures: Mapping[str, Signature],
    external_cohort: Cohort | None = None,
) -> Evaluation:
    task, preparation = task_of(study, cohort), next(iter(signatures.values())).preparation
    times = task.endpoint.times(study, cohort.samples)
    calls = predictions.calls(study, cohort, times)
    reading = [
        name for name, signature in signatures.items() if signature.covariates or name in CLINICAL.values()
    ]
    not_clinical = [name for name in signatures if name not in CLINICAL.values()]
    contenders = [name for name in signatures if name not in reading] or not_clinical or list(signatures)

    observed = {scheme: statistics_of(study, cohort, predictions, scheme) for scheme in schemes_of(study)}
    tests = {
        tested: test
        for scheme, run in observed.items()
        for tested, test in tests_of(
            scheme, run, reruns.permutations[scheme], study.permutations, contenders
        ).items()
    }
    metrics = Metrics(
        replace(row, test=tests.get(Tested(model, row.measure, row.group)))
        for model, repeats in calls.items()
        for row in summarised(model, (estimate for each in repeats for estimate in task.estimates(each)))
    )
    seeds = [*list(observed.values())[:1], *reruns.seeds.values()]
    checks = run_checks(study, cohort, predictions, preparation, seeds)
    tables = explanation_tables(task, cohort, predictions, calls, metrics, preparation) | _test_tables(
        metrics
    )

    external = score_external(study, external_cohort, signatures, times) if external_cohort else None
    if external:
        metrics += external.metrics
        scores = external.predictions.scores[["model", "sample", "score", "class"]]
        tables["external_predictions"] = scores.join(external.cohort.samples, on="sample")
    absent = Metrics(row for row in metrics if row.reason)
    tables["not_estimable"] = absent.table()[["model", "group", "metric"]].assign(
        reason=[row.reason for row in absent]
    )
    tables["checks"] = pd.DataFrame(checks)
    provenance = {name: signature.provenance for name, signature in signatures.items()}
    flow = cohort.notes + preparation.notes_
    return Evaluation(metrics, checks, tables, times, contenders, reading, provenance, flow, external)
