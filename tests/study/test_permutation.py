from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.models.plan import Family, families_of, models_of
from sigproof.study import statistics
from sigproof.study.balance import balanced_draw, imbalance, scaled
from sigproof.study.cross_validation import cross_validate
from sigproof.study.jobs import all_reruns, batches_of, earlier_parts, parts_of
from sigproof.study.permutation import Reruns, rerun
from sigproof.study.reruns import CrossValidations
from sigproof.study.shuffle import Shuffles, cells_of, exchanges, shuffled, with_outcomes_of
from sigproof.study.splits import folds_of
from sigproof.study.statistics import sequential_p, statistics_of
from sigproof.tasks.binary import Binary
from sigproof.tasks.estimate import EVERYONE
from sigproof.tasks.lookup import task_of
from sigproof.tasks.one_arm import OneArm
from support.studies import ready, simulated_tables


@given(st.lists(st.integers(0, 4), min_size=1, max_size=40), st.integers(0, 99))
def test_an_exchange_keeps_every_row_in_its_cell(cells, seed):
    for order in exchanges(np.array(cells), np.random.default_rng(seed), 3):
        assert sorted(order) == list(range(len(cells)))
        assert np.array(cells)[order].tolist() == cells


def test_covariate_levels_match_what_matters_wherever_it_is_listed():
    rng = np.random.default_rng(0)
    covariates = pd.DataFrame(rng.normal(size=(150, 5))).add_prefix("idle")
    covariates["stage"] = pd.Categorical(rng.choice(["early", "late"], 150))
    samples = pd.DataFrame(
        {"response": ((covariates["stage"] == "late") ^ (rng.random(150) < 0.2)).astype(int)}
    )
    levels = covariates.groupby(
        cells_of(OneArm(Binary()), Cohort(covariates[[]], samples, covariates), "covariates")
    )
    assert levels.size().between(5, 9).all()
    assert (levels["stage"].nunique() > 1).sum() <= 1


@pytest.mark.parametrize(
    ("task", "scheme"), [("benefit", "covariates"), ("survival", "plain"), ("survival", "covariates")]
)
def test_what_a_shuffle_keeps(tmp_path, task, scheme):
    study, cohort = ready(tmp_path, task, columns={"batch": "site"}, covariates=["sex"])
    profiles = shuffled(study, cohort, scheme, 1).expression.to_numpy()
    moved = np.array([(cohort.expression == row).all(axis=1).argmax() for row in profiles])
    for order in (Shuffles(study, cohort, scheme).order(1), moved):
        assert (order != np.arange(150)).mean() > 0.8
        assert (cohort.cells("batch", "arm")[order] == cohort.cells("batch", "arm")).all()
        assert (cohort.covariates["sex"].iloc[order].tolist() == cohort.covariates["sex"].tolist()) == (
            scheme == "covariates"
        )


def test_real_and_shuffled_outcomes_are_equally_well_balanced():
    """Which is what makes the test exact."""
    rng, values, cells = np.random.default_rng(0), scaled(np.arange(60)[:, None] < 15), np.zeros(60, int)
    real, under_shuffles, blind = [], [], []
    for _ in range(60):
        (folds,), limit = balanced_draw(values, cells, np.arange(60), 5, 1, rng)
        others = imbalance(folds, values[exchanges(cells, rng, 1000)])
        real.append(imbalance(folds[None], values)[0])
        under_shuffles.append(others[others <= limit].mean())
        blind.append(others.mean())
    assert np.mean(real) == pytest.approx(np.mean(under_shuffles), abs=0.1)
    assert np.mean(real) < np.mean(blind) / 4


@pytest.mark.parametrize(
    ("task", "keys"),
    [
        ("benefit", {"models": {"interaction": {}, "gesture": {"repeats": 2}}}),
        ("benefit", {"models": ["interaction", "panel"], "endpoint": "response"}),
        ("survival", {"models": ["profile", "panel"]}),
        ("survival", {"models": ["guanrank_gp", "lasso_cox"]}),
        ("response", {"models": ["dlda"]}),
    ],
)
def test_a_rerun_is_the_whole_cross_validation_on_the_shuffled_outcomes(tmp_path, task, keys):
    expression, samples, sets = simulated_tables(treated_hazard=2)
    tables = expression, samples.assign(age=samples["age"].where(np.arange(150) % 9 > 0)), sets
    study, cohort = ready(
        tmp_path, task, tables, covariates=["age", "sex"], columns={"stratum": "site"}, folds=3, **keys
    )
    models, own = list(models_of(study)), task_of(study, cohort)
    for scheme in study.schemes:
        order = Shuffles(study, cohort, scheme).order(1)
        null = with_outcomes_of(cohort, order, own.moves_covariates(scheme))
        expected = statistics_of(own, cross_validate(study, null).calls(study, null, np.empty(0)), scheme)
        found = CrossValidations(study, cohort, models, 2).under(
            scheme, models, [np.array([order, order[order]])]
        )[0]
        assert found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("given_cuts", [False, True])
