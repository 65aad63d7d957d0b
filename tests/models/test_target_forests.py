import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from sigproof.data.archive import read_archive, write_archive
from sigproof.errors import InputError
from sigproof.models.forest import ClassificationForest, RegressionForest
from sigproof.models.forest.encoding import forest_data
from sigproof.models.forest.ensemble import grow_forest, mean_values
from sigproof.models.forest.layout import VARIANCE, Rules
from sigproof.models.forest.splits import SORT_FROM
from sigproof.models.forest.targets import CRITERIA
from sigproof.models.forest.vote import forest_vote

SIZES = st.sampled_from([12, 50, 150, 8 * SORT_FROM])


def child_impurity(stump):
    return stump.impurity[1:] @ stump.weighted_n_node_samples[1:]


def whole_tree(X, target, weight, rules):
    data = forest_data(pd.DataFrame(X), {}, target, weight, np.arange(len(X)))
    return grow_forest(data, rules._replace(bag=len(X)), 1, 0, 1), data


@given(st.integers(0, 10**6), SIZES, st.integers(1, 5), st.sampled_from([12, 49, 90]))
def test_a_regression_tree_equals_scikit_learns(seed, samples, leaf, values):
    rng = np.random.default_rng(seed)
    X, weight = rng.integers(-4, values - 4, (samples, 2)), rng.uniform(0.1, 1, samples)
    y = X[:, 0] * X[:, 1] + rng.normal(size=samples)
    tree, data = whole_tree(X, y, weight, Rules(VARIANCE, 2, 0, samples // 3, leaf))
    peer = DecisionTreeRegressor(min_samples_split=samples // 3, min_samples_leaf=leaf).fit(X, y, weight)
    np.testing.assert_allclose(mean_values(tree, data.values, False, 1), peer.predict(X), atol=1e-9)


@pytest.mark.parametrize("criterion", CRITERIA)
@given(st.integers(0, 10**6), SIZES)
def test_a_class_stump_equals_scikit_learns(criterion, seed, samples):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(samples, 1)).round(2)
    y = np.append([0, 1], X[2:, 0] + rng.normal(size=samples - 2) > 0.5)
    tree, data = whole_tree(X, y, np.ones(samples), Rules(CRITERIA[criterion], 1, 0, samples))
    peer = DecisionTreeClassifier(criterion=criterion, max_depth=1, class_weight="balanced").fit(X, y)
    # Equally good cuts are common, and rounding picks scikit-learn's, so compare what ours achieves.
    cut, values = tree.nodes["cut"][0], data.values[0]
    ours = clone(peer).fit((values > cut)[:, None], y)
    assert child_impurity(ours.tree_) == pytest.approx(child_impurity(peer.tree_), rel=1e-5)
    assert cut == pytest.approx((values[values <= cut].max() + values[values > cut].min()) / 2, abs=1e-6)
    expected = ours.predict_proba((values > cut)[:, None])[:, 1]
    np.testing.assert_allclose(mean_values(tree, data.values, False, 1), expected, atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("criterion", CRITERIA)
def test_class_forests_are_distributed_as_scikit_learns(criterion):
    rng = np.random.default_rng(0)
    X, queries = rng.normal(size=(2, 40, 6)).round(1)
    X[:, 4], X[:, 5] = 0, X[:, 5] > 0
    y = X[:, 0] + rng.normal(size=40) > 0.8
    peer = RandomForestClassifier(
        1500, criterion=criterion, class_weight="balanced_subsample", random_state=0
    )
    expected = peer.fit(X, y).predict_proba(queries + 0.013)[:, 1]
    whole = (
        ClassificationForest(10_000, criterion, random_state=0).fit(X, y).decision_function(queries + 0.013)
    )
    votes = [forest_vote(X, y, query, 10_000, 1, CRITERIA[criterion]) for query in queries + 0.013]
    variance = whole * (1 - whole) + 1e-3
    assert (np.abs(whole - expected) < 4 * np.sqrt(variance * (1 / 1500 + 1e-4))).all()
    assert (np.abs(whole - votes) < 4 * np.sqrt(variance * 2e-4)).all()


def test_a_vote_copes_with_one_class_and_with_identical_samples():
    X, query = np.ones((6, 2)), np.ones(2)
    assert forest_vote(X, np.ones(6, bool), query, 5, 0, CRITERIA["gini"]) == 1
    assert forest_vote(X, np.arange(6) < 3, query, 2000, 0, CRITERIA["gini"]) == pytest.approx(0.5, abs=0.02)


def test_regression_forest_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 9))
    y = 2 * X[:, 0] + np.abs(X[:, 1]) + rng.normal(size=120)
    forest = RegressionForest(2000, random_state=0).fit(X, y)
    peer = RandomForestRegressor(600, max_features="sqrt", min_samples_leaf=5, oob_score=True, random_state=0)
    assert np.abs(forest.training_scores_ - peer.fit(X, y).oob_prediction_).mean() < 0.1
    # scikit-learn's own figure gives every tree the same total.
    falls = sum(tree.tree_.compute_feature_importances(normalize=False) for tree in peer.estimators_)
    np.testing.assert_allclose(forest.feature_importances_, falls / falls.sum(), atol=0.04)
    assert forest.details()["importance"]["feature"][0] == 0


def test_weightless_samples_and_units_do_not_matter():
    rng = np.random.default_rng(0)
    X, weight = rng.normal(size=(80, 3)), np.repeat([1.0, 0.0], 40)
    y, forest = X[:, 0] + 100 * (weight == 0), RegressionForest(50, nsplit=5, random_state=0)
    expected = forest.fit(X[:40], y[:40]).predict(X)
    np.testing.assert_allclose(forest.fit(X, y * 2.0**100, weight / 2**90).predict(X), expected * 2.0**100)
    np.testing.assert_allclose(forest.training_scores_[40:], forest.predict(X[40:]))


@pytest.mark.parametrize("kind", [ClassificationForest, RegressionForest])
def test_frozen_forests_score_alike(kind, tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 4)), columns=list("abcd"))
    y = (X["a"] > 0).astype(int)
    forest = kind(40, random_state=0).fit(X, y)
    write_archive(kind(40, random_state=0, n_jobs=2).fit(X, y), tmp_path / "forest.zip")
    assert (read_archive(tmp_path / "forest.zip", lambda _: kind).predict(X) == forest.predict(X)).all()
    assert np.corrcoef(forest.training_scores_, y)[0, 1] > 0.8


def test_bad_targets_are_refused():
    X = np.eye(3)
    with pytest.raises(InputError, match="0 or a 1"):
        ClassificationForest().fit(X, [0, 1, 2])
    with pytest.raises(InputError, match="entropy"):
        ClassificationForest(criterion="entrop").fit(X, [0, 1, 1])
    with pytest.raises(InputError, match="finite"):
        RegressionForest().fit(X, [0, 1, np.nan])
    with pytest.raises(InputError, match="sample_weight"):
        RegressionForest().fit(X, [0, 1, 2], [1, -1, 1])
    with pytest.raises(InputError, match="max_features"):
        RegressionForest(max_features="log2").fit(X, [0, 1, 2])
