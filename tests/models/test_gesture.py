import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sigproof import Gesture, InputError
from sigproof.data.simulate import simulate_trial
from sigproof.models.gesture.distances import distance_table, in_lanes, squared_distances
from sigproof.models.gesture.one_set import GridRules
from sigproof.models.gesture.search import Search
from sigproof.models.gesture.splits import A, B

X, Y, SETS = simulate_trial(seed=0, patients=300, genes=200, sets=40)


def small(**settings):
    return Gesture(SETS, treatment="treated", repeats=3, random_state=0).set_params(**settings)


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 150))
def test_distances_match_scipy(centres, patients, genes):
    left, right = np.split(np.random.default_rng(genes).normal(size=(centres + patients, genes)), [centres])
    found = distance_table(centres, patients)
    squared_distances(in_lanes(left), 0, in_lanes(right), np.arange(genes), found)
    assert_allclose(found[:centres, :patients], cdist(left, right, "sqeuclidean"), rtol=1e-4, atol=1e-6)


@given(st.integers(0, 9999), st.integers(1, 12), st.integers(1, 20), st.integers(1, 40))
def test_neighbours_and_classes_match_a_plain_search_when_distances_tie(seed, neighbours, prototypes, radii):
    rng = np.random.default_rng(seed)
    values, folds = rng.integers(3, size=(150, 3)).astype(float), rng.permutation(150) % 2
    time, event, arm = rng.integers(20, size=150).astype(float), rng.random(150) < 0.7, np.arange(150) >= 70
    outcome = pd.DataFrame({"time": time, "event": event, "arm": arm, "stratum": 0})
    search = Search(
        pd.DataFrame(values), outcome, GridRules(neighbours, prototypes, radii, 0.2, 0.05, 3.84)
    ).use(folds[None])
    fit, distance = search.fit_one(np.arange(3)), cdist(values, values, "sqeuclidean")

    controls = np.flatnonzero((folds == A) & ~arm)
    for index, patient in enumerate(np.flatnonzero((folds == A) & arm)):
        near = controls[np.argsort(distance[patient, controls], kind="stable")[:neighbours]]
        comparable = near[
            np.where(time[near] < time[patient], event[near], (time[near] > time[patient]) & event[patient])
        ]
        assert_allclose(
            fit.scratch.neighbour_time[index], time[comparable].mean() if len(comparable) else np.nan
        )
    if not np.isnan(fit.choice["k"]):
        k, rank = int(fit.choice["k"]), int(fit.choice["radius_rank"])
        classifier = search.classifier(np.arange(3), fit, k, rank)
        to_b = distance[classifier.prototypes][:, folds == B]
        inside = (to_b <= np.sort(to_b)[:, [rank - 1]]).any(axis=0)
        assert_array_equal(classifier.reaches(values[folds == B]), inside)
        assert fit.choice["share_b"] == pytest.approx(inside.mean())


def test_threads_and_chunks_change_nothing():
    whole = small().fit(X, Y)
    chunks = [small().fit_chunk(X, Y, chunk, 3) for chunk in range(3)]
    assert whole.classifiers_
    for other in (small(n_jobs=2).fit(X, Y), small().fit(X, Y, chunks=chunks)):
        pd.testing.assert_frame_equal(other.size_curve_, whole.size_curve_, check_exact=True)
        assert_array_equal(other.decision_function(X), whole.decision_function(X))


def test_works_in_a_pipeline_on_arrays_with_random_sets():
    y = Y.assign(arm=Y["arm"] == "treated")
    pipeline = clone(make_pipeline(StandardScaler(), Gesture(repeats=2, random_state=0)))
    assert 0.2 < pipeline.fit(X.to_numpy(), y).predict(X.to_numpy()).mean() < 1


def test_without_a_significant_threshold_there_is_no_signature():
    model = small(alpha=1e-30).fit(X, Y)
    assert "threshold" in model.no_signature_
    assert not model.decision_function(X).any()
    assert not model.predict(X).any()


@pytest.mark.parametrize(
    ("settings", "outcome", "message"),
    [
        ({}, Y.assign(arm="treated"), "two arms"),
        ({}, Y.assign(event=0), "No patient has an event"),
        ({}, Y.assign(event=Y["event"] + 1), "event must be 1"),
        ({"treatment": "Treatd"}, Y, "Did you mean 'treated'"),
        ({"treatment": None}, Y, "Set treatment="),
        ({"gene_sets": {"other": ["a", "b"]}}, Y, "No gene set"),
        ({"neighbours": 60}, Y, "too few patients"),
        ({}, Y[::-1], "different orders"),
    ],
)
def test_bad_input_is_named(settings, outcome, message):
    with pytest.raises(InputError, match=message):
        small(**settings).fit(X, outcome)
