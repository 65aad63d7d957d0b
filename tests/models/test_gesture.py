from statistics import NormalDist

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
from sigproof.models.gesture.ensemble import vote_threshold
from sigproof.models.gesture.one_set import GridRules
from sigproof.models.gesture.search import Search
from sigproof.models.gesture.splits import A, B, C
from sigproof.models.reruns import Outcomes
from sigproof.stats.arm_cox import group_hazards, risk_order

X, Y, SETS = simulate_trial(seed=0, patients=300, genes=200, sets=40)


def small(**settings):
    return Gesture(SETS, treatment="treated", repeats=3, random_state=0).set_params(**settings)


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 150))
def test_distances_match_scipy(centres, patients, genes):
    left, right = np.split(np.random.default_rng(genes).normal(size=(centres + patients, genes)), [centres])
    found = distance_table(centres, patients)
    squared_distances(in_lanes(left), 0, in_lanes(right), np.arange(genes), found)
    assert_allclose(found[:centres, :patients], cdist(left, right, "sqeuclidean"), rtol=1e-4, atol=1e-6)


@given(st.integers(0, 9999), st.integers(1, 20), st.integers(1, 20), st.integers(1, 40))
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


@st.composite
def trials(draw):
    """Controls first. Small ones have monotone likelihoods, and few distinct times give many ties."""
    rng, patients = np.random.default_rng(draw(st.integers(0, 9999))), draw(st.sampled_from([40, 90, 400]))
    arm = np.arange(patients) >= patients * draw(st.sampled_from([0.3, 0.5, 0.8]))
    time = rng.exponential(size=patients) / np.where(arm, draw(st.sampled_from([0.02, 0.5, 1, 3])), 1)
    steps, alpha = draw(st.sampled_from([2, 10, 10_000])), draw(st.sampled_from([0.001, 0.05, 0.5, 1]))
    outcome = pd.DataFrame(
        {
            "time": np.ceil(time * steps),
            "event": rng.random(patients) < draw(st.sampled_from([0.2, 0.6, 1])),
            "arm": arm,
            "stratum": rng.integers(draw(st.integers(1, 3)), size=patients),
        }
    )
    sizes = draw(st.integers(1, 18)), draw(st.integers(1, 70))
    share, critical = draw(st.sampled_from([0.0, 0.2, 0.5])), NormalDist().inv_cdf(alpha / 2) ** 2
    return outcome, GridRules(3, *sizes, share, float(alpha), critical), rng


def fitted(outcome, among, classes):
    """Each class's HR and p among those patients."""
    outside = 1 - np.array(classes, np.int64).reshape(-1, len(outcome))
    return group_hazards(risk_order(outcome, np.flatnonzero(among)), outside, 1)[:, 0]


def lowest_of(fits, alpha):
    """The first of the fits with the lowest HR, of those with p under alpha."""
    hazards = np.where(fits[:, 1] < alpha, fits[:, 0], np.inf)
    return None if np.isinf(hazards).all() else np.argmax(hazards <= hazards.min() * (1 + 1e-10))


@given(trials())
def test_the_grid_chooses_as_fitting_every_cell_would(trial):
    outcome, rules, rng = trial
    folds, arm = rng.permutation(len(outcome)) % 3, outcome["arm"].to_numpy()
    values = rng.integers(100, size=(len(outcome), 3)).astype(float)
    fit = Search(pd.DataFrame(values), outcome, rules).use(folds[None]).fit_one(np.arange(3))

    treated = np.flatnonzero((folds == A) & arm)
    z, theirs = fit.scratch.z[: len(treated)].round(8), fit.scratch.neighbour_time[: len(treated)]
    outlived = (outcome["time"].to_numpy()[treated] > theirs) & ~np.isnan(z)
    prototypes = treated[outlived][np.argsort(-z[outlived], kind="stable")][: rules.prototypes]
    distances = cdist(values[prototypes], values, "sqeuclidean")
    radii = np.sort(distances[:, folds == B])[:, : rules.radii]
    inside = np.logical_or.accumulate(distances[:, None] <= radii[..., None])
    shares = inside[..., folds == B].mean(axis=2)
    cells = [
        (k, rank)
        for rank, k in np.ndindex(shares.T.shape)
        if shares[k, rank] > rules.min_share and not (shares[k, :rank] >= 0.9).any()
    ]
    fits = fitted(outcome, folds == B, [inside[cell] for cell in cells])
    for cell, (hazard, p) in zip(cells, fits, strict=True):
        assert np.isnan(hazard) or fit.grid.least_hazard[cell] < hazard
        assert not p < rules.alpha or fit.grid.most_wald[cell] >= rules.critical

    best = next((at for level in (rules.alpha, 2) if (at := lowest_of(fits, level)) is not None), None)
    if best is None:
        assert np.isnan(list(fit.choice.values())).all()
        return
    assert (fit.choice["k"] - 1, fit.choice["radius_rank"] - 1) == cells[best]
    assert [fit.choice["hr_b"], fit.choice["p_b"]] == pytest.approx(fits[best])
    chosen = inside[cells[best]]
    groups = len(set(zip(chosen[folds == C], arm[folds == C], strict=True)))
    assert_allclose(
        fit.choice["hr_c"], fitted(outcome, folds == C, [chosen])[0, 0] if groups == 4 else np.nan
    )


