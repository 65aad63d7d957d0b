"""Everything that a study reports, from its predictions, reruns and signatures."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sigproof.arrays import Floats
from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.models.plan import families_of, rival_of
from sigproof.signature.scoring import Signature
from sigproof.study.checks import Check, run_checks
from sigproof.study.explanation import explanation_tables
from sigproof.study.external import External, score_external, shuffle_tests
from sigproof.study.jobs import schemes_of
from sigproof.study.known import KnownScores, external_tests, own_tests, with_paired_p
from sigproof.study.known_tables import known_table, random_gene_tables
from sigproof.study.permutation import Reruns
from sigproof.study.predictions import Predictions
from sigproof.study.random_genes import leading_factor, of_panels
from sigproof.study.statistics import Tested, statistics_of, tests_of
from sigproof.study.views import Views
from sigproof.tasks.calls import Calls
from sigproof.tasks.endpoint import Tables
from sigproof.tasks.estimate import EVERYONE
from sigproof.tasks.lookup import task_of
from sigproof.tasks.metrics import LEVEL, Metric, Metrics, Test, summarised
from sigproof.tasks.pooling import pooled_row

MEASURED_IN_FULL = 3  # of the known signatures, since all the measures of one take a second or more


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
    strongest_known: list[str]  # the known signatures that have every measure, the strongest first

    @property
    def horizon(self) -> float | None:
        return self.times[-1] or None


def evidence(row: Metric) -> float:
    """By which the strongest of several models is chosen."""
    return row.test.statistic if row.test else np.nan_to_num(row.strength, nan=-np.inf)


def _with_tests(metrics: Metrics, tests: Mapping[Tested, Test]) -> Metrics:
    return Metrics(replace(row, test=tests.get(Tested(row.model, row.measure, row.group))) for row in metrics)


def _alike(metrics: Metrics) -> list[Metrics]:
    """The rows about whole cohorts or classes, gathered over the cohorts."""
    found: dict[Tested, Metrics] = {}
    for row in metrics:
        if row.cohort and row.group.kind in ("everyone", "class", "arm"):
            found.setdefault(Tested(row.model, row.measure, row.group), Metrics()).append(row)
    return [rows for rows in found.values() if len(rows) > 1]


def _with_pooled(metrics: Metrics, tests: Callable[[], Mapping[Tested, Test]]) -> Metrics:
    pooled = Metrics(pooled_row(rows)[0] for rows in _alike(metrics))
    return Metrics(_with_tests(pooled, tests()) + metrics) if pooled else metrics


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
    return _with_pooled(metrics, lambda: shuffle_tests(study, externals))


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


def known_metrics(
    own: KnownScores,
    others: Mapping[str, KnownScores],
    predictions: Predictions,
    external: Mapping[str, External],
) -> Metrics:
    """What every known signature is measured by: in the study's own patients, and in each external cohort."""

    def rival(found: Predictions) -> pd.DataFrame:
        return found.scores[found.scores["model"] == rival_of(own.study)]

    rows = own.metrics(rival(predictions))
    inside = _with_tests(rows.where(cohort=""), own_tests(own)) + [row for row in rows if row.cohort]
    tests, outside = external_tests(others) if others else {}, Metrics()
    for name, other in others.items():
        outside += _with_tests(other.metrics(rival(external[name].predictions), name), tests[name])
    return Metrics(inside + [with_paired_p(row, own) for row in _with_pooled(outside, lambda: tests[""])])


def _in_full(
    own: KnownScores, calls: Mapping[str, list[Calls]], external: Mapping[str, External], found: Metrics
) -> Metrics:
    """The other measures that a trained model gets, for the known signatures of these `calls`."""
    task, inside, outside = own.task, Metrics(), Metrics()
    for name, (only,) in calls.items():
        predicted = not own.fixed[own.names.index(name)]
        inside += summarised(
            name, (each._replace(predicted=each.predicted and predicted) for each in task.estimates(only))
        )
        for cohort in own.study.cohorts:
            inside += summarised(name, task.estimates(only.take(only.fold == cohort)), cohort)
        for cohort, other in external.items():
            outside += summarised(name, task.estimates(other.calls[name]), cohort, external=True)
    done = {(row.model, row.measure, row.group) for row in found}
    return Metrics(
        row for row in inside + _with_pooled(outside, dict) if (row.model, row.measure, row.group) not in done
    )


