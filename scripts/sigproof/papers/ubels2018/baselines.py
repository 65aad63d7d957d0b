"""Tables 1 and 2: ordinary classifiers on made-up labels, trained without D1 and validated on it."""

from typing import Any

import numpy as np
import pandas as pd

from sigproof.models.label_baselines import ALPHA, LabelClassifier
from sigproof.papers.item import Claim, Inputs, Output, without_leak
from sigproof.papers.ubels2018.hazards import AS_PUBLISHED, LEAK_FREE, hazard_row
from sigproof.study.cross_validation import training_without
from sigproof.study.splits import folds_of

_LEARNERS = {"nearest_mean": "nearest mean", "rf": "random forest", "svm": "SVM"}
_TUNED = ["genes", "cost", "accuracy", "balanced_accuracy"]


def _validate(model: LabelClassifier, held_out: pd.DataFrame, patients: pd.DataFrame) -> dict[str, Any]:
    best: Any = {} if model.tuning_ is None else model.tuning_.query("chosen").iloc[0]
    row = {name: best.get(name, np.nan) for name in _TUNED}
    row |= hazard_row(patients[model.predict(held_out)], len(patients))
    return row | {"no_signature": model.no_signature_}


def _numbers(table: pd.DataFrame) -> dict[str, float]:
    better = (table["p"] < ALPHA) & (table["hr"] < table["hr_of_everyone"])
    numbers = {f"{row.classifier}: accuracy": row.accuracy for row in table.itertuples()}
    return numbers | {"classifiers whose class has a significant HR below everyone's": better.sum()}


def build(inputs: Inputs) -> Output:
    results, settings = inputs.studies["bortezomib"], inputs.settings
    study, cohort = results.study, results.cohort
    fold = next(folds_of(cohort.splits, cohort.samples.index))
    patients = cohort.samples[fold.held_out]
    overall = hazard_row(patients, len(patients))["hr"]
    designs = [("table1", "survival", settings["percent"]), ("table2", "searched", settings["percent"])]
    designs += [
        ("table1_other_percentages", "survival", percent) for percent in settings["other_percentages"]
    ]

    rows: dict[str, list] = {name: [] for name in ("table1", "table2", "table1_other_percentages")}
    for run, variant in {AS_PUBLISHED: study, LEAK_FREE: without_leak(study)}.items():
        training = training_without(fold, variant, cohort, inputs.n_jobs)
        held_out = training.prepare(fold.held_out)
        shared = {"random_state": training.seed, "n_jobs": inputs.n_jobs, **settings["classifier"]}
        for name, labels, percent in designs:
            for learner, classifier in _LEARNERS.items():
                model = LabelClassifier(learner, labels, percent, **shared).fit(training.features, training.y)
                about = {"run": run, "classifier": classifier, "labelled_percent": percent}
                rows[name].append(about | _validate(model, held_out, patients) | {"hr_of_everyone": overall})

    tables, claims = {name: pd.DataFrame(listed) for name, listed in rows.items()}, []
    for label, table in (("Table 1", tables["table1"]), ("Table 2", tables["table2"])):
        ours, leak_free = (_numbers(table[table["run"] == run]) for run in (AS_PUBLISHED, LEAK_FREE))
        notes = [
            inputs.source("bortezomib"),
            "our training, on a coarser tuning grid",
            *table["no_signature"],
        ]
        data = "; ".join(dict.fromkeys(filter(None, notes)))
        claims += [Claim(label, name, value, data, leak_free[name]) for name, value in ours.items()]
    return Output(tables=tables, claims=claims)
