import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor, ExtraTreeClassifier

from benchmarks.flowps import plain_prediction
from sigproof.models.flowps import FloWPS, MarkerClassifier
from sigproof.models.flowps.grid import (
    accountable,
    cell_predictions,
    deepest_margin,
    leave_one_out_table,
    leave_one_out_wins,
    thinned,
    untrimmed_scores,
)
from sigproof.models.flowps.kernels import standardise
from sigproof.models.flowps.learners import FastLearner, PlainLearner, learner_for, published_estimators
from sigproof.models.flowps.linear import fit_svm
from sigproof.models.flowps.perceptron import ROW, UNITS, fit_perceptron
from sigproof.stats.classification import auc
from support.responders import responders

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

# A worked example, computed step by step with scikit-learn and R's caTools::colAUC.
VALUES = np.array(
    [
        [19, 17, 10, 11, 11, 13, 9, 2, 7, 12],
        [0, 10, 11, 11, 1, 13, 17, 13, 8, 10],
        [15, 19, 13, 14, 18, 16, 5, 13, 7, 4],
        [10, 10, 9, 8, 9, 16, 15, 11, 14, 13],
    ],
    float,
).T.copy()
LABELS = np.arange(10) < 5
WORKED = {
    "ridge": {
        "baseline": [
            27.6151,
            46.3679,
            24.8856,
            1.3770,
            40.8778,
            30.1103,
            -77.2444,
            7.1558,
            -62.1568,
            -16.8759,
        ],
        "cells": [3, 4, 5, 4, 4, 5, 5, 4, 5, 5],
        "scores": [11.3976, 28.7086, 19.7484, 7.5670, 20.0327, 23.5297, -40.9699, 4.5564, -44.2987, -11.2461],
        "aucs": [0.84, 0.84],
    },
    "bayes": {
        "baseline": [100, 100, 100, 100, 100, 100, 0, 100, 0, 0],
        "cells": [1, 1, 1, 1, 1, 1, 1, 4, 1, 1],
        "scores": [100, 100, 100, 100, 100, 100, 0, 75, 0, 0],
        "aucs": [0.80, 0.90],
    },
}


def arrays(*arguments, **options):
    X, y = responders(*arguments, **options)
    return np.ascontiguousarray(X), y.to_numpy() == 1


def plain_table(estimator, values, labels, margins, sizes):
    return np.array(
        [
            [[plain_prediction(estimator, values, labels, patient, m, k) for k in sizes] for m in margins]
            for patient in range(len(labels))
        ]
    )


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize("name", WORKED)
def test_worked_example(name, fast):
    estimator = name if fast else make_pipeline(published_estimators()[name])
    model = FloWPS(estimator, selection=None, min_k=6, max_m=1).fit(VALUES, LABELS)
    expected = WORKED[name]
    assert model.baseline_scores_ == pytest.approx(expected["baseline"], abs=1e-3)
    assert model.training_scores_ == pytest.approx(expected["scores"], abs=1e-3)
    assert [auc(LABELS, model.baseline_scores_), auc(LABELS, model.training_scores_)] == expected["aucs"]
    table = leave_one_out_table(learner_for(name), VALUES, LABELS, model.m_values_, model.k_values_, 0, 1)
    assert accountable(leave_one_out_wins(table, LABELS), 0.9).sum(axis=(1, 2)).tolist() == expected["cells"]


@pytest.mark.parametrize("name", ["svm", "ridge", "bayes"])
@pytest.mark.parametrize("counts", [False, True])
def test_deterministic_learners_give_the_plain_loop(name, counts):
    """The smallest k gives one-class windows, and more features than samples."""
    values, labels = arrays(24, 9)
    if counts:
        values = np.floor(np.exp(values + 1))
    estimator = published_estimators()[name]
    if name == "svm":
        estimator.set_params(tol=1e-10, max_iter=100_000)
    grid = np.array([0, deepest_margin(values)]), np.array([3, 8, 23])
    fast = leave_one_out_table(learner_for(name), values, labels, *grid, 0, 1)
    differs = np.abs(fast - plain_table(estimator, values, labels, *grid)) > 2e-4
    # At an exact tie scikit-learn's call depends on rounding, where ours is "non-responder".
    for patient, row, column in np.argwhere(differs):
        cell = grid[0][[row]], grid[1][[column]]
        swapped = leave_one_out_table(learner_for(name), values, ~labels, *cell, 0, 1)
        assert name != "ridge"
        assert fast[patient, row, column] == swapped[patient].item() == 0
    assert differs.mean() < 0.05


