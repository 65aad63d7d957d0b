"""Everything that a study reports, from its predictions, reruns and signatures."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from sigproof.arrays import Floats
from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.models.plan import families_of
from sigproof.signature.scoring import Signature
from sigproof.study.checks import Check, run_checks
from sigproof.study.explanation import explanation_tables
from sigproof.study.external import External, score_external, shuffle_tests
from sigproof.study.jobs import schemes_of
from sigproof.study.permutation import Reruns
from sigproof.study.predictions import Predictions
from sigproof.study.statistics import Tested, statistics_of, tests_of
from sigproof.tasks.calls import Calls
from sigproof.tasks.endpoint import Tables
from sigproof.tasks.estimate import EVERYONE
from sigproof.tasks.lookup import task_of
from sigproof.tasks.metrics import LEVEL, Metrics, Test, summarised
from sigproof.tasks.pooling import pooled_row


@dataclass(frozen=True)
class Evaluation:
    metrics: Metrics
    checks: list[Check]
    tables: Tables
    times: Floats  # up to the horizon
    provenance: dict[str, dict[str, Any]]  # by model
    flow: list[str]  # who and what was left out
    external: dict[str, External]
    detectable: float | None  # where nothing was found, the true value that would have been

    @property
    def horizon(self) -> float | None:
        return self.times[-1] or None


def _with_tests(metrics: Metrics, tests: Mapping[Tested, Test]) -> Metrics:
    return Metrics(replace(row, test=tests.get(Tested(row.model, row.measure, row.group))) for row in metrics)


def _alike(metrics: Metrics) -> list[Metrics]:
    """The rows about whole cohorts or classes, gathered over the cohorts."""
    found: dict[Tested, Metrics] = {}
    for row in metrics:
        if row.cohort and row.group.kind in ("everyone", "class", "arm"):
            found.setdefault(Tested(row.model, row.measure, row.group), Metrics()).append(row)
    return [rows for rows in found.values() if len(rows) > 1]


def cross_validated_metrics(
    study: Study, cohort: Cohort, calls: Mapping[str, list[Calls]], reruns: Reruns
) -> Metrics:
    task, metrics = task_of(study, cohort), Metrics()
    tests: dict[Tested, Test] = {}
    for scheme in schemes_of(study):
        tests |= tests_of(
            families_of(study), scheme, statistics_of(task, calls, scheme), reruns.permutations[scheme]
        )
    for model, repeats in calls.items():
        metrics += _with_tests(
            summarised(model, (each for repeat in repeats for each in task.estimates(repeat))), tests
        )
        for name in study.cohorts:
            metrics += summarised(model, task.estimates(repeats[0].take(repeats[0].fold == name)), name)
    return metrics


def external_metrics(study: Study, externals: Mapping[str, External]) -> Metrics:
    """Each cohort's and, for several, the pooled ones."""
    metrics = Metrics()
    for name, external in externals.items():
        task, tests = task_of(study, external.cohort), shuffle_tests(study, {name: external})
        for model, calls in external.calls.items():
            metrics += _with_tests(summarised(model, task.estimates(calls), name, external=True), tests)
    pooled = Metrics(pooled_row(rows)[0] for rows in _alike(metrics))
    return Metrics(_with_tests(pooled, shuffle_tests(study, externals)) + metrics) if pooled else metrics


def _tables_of(metrics: Metrics) -> Tables:
    tests, draws, spreads = [], [], []
    for row in metrics.where(external=False):
        if test := row.test:
            names = {"model": row.model, "group": row.group_label, "metric": row.measure.key}
            found = {key: getattr(test, key) for key in ("statistic", "p", "permutations", "p_adjusted")}
            tests.append(names | found | {"shuffled_mean": test.draws.mean(), "scheme": test.scheme})
            draws.append(
                pd.DataFrame(names | {"value": test.draws, "permutation": range(1, test.permutations + 1)})
            )
    for external in (False, True):
        for rows in _alike(metrics.where(external=external, group=EVERYONE)):
            row, fit = pooled_row(rows)
            if fit:
                names = {
                    "model": row.model,
                    "group": row.group_label,
                    "metric": row.measure.key,
                }
                bounds = {
                    "cohorts": len(rows),
                    "estimate": row.estimate,
                    "lower": row.lower,
                    "upper": row.upper,
                }
                spreads.append(
                    names | bounds | {key: getattr(fit, key) for key in ("tau2", "i2", "q", "q_p")}
                )
    absent = Metrics(row for row in metrics if row.reason)
    tables = {
        "not_estimable": absent.table()[["model", "group", "metric"]].assign(
            reason=[row.reason for row in absent], cohort=[row.cohort for row in absent]
        )
    }
    tables |= {"heterogeneity": pd.DataFrame(spreads)} if spreads else {}
    return tables | (
        {"permutation_tests": pd.DataFrame(tests), "permutation_draws": pd.concat(draws)} if tests else {}
    )


def evaluate(
    study: Study,
    cohort: Cohort,
    predictions: Predictions,
    reruns: Reruns,
    signatures: Mapping[str, Signature],
) -> Evaluation:
    task, preparation = task_of(study, cohort), next(iter(signatures.values())).preparation
    times = task.endpoint.times(study, cohort.samples)
    calls = predictions.calls(study, cohort, times)
    external = {
        name: score_external(study, name, other, signatures, times) for name, other in cohort.external.items()
    }
    metrics = Metrics(
        cross_validated_metrics(study, cohort, calls, reruns) + external_metrics(study, external)
    )
    seeds = [statistics_of(task, calls, "estimate"), *reruns.seeds.values()]
    checks = run_checks(study, cohort, predictions, preparation, seeds, external, metrics)

    tables = explanation_tables(
        task, cohort, predictions, calls, metrics.overall(external=False), preparation
    )
    tables |= _tables_of(metrics) | {"checks": pd.DataFrame(checks)}
    if external:
        tables["external_predictions"] = pd.concat(
            other.cohort.by_sample(
                other.predictions.scores[["model", "sample", "score", "class", "filled_in"]].join(
                    other.cohort.samples, on="sample"
                )
            ).assign(cohort=name)
            for name, other in external.items()
        )
    provenance = {name: signature.provenance for name, signature in signatures.items()}
    lead = metrics.where(
        model=families_of(study)[0].models[0], measure=task.primary, group=EVERYONE, cohort=""
    )[0]
    flow = cohort.notes + preparation.notes_
    return Evaluation(
        metrics,
        checks,
        tables,
        times,
        provenance,
        flow,
        external,
        None if lead.p <= LEVEL else reruns.detectable,
    )
