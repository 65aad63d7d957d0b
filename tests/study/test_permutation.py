import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sigproof.study.permutation_jobs import blocks_of, earlier_blocks, numbers_in

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.study.cross_validation import cross_validate
from sigproof.study.metrics import TEST, statistics_of
from sigproof.study.permutation import null_draws, p_values, permute, sequential_p
from sigproof.study.shuffle import covariate_levels, exchanges, shuffled
from support.studies import ready


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 15)), min_size=1, max_size=40), st.integers(0, 99)
)
def test_an_exchange_keeps_cells_and_moves_patients_whole(rows, seed):
    cells, patients = np.array(rows).T
    (order,) = exchanges(cells, patients, np.random.default_rng(seed))
    assert sorted(order) == list(range(len(rows)))
    assert (cells[order] == cells).all()
    assert ((patients[order][:, None] == patients[order]) == (patients[:, None] == patients)).all()


def test_covariate_levels_match_what_matters_wherever_it_is_listed():
    rng = np.random.default_rng(0)
    covariates = pd.DataFrame(rng.normal(size=(150, 5))).add_prefix("idle")
    covariates["stage"] = pd.Categorical(rng.choice(["early", "late"], 150))
    samples = pd.DataFrame(
        {"response": ((covariates["stage"] == "late") ^ (rng.random(150) < 0.2)).astype(int)}
    )
    levels = covariates.groupby(
        covariate_levels(Cohort(covariates[[]], samples, covariates), np.zeros(150, int))
    )
    assert levels.size().between(5, 9).all()
    assert (levels["stage"].nunique() > 1).sum() <= 1


@pytest.mark.parametrize(
    ("task", "scheme", "covariates_move"),
    [("benefit", "plain", False), ("survival", "plain", True), ("survival", "covariates", False)],
)
def test_what_a_shuffle_moves(tmp_path, task, scheme, covariates_move):
    study, cohort = ready(tmp_path, task, columns={"batch": "site"}, covariates=["sex"])
    null = shuffled(study, cohort, scheme, 1)
    source = [
        cohort.expression.index[(cohort.expression == row).all(axis=1)][0]
        for row in null.expression.to_numpy()
    ]
    assert (source != cohort.samples.index).mean() > 0.8
    assert null.samples.equals(cohort.samples)
    assert cohort.samples["batch"][source].tolist() == cohort.samples["batch"].tolist()
    assert (
        null.covariates["sex"].tolist()
        == cohort.covariates["sex"][source if covariates_move else ...].tolist()
    )
    assert (cohort.covariates["sex"][source].tolist() == cohort.covariates["sex"].tolist()) == (
        scheme == "covariates"
    )


def test_the_sequential_p_value():
    assert sequential_p([False] * 99) == (0.01, 99)
    assert sequential_p([True] * 4 + [False] * 95) == (0.05, 99)
    assert sequential_p([True, False] * 50) == (10 / 19, 19)


def test_adjusted_p_values_hold_their_level_over_several_models():
    rng, names = np.random.default_rng(0), ["dlda", "ridge", "svm"]
    index = pd.MultiIndex.from_product([names, ["all"], ["auc"]], names=TEST)
    runs = rng.normal(size=(300, 20, 3)) * [1, 1, 10]
    tables = [p_values(pd.Series(run[0], index), run[1:], names) for run in runs]
    assert np.mean([table["p"].min() <= 0.05 for table in tables]) > 0.1
    assert np.mean([table["p_adjusted"].min() <= 0.05 for table in tables]) < 0.05 + 2 * np.sqrt(
        0.05 * 0.95 / 300
    )


def test_a_model_that_is_nearly_always_constant_does_not_cancel_a_strong_one():
    names = ["guanrank_gp", "lasso_cox"]
    observed = pd.Series([0.85, 0.5], pd.MultiIndex.from_product([names, ["all"], ["c_index"]], names=TEST))
    null = np.column_stack([np.random.default_rng(0).normal(0.5, 0.04, 19), [0.5] * 18 + [0.505]])
    assert p_values(observed, null, names)["p_adjusted"][0] == 0.05


@given(st.integers(1, 300) | st.sampled_from([999, 1000, 9_999, 100_000]))
def test_blocks_hold_each_permutation_once(permutations):
    blocks = blocks_of(Study(task="survival", dataset="any", permutations=permutations))
    numbers = [number for block in blocks for number in numbers_in(block, permutations)]
    assert numbers == list(range(1, permutations + 1))


def test_blocks_stop_early_and_give_what_one_job_would(tmp_path):
    study, cohort = ready(tmp_path, "response", folds=2, repeats=1)
    observed = statistics_of(study, cohort, cross_validate(study, cohort), "plain") * 0 + 0.52
    blocks = []
    for block in range(8):
        earlier = {number: draw for other in earlier_blocks(block) for number, draw in blocks[other].items()}
        blocks.append(permute(study, cohort, "plain", observed, numbers_in(block, 79), earlier))
    joined = {number: draw for block in blocks for number, draw in block.items()}
    alone = permute(study, cohort, "plain", observed, range(1, 80), {})
    assert len(joined) < 60
    assert np.array_equal(null_draws(observed, joined, 79), null_draws(observed, alone, 79))