@settings(max_examples=100)
@given(st.integers(4, 60), st.integers(1, 30), st.sampled_from([0, 1, 8]), st.integers(0, 99), st.booleans())
def test_svm_reaches_the_optimum_from_any_start(patients, genes, shift, seed, rounded):
    values, labels = arrays(patients, genes, shift, seed)
    z = standardise(np.ascontiguousarray(values.T.round(0 if rounded else 9)), patients)[0]
    weights = fit_svm(z, labels, labels.sum(), np.random.default_rng(seed).normal(size=genes + 1))
    signed = np.vstack([z, np.ones(patients)]) * np.where(labels, 1, -1)
    cost = patients / np.where(labels, labels.sum(), (~labels).sum())
    assert weights == pytest.approx(signed @ (cost * np.maximum(1 - weights @ signed, 0)), abs=1e-6)


@pytest.mark.parametrize(
    ("name", "patients", "shift"),
    # The last two use minibatches, and the last one stops early.
    [("svm", 40, 1), ("ridge", 40, 1), ("bayes", 40, 1), ("mlp", 41, 1), ("mlp", 231, 1), ("mlp", 450, 9)],
)
def test_untrimmed_learners_give_scikit_learns_scores(name, patients, shift):
    X, y = responders(patients, 7, shift)
    new = responders(10, 7, seed=1)[0]
    ours = MarkerClassifier(name, selection=None, random_state=0).fit(X, y)
    estimator = published_estimators()[name]
    if name == "mlp":
        estimator.set_params(random_state=ours.seed_)
    peer = make_pipeline(StandardScaler(), estimator).fit(X, y)
    if name in ("bayes", "mlp"):
        expected = np.diff(peer.predict_log_proba(new)).ravel()
    else:
        expected = peer.decision_function(new) if name == "svm" else peer.predict(new)
    assert ours.decision_function(new) == pytest.approx(expected, abs=5e-3)
    assert shift < 9 or estimator.n_iter_ < 200


@pytest.mark.parametrize("genes", [1, 16, 17, 35])
def test_the_perceptron_has_scikit_learns_weights_whatever_the_padding(genes):
    values, labels = arrays(48 + genes, genes)
    peer = published_estimators()["mlp"].set_params(random_state=3).fit(values, labels)
    weights = fit_perceptron(np.ascontiguousarray(values.T), labels, 3).reshape(-1, ROW)[:, :UNITS]
    expected = np.vstack([peer.coefs_[0], peer.intercepts_[0], peer.coefs_[1].T])
    np.testing.assert_allclose(weights[:-1], expected, atol=2e-3)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["rf", "mlp"])
def test_random_learners_give_the_plain_loops_auc_within_seed_spread(name):
    X, y = responders(36, 6, 0.7)

    def aucs(estimator, seeds):
        models = (
            FloWPS(estimator, selection=None, min_k=20, max_cells=4, random_state=seed) for seed in seeds
        )
        return np.array([auc(y, model.fit(X, y).training_scores_) for model in models])

    fast, plain = aucs(name, range(30)), aucs(make_pipeline(published_estimators()[name]), range(100, 103))
    assert abs(plain.mean() - fast.mean()) < 3 * fast.std() * np.sqrt(1 / 3 + 1 / 30)


def test_noise_looks_predictive_as_published_and_not_when_nested():
    published, nested = [], []
    for seed in range(6):
        X, y = responders(53, 20_000, shift=0, seed=seed)
        published.append(auc(y, FloWPS("ridge").fit(X, y).training_scores_))
        nested.append(cross_val_score(FloWPS("ridge"), X, y, cv=StratifiedKFold(5), scoring="roc_auc").mean())
    assert min(published) > 0.9
    assert np.mean(nested) == pytest.approx(0.5, abs=0.12)  # 3 standard errors


def test_a_new_patient_gets_the_mean_over_the_accountable_cells():
    values, labels = arrays(31, 6)
    values[-1] *= 0.1  # deep enough to keep a feature at every m
    model = FloWPS("ridge", selection=None, min_k=20, max_cells=9, auc_fraction=0.97).fit(
        values[:-1], labels[:-1]
    )
    ridge, grid = published_estimators()["ridge"], (model.m_values_, model.k_values_)
    table = plain_table(ridge, values[:-1], labels[:-1], *grid)
    aucs = np.apply_along_axis(lambda cell: auc(labels[:-1], cell), 0, table)
    cells = [(grid[0][row], grid[1][column]) for row, column in np.argwhere(aucs > 0.97 * aucs.max())]
    assert 1 < len(cells) < 9
    expected = np.mean([plain_prediction(ridge, values, labels, 30, m, k) for m, k in cells])
    assert model.decision_function(values[-1:]) == pytest.approx([expected], abs=1e-3)