def _strongest_known(own: KnownScores, metrics: Metrics) -> list[str]:
    inside, outside = (
        {row.model: row for row in metrics.overall(external).where(measure=own.task.primary, group=EVERYONE)}
        for external in (False, True)
    )
    ranked = sorted(
        own.names,
        key=lambda name: (name in outside and outside[name].is_shown, evidence(inside[name])),
        reverse=True,
    )
    return ranked[:MEASURED_IN_FULL]


def _external_predictions(external: Mapping[str, External]) -> pd.DataFrame:
    columns = ["model", "sample", "score", "class", "filled_in"]
    return pd.concat(
        other.cohort.by_sample(
            other.predictions.scores.reindex(columns=columns).join(other.cohort.samples, on="sample")
        ).assign(cohort=name)
        for name, other in external.items()
    )


def evaluate(
    study: Study,
    cohort: Cohort,
    predictions: Predictions,
    reruns: Reruns,
    signatures: Mapping[str, Signature],
) -> Evaluation:
    task, everyone = task_of(study, cohort), np.ones(len(cohort.samples), bool)
    views = Views(study, replace(cohort, candidates=None), everyone)
    preparation = (
        next(iter(signatures.values())).preparation if signatures else views.training("levels").preparation
    )
    times = task.endpoint.times(study, cohort.samples)
    calls = predictions.calls(study, cohort, times, signatures)
    own = KnownScores(study, cohort) if study.known else None
    others = {name: KnownScores(study, other, own.signs()) for name, other in cohort.external.items() if own}
    external = {
        name: score_external(
            study, name, other, signatures, times, others[name].predictions(1, name) if own else None
        )
        for name, other in cohort.external.items()
    }
    metrics = cross_validated_metrics(study, cohort, calls, reruns)
    metrics += external_metrics(study, external) if signatures else ()
    seeds = [statistics_of(task, calls, "estimate"), *reruns.seeds.values()]
    comparisons, strongest = dict(of_panels(task, cohort, predictions)), []
    factor = leading_factor(study, cohort, views, predictions)
    tables: Tables = {"leading_factor": factor} if len(factor) else {}
    if own:
        metrics += (found := known_metrics(own, others, predictions, external))
        comparisons |= own.against_random_genes()
        tables["known_signatures"] = known_table(own, found, comparisons, factor, rival_of(study))
        strongest = _strongest_known(own, found)
        calls |= (in_full := own.calls(predictions, times, strongest))
        for other in external.values():
            theirs = other.predictions.calls(study, other.cohort, times, strongest)
            other.calls.update((name, only) for name, (only,) in theirs.items())
        metrics += _in_full(own, in_full, external, found)
    checks = run_checks(study, cohort, predictions, calls, preparation, seeds, external, metrics)

    tables |= explanation_tables(
        task, cohort, predictions, calls, metrics.overall(external=False), preparation
    )
    tables |= _tables_of(metrics) | {"checks": pd.DataFrame(checks)}
    tables |= random_gene_tables(task.primary, comparisons, [*signatures, *strongest])
    tables |= {"external_predictions": _external_predictions(external)} if external else {}
    provenance = {name: signature.provenance for name, signature in signatures.items()}
    lead = metrics.where(model=rival_of(study), measure=task.primary, group=EVERYONE, cohort="")
    detectable = None if lead and lead[0].p <= LEVEL else reruns.detectable
    flow = cohort.notes + preparation.notes_
    return Evaluation(metrics, checks, tables, times, provenance, flow, external, detectable, strongest)