@given(trials(), st.sampled_from([1, 4, 100]))
def test_the_vote_threshold_is_that_of_fitting_every_one(trial, most):
    outcome, rules, rng = trial
    votes, arm = rng.integers(most + 1, size=len(outcome)), outcome["arm"].to_numpy()
    floor = max(votes[arm].min(), votes[~arm].min())
    tried = [
        least for least in np.unique(votes) if least > floor and (votes >= least).mean() > rules.min_share
    ]
    best = lowest_of(fitted(outcome, np.ones_like(arm), [votes >= least for least in tried]), rules.alpha)
    assert vote_threshold(outcome, votes, rules) == (0 if best is None else tried[best])


@pytest.mark.parametrize("most_bytes", [1, 10**9])
def test_reruns_equal_plain_fits_to_the_shuffled_outcomes(monkeypatch, most_bytes):
    monkeypatch.setattr("sigproof.models.gesture.estimator._MOST_BYTES_AT_ONCE", most_bytes)
    rng, y = np.random.default_rng(0), Y[:240].assign(stratum=np.arange(240) % 2)
    orders = [np.arange(240), *(rng.permutation(240) for _ in range(5))]
    columns = {role: y[role].to_numpy()[np.array(orders)] for role in ("time", "event")}
    scores = small(alpha=0.001).rerunner(X[:240], y, X[240:], {})(Outcomes(columns, np.empty((6, 240, 0))))
    found = []
    for run in range(6):
        model = small(alpha=0.001).fit(X[:240], y.assign(**{role: columns[role][run] for role in columns}))
        assert_array_equal(scores.training[run], model.decision_function(X[:240]))
        assert_array_equal(scores.held_out[run], model.decision_function(X[240:]))
        assert_array_equal(scores.held_out[run] > scores.thresholds[run], model.predict(X[240:]))
        found.append(not model.no_signature_)
    assert any(found)
    assert not all(found)


def test_an_arm_too_large_to_count_is_refused():
    with pytest.raises(InputError, match="at most 32,767 patients in an arm"):
        small().check_outcome(Y.iloc[np.arange(70_000) % len(Y)])


def test_threads_and_chunks_change_nothing():
    whole = small().fit(X, Y)
    chunks = [small().fit_chunk(X, Y, chunk, 3) for chunk in range(3)]
    assert whole.classifiers_
    for other in (small(n_jobs=2).fit(X, Y), small().fit(X, Y, chunks=chunks)):
        pd.testing.assert_frame_equal(other.size_curve_, whole.size_curve_, check_exact=True)
        assert_array_equal(other.decision_function(X), whole.decision_function(X))


def test_a_chunk_may_get_no_set():
    model = small(gene_sets=dict(list(SETS.items())[:2]))
    joined = clone(model).fit(X, Y, chunks=[model.fit_chunk(X, Y, chunk, 3) for chunk in range(3)])
    pd.testing.assert_frame_equal(joined.size_curve_, model.fit(X, Y).size_curve_, check_exact=True)


def test_without_a_set_that_can_be_scored_there_is_no_signature():
    assert "no gene set could be scored" in small(prototypes=1, radii=1).fit(X, Y).no_signature_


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