def test_a_patient_outside_the_training_range_keeps_every_feature():
    model = FloWPS("bayes", selection=None).fit(*responders(40, 5, 2))
    assert model.decision_function(np.array([[50] * 5, [-50] * 5])).tolist() == [100, 0]


@pytest.mark.parametrize("estimator", [LogisticRegression(), DecisionTreeRegressor(), ExtraTreeClassifier()])
def test_wraps_any_estimator_repeatably(estimator):
    X, y = responders(24, 5, 3)
    y = y.map({0: "no", 1: "yes"})
    model = FloWPS(estimator, min_k=12, max_cells=4, random_state=0).fit(X, y)
    assert model.score(X, y) > 0.85
    assert auc(y == "yes", model.untrimmed_scores_) > 0.8
    np.testing.assert_array_equal(clone(model).fit(X, y).training_scores_, model.training_scores_)


def test_only_the_published_settings_take_the_fast_path():
    for estimator in published_estimators().values():
        assert isinstance(learner_for(estimator), FastLearner)
    assert isinstance(learner_for(published_estimators()["svm"].set_params(C=2)), PlainLearner)


@given(st.integers(1, 99), st.integers(1, 200), st.integers(1, 500))
def test_a_thinned_grid_fits_the_cap_and_holds_the_baseline(n_margins, n_sizes, cap):
    margins, sizes = thinned(np.arange(n_margins), np.arange(n_sizes), cap)
    assert min(cap, n_margins * n_sizes) / 2 <= len(margins) * len(sizes) <= cap
    assert (margins[0], sizes[-1]) == (0, n_sizes - 1)
    assert (np.diff(margins) > 0).all() and (np.diff(sizes) > 0).all()


def test_a_thinned_grid_is_declared():
    X, y = responders()
    assert "grid" not in FloWPS().fit(X, y).details()
    assert FloWPS(max_cells=9).fit(X, y).details()["grid"]["cells"].item() == 9


def test_an_empty_core_predicts_a_constant_unless_it_is_filled():
    X, y = responders(12, 5000, shift=0)
    model = FloWPS().fit(X, y).set_params(n_genes=2).fit(X, y)
    assert model.no_signature_ and model.details()["importance"].empty
    for scores in (model.decision_function(X), model.training_scores_, model.baseline_scores_):
        assert scores.tolist() == [0] * 12
    assert len(model.set_params(min_markers=2).fit(X, y).used_features_) == 2


def test_real_counts_give_the_plain_loop(shared):
    folder = shared / "data/cohorts/GSE91061"
    y = pd.read_csv(folder / "samples.tsv", sep="\t", index_col=0)["response"].dropna()
    X = pd.read_csv(folder / "expression.tsv.gz", sep="\t", index_col=0).T.loc[y.index]
    for name in ("svm", "ridge", "bayes"):
        model = FloWPS(name).fit(X, y)
        expected = plain_table(published_estimators()[name], model.values_, model.labels_, [0], [len(y) - 1])
        assert model.baseline_scores_ == pytest.approx(expected.ravel(), abs=2e-4)


@given(st.integers(0, 1000))
@settings(max_examples=10)
def test_ridges_shared_sums_give_separate_fits(seed):
    values, labels = arrays(20, 6, seed=seed)
    values[:, 0], values[:, 1], values[:, 2] = 7.3, np.arange(20) == 4, values[:, 2] + 1e6
    values[9, 3] = 1e7
    plain = PlainLearner(published_estimators()["ridge"])
    scores = [untrimmed_scores(learner, values, labels, 0, 1) for learner in (learner_for("ridge"), plain)]
    np.testing.assert_allclose(100 * scores[0], scores[1], rtol=1e-6, atol=1e-6)
    grid = values[1:], labels[1:], values[0], np.array([0, 3]), np.array([2, 5, 19]), 0
    np.testing.assert_allclose(
        cell_predictions(learner_for("ridge"), *grid), cell_predictions(plain, *grid), atol=2e-4
    )


@given(st.integers(0, 1000), st.integers(2, 30))
def test_the_deepest_margin_follows_its_definition(seed, levels):
    values = np.random.default_rng(seed).integers(levels, size=(25, 8))
    depths = np.minimum((values > values[:, None]).sum(axis=1), (values < values[:, None]).sum(axis=1))
    assert deepest_margin(values) == max(depths.max(axis=1).min() - 1, 0)
