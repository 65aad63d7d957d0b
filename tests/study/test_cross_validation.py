from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigproof.models.registry import MODELS
from sigproof.signature.file import save_signature
from sigproof.stats.percentiles import percentiles
from sigproof.study.cross_validation import cross_validate, training_without
from sigproof.study.splits import folds_of
from sigproof.study.statistics import statistics_of
from sigproof.tasks.lookup import task_of
from support.studies import from_keys, ready, simulated_tables

OLDER = ("gesture", "guanrank_gp", "lasso_cox", "dlda", "ridge")


def estimate(study, cohort, predictions):
    (value,) = statistics_of(
        task_of(study, cohort), predictions.calls(study, cohort, np.empty(0)), "estimate"
    ).values()
    return value


@pytest.mark.parametrize("task", ["benefit", "survival", "response"])
def test_nothing_fitted_depends_on_the_held_out_patients(tmp_path, task):
    defaults = [
        name for name, model in MODELS.items() if task in model.tasks and (model.default or name in OLDER)
    ]
    steps = ["log2", "quantile", "combat", {"filter": {"top": 60}}, "scale"]
    study, cohort = ready(
        tmp_path, task, models=defaults, normalize=steps, columns={"batch": "site"}, covariates=["age"]
    )
    fold, rng = next(folds_of(cohort.splits, cohort.samples.index)), np.random.default_rng(0)
    expression, samples, covariates = (
        cohort.expression.copy(),
        cohort.samples.copy(),
        cohort.covariates.copy(),
    )
    expression[fold.held_out] = rng.uniform(0, 5000, expression[fold.held_out].shape)
    covariates[fold.held_out] = 1
    for column in samples.filter(["time", "event", "arm", "response"]):
        samples.loc[fold.held_out, column] = samples[column].max() - samples.loc[fold.held_out, column]
    altered = replace(cohort, expression=expression, samples=samples, covariates=covariates)

    for name, patients in (("real", cohort), ("altered", altered)):
        training = training_without(fold, study, patients, 1)
        for model in defaults:
            save_signature(training.fit(model).signature, tmp_path / name / model)
    for model in defaults:
        assert (tmp_path / "real" / model).read_bytes() == (tmp_path / "altered" / model).read_bytes(), model


def test_the_authors_labels_come_out_of_a_study(shared):
    folder = shared / "reference/gesture"
    files = {key: folder / f"{key}.tsv" for key in ("expression", "samples", "splits")}
    keys = {
        "task": "benefit",
        "treatment": "R-CHOP",
        "gene_sets": str(folder / "sets.gmt"),
        "models": ["gesture"],
    }
    predictions = cross_validate(*from_keys(keys | files | {"normalize": []})).scores
    expected = pd.read_csv(folder / "expected-validation.tsv", sep="\t")
    assert (
        predictions.set_index("sample")["class"].to_dict() == expected.set_index("sample")["class"].to_dict()
    )


def test_a_fold_without_a_signature_predicts_a_constant_and_is_counted(tmp_path):
    study, cohort = ready(tmp_path, "benefit", models={"gesture": {"repeats": 2, "alpha": 1e-30}})
    tables = cross_validate(study, cohort)
    assert (tables.fits["no_signature"] != "").sum() == 3
    assert set(tables.scores["score"]) == {0.5}
    assert not estimate(study, cohort, tables)


def simulated_study(folder, seed, **hazards):
    tables = simulated_tables(seed, patients=900, genes=1000, sets=200, **hazards)
    study, cohort = ready(folder, "benefit", tables, models=["gesture"], seed=seed)
    return study, cohort, cross_validate(study, cohort, details=False), tables[1]["subgroup"]


def test_gesture_finds_a_subgroup_whose_controls_do_badly(tmp_path):
    *_, tables, subgroup = simulated_study(tmp_path, seed=0)
    picked = tables.scores.query("`class` == 'benefit'")["sample"]
    assert len(picked) > 90
    assert subgroup[picked].mean() >= 0.7


@pytest.mark.slow
def test_with_nothing_planted_the_interaction_centres_on_one(tmp_path):
    runs = (simulated_study(tmp_path, seed, control_hazard=1)[:3] for seed in range(20))
    log_ratios = np.array([estimate(*run) for run in runs])
    assert np.count_nonzero(log_ratios) >= 15
    assert abs(log_ratios.mean()) < 3 * log_ratios.std(ddof=1) / np.sqrt(20)


@given(
    st.lists(st.integers(-9, 9), min_size=1, max_size=30),
    st.lists(st.integers(-99, 99), min_size=2, unique=True),
)
def test_percentiles_keep_the_order_and_stay_between_0_and_1(reference, scores):
    found = percentiles(np.sort(scores), np.array(reference, float))
    assert (np.diff(found) > 0).all()
    assert 0 < found[0] < found[-1] < 1
    assert percentiles(reference, np.array(reference, float)).mean() == pytest.approx(0.5)