def test_shuffles_that_share_gestures_distances_equal_those_fitted_alone(tmp_path, given_cuts):
    tables = simulated_tables(treated_hazard=2)
    study, cohort = ready(
        tmp_path, "benefit", tables, folds=3, models={"gesture": {"repeats": 2, "alpha": 1}}
    )
    if given_cuts:
        rng, samples = np.random.default_rng(0), cohort.samples.index
        cuts = [
            pd.DataFrame(
                {"outer": fold.name, "stage": stage, "repeat": 1, "sample": samples[~fold.held_out]}
            ).assign(fold=rng.choice(list(names), (~fold.held_out).sum()))
            for fold in folds_of(cohort.splits, samples)
            for stage, names in {"run1": "ABC", "run2": "ABC", "final": "AB"}.items()
        ]
        cohort = replace(cohort, splits=pd.concat([cohort.splits, *cuts]))
    orders = exchanges(cohort.cells("arm"), np.random.default_rng(0), 3)
    found = CrossValidations(study, cohort, ["gesture"], 1).under("plain", ["gesture"], [orders])
    for order, run in zip(orders, found, strict=True):
        null = with_outcomes_of(cohort, order, True)
        calls = cross_validate(study, null).calls(study, null, np.empty(0))
        assert run == pytest.approx(statistics_of(task_of(study, cohort), calls, "plain"), abs=1e-9)
    assert found[0] != found[1]


def test_the_sequential_p_value():
    assert sequential_p([False] * 99) == (0.01, 99)
    assert sequential_p([True] * 4 + [False] * 95) == (0.05, 99)
    assert sequential_p([True, False] * 50) == (10 / 19, 19)


def tested(families, runs):
    """`runs` is the real run and then the shuffles, by model."""
    names = [
        statistics.Tested(model, Binary.ranking, EVERYONE) for family in families for model in family.models
    ]
    observed, *null = (dict(zip(names, run, strict=True)) for run in runs)
    return list(statistics.tests_of(families, "plain", observed, dict(enumerate(null, 1))).values())


tested.__test__ = False


def test_adjusted_p_values_hold_their_level_over_several_models():
    family, rng = Family(("dlda", "ridge", "svm"), 19), np.random.default_rng(0)
    studies = [tested([family], runs) for runs in rng.normal(size=(300, 20, 3))]
    assert np.mean([min(test.p for test in tests) <= 0.05 for tests in studies]) > 0.1
    assert np.mean([min(test.p_adjusted for test in tests) <= 0.05 for tests in studies]) < 0.075


def test_a_steady_weak_model_neither_cancels_nor_outranks_a_strong_one():
    null = np.column_stack([np.random.default_rng(0).normal(0.5, 0.04, 19), [0.5] * 18 + [0.505]])
    strong, weak = tested([Family(("guanrank_gp", "lasso_cox"), 19)], [[0.63, 0.53], *null])
    assert strong.p_adjusted == 0.05 < weak.p_adjusted


def test_a_model_that_follows_counts_only_if_the_lead_does():
    lead, follower = tested(
        [Family(("profile",), 19), Family(("panel",), 19, "profile")], [[0.4, 0.9]] + [[0.5, 0.5]] * 19
    )
    assert (follower.p, follower.p_adjusted) == (0.05, lead.p)


@given(
    st.integers(1, 300) | st.sampled_from([999, 1000, 9_999, 100_000]),
    st.sampled_from(["gesture", "interaction"]),
)
def test_parts_hold_each_permutation_once_in_the_same_batches(permutations, model):
    study = Study(task="benefit", dataset="any", treatment="new", permutations=permutations, models=model)
    batches = [batch for part in parts_of(study).values() for batch in batches_of(part.start, part.stop)]
    assert batches == batches_of(1, permutations + 1)
    assert [number for batch in batches for number in batch] == list(range(1, permutations + 1))


def test_parts_stop_early_and_give_what_one_job_would(tmp_path):
    expression, samples, sets = simulated_tables()
    tables = expression, samples.assign(response=np.arange(150) % 2), sets
    study, cohort = ready(tmp_path, "response", tables, folds=2, repeats=1, permutations=199)
    predictions, parts = cross_validate(study, cohort), {}
    for name, part in parts_of(study).items():
        parts[name] = rerun(
            study,
            cohort,
            predictions,
            part,
            Reruns.joined(parts[other] for other in earlier_parts(study, name)),
        )
    joined, alone = (
        Reruns.joined(parts.values()),
        rerun(study, cohort, predictions, all_reruns(study), n_jobs=2),
    )
    observed = statistics_of(task_of(study, cohort), predictions.calls(study, cohort, np.empty(0)), "plain")
    (one,), (other,) = (
        statistics.tests_of(families_of(study), "plain", observed, each.permutations["plain"]).values()
        for each in (joined, alone)
    )
    assert len(joined.permutations["plain"]) < 199
    assert (one.p, one.draws.tolist(), joined.seeds) == (other.p, other.draws.tolist(), alone.seeds)


def test_a_huge_study_plants_no_signal_once_its_test_finds_one(tmp_path, monkeypatch):
    monkeypatch.setattr("sigproof.study.jobs._HUGE_FILE", 0)
    study, cohort = ready(tmp_path, "response", folds=2, repeats=1, permutations=99, models={})
    predictions, parts = cross_validate(study, cohort), parts_of(study)
    assert earlier_parts(study, "seeds") == ["plain-0"]
    tested = rerun(study, cohort, predictions, parts["plain-0"])
    assert rerun(study, cohort, predictions, parts["seeds"]).detectable is not None
    assert rerun(study, cohort, predictions, parts["seeds"], tested).detectable is None
