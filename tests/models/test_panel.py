"""What only `Panel` does. test_profile.py has what it shares with `Profile`."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import null_space

from sigproof.errors import InputError
from sigproof.models.panel import Panel
from sigproof.models.panel.formula import rounded
from sigproof.models.panel.imitation import RIDGE, Imitator
from sigproof.models.panel.selection import select_forward
from sigproof.models.profile import Profile
from sigproof.models.profile.features import TrainingGenes
from support.one_arm import simulated


def imitator_of(X):
    return Imitator(TrainingGenes(X, np.zeros(len(X), np.intp)), X)


def test_selection_equals_trying_every_gene_at_every_step():
    rng = np.random.default_rng(0)
    loadings, cross = rng.normal(size=(30, 4)).astype(np.float32), rng.normal(size=30).astype(np.float32)
    diagonal = (loadings**2).sum(axis=1) + 1
    covariance = loadings @ loadings.T + np.eye(30)
    expected = []
    for _ in range(8):
        trials = [[*expected, gene] for gene in range(30) if gene not in expected]
        expected = max(trials, key=lambda S: cross[S] @ np.linalg.solve(covariance[np.ix_(S, S)], cross[S]))
    candidates, chosen = np.array([*range(30), expected[0], -1]), np.full((1, 8), -1)
    select_forward(loadings[None], diagonal[None], candidates[None], cross[candidates][None], chosen)
    assert chosen[0].tolist() == expected


def test_weights_are_the_ridge_fit_among_those_that_sum_to_zero():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-1, 1, (80, 40)) * rng.uniform(1, 2, 40) + 8)  # so that no value is cut
    teacher, imitator = X.to_numpy() @ rng.normal(size=40), imitator_of(X)
    panel = imitator.nested(np.tile(teacher, (len(imitator.kept), 1)), 10)[0][10]
    centred, sd = (X - X.mean())[panel.features].to_numpy(), X.std(ddof=0)
    penalty = np.diag(RIDGE * 40 / 120 * sd.median() * sd[panel.features])
    free = null_space(np.ones((1, 10)))
    system = free.T @ (centred.T @ centred / 80 + penalty) @ free
    weights = free @ np.linalg.solve(system, free.T @ centred.T @ teacher)
    assert_allclose(panel.weights, weights / (centred @ weights).std(), atol=2e-3)


def test_any_teacher_can_be_imitated_and_a_patient_is_scored_without_their_lesson():
    X, _, new, _ = simulated("response")
    weights, imitator = X.corrwith(X["g5"]), imitator_of(X)
    lessons = np.tile(X @ weights, (len(imitator.kept), 1))
    panels, honest = imitator.nested(lessons, 20)
    assert np.corrcoef(panels[20].scores(new[panels[20].features].to_numpy()), new @ weights)[0, 1] > 0.9
    lessons[0], lessons[~imitator.kept] = 0, 99
    assert_array_equal(imitator.nested(lessons, 20)[1], honest)


@pytest.mark.parametrize("genes", [2, 20, 64])
def test_a_spreadsheet_gets_the_score_and_loading_cancels(genes):
    X, y, new, _ = simulated("survival")
    model = Panel(genes).fit(X, y)
    lines = [line.split("\t") for line in model.formula().to_csv(sep="\t", index=False).splitlines()[1:]]
    *weights, (_, constant) = [(gene, Decimal(weight)) for gene, weight in lines]
    assert 0.8 * genes <= len(weights) <= genes
    assert sum(weight for _, weight in weights) == 0
    assert max(len(weight.as_tuple().digits) for _, weight in weights) <= 3
    by_arithmetic = float(constant) + sum(float(weight) * new[gene] for gene, weight in weights)
    assert_allclose(model.predict(new[model.used_features_]), by_arithmetic, atol=1e-12)
    assert_allclose(model.predict(new.add(np.linspace(-3, 3, len(new)), axis=0)), by_arithmetic, atol=1e-12)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.integers(-(10**6), 10**6), min_size=2, max_size=30), st.integers(-9, 0))
def test_rounding_keeps_the_sum_at_zero_and_moves_no_weight_far(numbers, power):
    weights = (len(numbers) * np.array(numbers) - sum(numbers)) * 10.0**power
    found = rounded(weights)
    assert sum(Decimal(str(weight)) for weight in found) == 0
    assert np.abs(found - weights).max() <= np.abs(weights).max() / 99


def test_genes_near_zero_are_passed_over_so_that_raw_counts_of_any_depth_score_alike():
    X, y, new, _ = simulated("survival")
    levels = np.where(np.arange(300) % 2, 9, 0) - X.mean()
    rng = np.random.default_rng(0)
    model = Panel().fit(np.log2(1 + pd.DataFrame(rng.poisson(2 ** (X + levels)), columns=X.columns)), y)
    assert all(int(gene[1:]) % 2 for gene in model.used_features_)
    shallow, deep = (model.predict(np.log2(1 + (depth * 2 ** (new + levels)).round())) for depth in (0.5, 5))
    assert np.abs(shallow - deep).mean() < 0.02 * deep.std()


def test_log_ratios_have_no_level_to_judge_by():
    X, y, *_ = simulated("response", "sparse")
    assert {"g0", "g1"} <= set(Panel().fit((X - X.mean()).assign(g0=lambda X: X["g0"] - 3), y).used_features_)


def test_nested_panels_are_the_panels_of_their_size():
    X, y, new, _ = simulated("response", n=300)
    scores = Panel(12).fit(X, y).nested_scores(new)
    assert list(scores) == [2, 3, 5, 10, 12, 15, 20, 30, 50] and scores.index.equals(new.index)
    for size in (5, 12, 50):
        assert_array_equal(scores[size], Panel(size).fit(X, y).decision_function(new))
    likeness = scores.corrwith(pd.Series(Profile().fit(X, y).decision_function(new), new.index))
    assert likeness[2] < likeness[10] < likeness[50]


def test_two_features_give_their_difference_and_one_gives_nothing():
    X, y, *_ = simulated("response", "sparse", p=2)
    weights = Panel().fit(X, y).formula().set_index("feature")["weight"]
    assert weights["g0"] == -weights["g1"] > 0
    assert Panel().fit(X[["g0"]], y).no_signature_
    with pytest.raises(InputError, match="genes"):
        Panel(1).fit(X, y)
