"""Do the permutation tests hold their level, and do the intervals cover? All data here are simulated.

Takes parts of scenario names, to rerun only those. The whole takes about three CPU hours.
"""

import sys
from unittest.mock import patch

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.calibration_scenarios import SCENARIOS, Scenario, simulate
from benchmarks.harness import RESULTS, record
from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.datasets.download import Downloads
from sigproof.models.plan import families_of
from sigproof.signature.scoring import Signature
from sigproof.study.cross_validation import cross_validate, training_without
from sigproof.study.evaluation import cross_validated_metrics, external_metrics
from sigproof.study.external import External, score_external, shuffle_tests
from sigproof.study.jobs import Part, all_reruns
from sigproof.study.permutation import Reruns, rerun
from sigproof.study.predictions import Predictions
from sigproof.study.setup import set_up
from sigproof.study.splits import folds_of
from sigproof.study.statistics import statistics_of, tests_of
from sigproof.study.training import fit_on_everyone
from sigproof.tasks.estimate import EVERYONE
from sigproof.tasks.lookup import task_of
from sigproof.tasks.metrics import LEVEL, Metrics

FRESH_PER_PATIENT = 20  # the truth is the same models' result on this many times as many new patients


def scored_externally(study: Study, cohort: Cohort, signatures: dict[str, Signature]) -> dict[str, External]:
    times = task_of(study, cohort).endpoint.times(study, cohort.samples)
    return {
        name: score_external(study, name, other, signatures, times) for name, other in cohort.external.items()
    }


def at_the_same_site(
    study: Study, external: External, frozen: dict[str, Signature], fresh: Cohort, times: np.ndarray
) -> External:
    """New patients, scored by the very signatures that scored the external cohort: calibrated to it, or not."""
    used = frozen | {signature.model: signature for signature in external.calibrated.values()}
    predictions = Predictions.joined(
        [
            Predictions.by(
                signature, signature.prepared(fresh.expression, fresh.covariates), fresh.covariates, times
            ).labelled(model, 1, "fresh")
            for model, signature in used.items()
        ]
    )
    calls = {model: only for model, (only,) in predictions.calls(study, fresh, times, used).items()}
    return External(fresh, predictions, calls, {}, [])


def rejections(study: Study, cohort: Cohort) -> list[dict]:
    """By the verdict's models together, and by the panel on its own."""
    task, families, scheme = task_of(study, cohort), families_of(study), study.schemes[-1]
    if study.external:
        tests = shuffle_tests(study, scored_externally(study, cohort, fit_on_everyone(study, cohort)))
    else:
        predictions = cross_validate(study, cohort, details=False)
        draws = rerun(
            study, cohort, predictions, Part([scheme], 1, all_reruns(study).stop, False)
        ).permutations[scheme]
        tests = tests_of(
            families,
            scheme,
            statistics_of(task, predictions.calls(study, cohort, np.empty(0)), scheme),
            draws,
        )
    return [
        {
            "models": " ".join(family.models),
            "statistic": measure.key,
            "rejected": min(test.p if family.after else test.p_adjusted for test in own) <= LEVEL,
        }
        for family in families
        for measure in (task.primary, task.added)
        if (own := [tests[key] for model in family.models if (key := (model, measure, EVERYONE)) in tests])
        and "clinical" not in family.models[0]
    ]


def on_new_patients(study: Study, cohort: Cohort, fresh: Cohort) -> Predictions:
    parts, times = [], task_of(study, cohort).endpoint.times(study, cohort.samples)
    folds = list(folds_of(cohort.splits, cohort.samples.index))
    for position, fold in enumerate(folds):
        training, new = (
            training_without(fold, study, cohort, 1),
            fresh.take(np.arange(len(fresh.samples)) % len(folds) == position),
        )
        for model in study.models:
            signature = training.fit(model).signature
            X = signature.prepared(new.expression, new.covariates)
            parts.append(
                Predictions.by(signature, X, new.covariates, times).labelled(model, fold.repeat, fold.name)
            )
    return Predictions.joined(parts)


def covered(scenario: Scenario, study: Study, cohort: Cohort, rng: np.random.Generator) -> list[dict]:
    study = study.model_copy(update={"permutations": 0})
    times = task_of(study, cohort).endpoint.times(study, cohort.samples)

    def measured(patients: Cohort, predictions: Predictions) -> Metrics:
        return cross_validated_metrics(
            study, patients, predictions.calls(study, patients, times), Reruns({}, {})
        )

    def fresh(site: int) -> Cohort:
        return simulate(scenario, scenario.patients * FRESH_PER_PATIENT, rng, site)

    with patch("sigproof.study.evaluation.shuffle_tests", lambda *_: {}):
        if study.external:
            frozen = fit_on_everyone(study, cohort)
            ours = external_metrics(study, scored := scored_externally(study, cohort, frozen))
        else:
            ours = measured(cohort, cross_validate(study, cohort))
        with patch("sigproof.tasks.estimate.MOST_REPLICATES", 3):  # the truth needs no interval
            if study.external:
                others = {
                    name: at_the_same_site(study, scored[name], frozen, fresh(int(source.dataset)), times)
                    for name, source in study.external.items()
                }
                truth = external_metrics(study, others)
            else:
                truth = measured(new := fresh(0), on_new_patients(study, cohort, new))
    true = {(row.model, row.measure, row.group, row.cohort): row.estimate for row in truth}
    return [
        {
            "model": row.model,
            "group": "one cohort" if row.cohort else row.group.kind,
            "metric": row.measure.key,
            "covered": row.allows(value),
        }
        for row in ours
        if not np.isnan(
            value := true.get((row.model, row.measure, row.group, row.cohort), np.nan) + 0 * row.lower
        )
    ]


def one_data_set(scenario: Scenario, seed: int) -> tuple[list[dict], list[dict]]:
    rng, study = np.random.default_rng([seed, *repr(scenario).encode()]), scenario.study(seed)
    cohort = set_up(
        study,
        Downloads("unused", offline=True),
        read=lambda _, source: simulate(scenario, scenario.patients, rng, int(source.dataset)),
    )
    return rejections(study, cohort) if scenario.null else [], covered(
        scenario, study, cohort, rng
    ) if scenario.coverage else []


def update(name: str, scenario: str, rows: list[dict], outcome: str, count: str) -> None:
    if not rows:
        return
    table = pd.DataFrame(rows)
    rates = table.groupby(list(table.columns[:-1]), sort=False)[outcome].agg(
        **{count: "size", outcome: "mean"}
    )
    path, order = RESULTS / f"{name}.tsv", {label: number for number, label in enumerate(SCENARIOS)}
    others = pd.read_csv(path, sep="\t").query("scenario != @scenario") if path.exists() else None
    table = pd.concat(
        [others, pd.concat({scenario: rates}, names=["scenario"]).reset_index()], ignore_index=True
    )
    record(name, table.sort_values("scenario", key=lambda labels: labels.map(order), kind="stable"))


def main(*wanted: str) -> None:
    # With 19 permutations the first exceedance settles the test at 5%.
    with threadpool_limits(1), patch("sigproof.study.statistics.ENOUGH_EXCEEDANCES", 1):
        for name, scenario in SCENARIOS.items():
            if not wanted or any(part in name for part in wanted):
                results = [one_data_set(scenario, seed) for seed in range(scenario.data_sets)]
                update(
                    "calibration",
                    name,
                    [row for tests, _ in results for row in tests],
                    "rejected",
                    "data_sets",
                )
                update(
                    "coverage",
                    name,
                    [row for _, intervals in results for row in intervals],
                    "covered",
                    "intervals",
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
