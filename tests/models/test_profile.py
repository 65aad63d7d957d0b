"""`Profile` against independent references, and what it and `Panel` must both do."""

import doctest
import itertools
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lifelines import CoxPHFitter, NelsonAalenFitter
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit
from scipy.stats import multivariate_normal, norm
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_score
from threadpoolctl import threadpool_limits

from sigproof.data.archive import read_archive, write_archive
from sigproof.errors import InputError
from sigproof.models.panel import Panel
from sigproof.models.panel.formula import PanelFormula
from sigproof.models.profile import Profile, features, markers, posterior
from sigproof.models.reruns import Rerunnable
from sigproof.stats.cox import cox_fit
from sigproof.stats.curves import kaplan_meier
from sigproof.stats.score_calibration import HazardCalibration, OddsCalibration
from sigproof.stats.working_response import working_response
from support.one_arm import ENDPOINTS, accuracy, as_runs, shuffles, simulated

both_models = pytest.mark.parametrize("Model", [Profile, Panel])
both_endpoints = pytest.mark.parametrize("endpoint", ENDPOINTS)


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.mark.parametrize("p", [15, 200])
@pytest.mark.parametrize("cohorts", [1, 3])
def test_the_dense_part_is_ridge_regression_and_its_training_scores_are_refits(monkeypatch, p, cohorts):
    monkeypatch.setattr(posterior, "SHARES", np.array([0.4]))
    monkeypatch.setattr(posterior, "FACTOR_BOOSTS", np.array([0.0]))
    monkeypatch.setattr(posterior, "fit_markers", lambda *_: None)
    X, y, new, _ = simulated("response", n=45, p=p, new=5)
    stratum = np.arange(45) % cohorts
    X = X.add(0.3 * stratum, axis=0)
    model = Profile().fit(X, y.assign(stratum=stratum))

    def within(values, rows=slice(None)):
        table = pd.DataFrame(values[rows])
        return (table - table.groupby(stratum[rows]).transform("mean")).to_numpy()

    sd = X.std(ddof=0)
    flat, flat_new = (((table - X.mean()) / sd).clip(-1, 1).to_numpy() for table in (X, new))
    scale = np.sqrt(sd.to_numpy()) / within(flat).std(axis=0)
    flat, flat_new = flat * scale, flat_new * scale
    response = y.to_numpy() / within(y.to_numpy()).std()
    ridge = Ridge(alpha=0.6 / 0.4 * np.sum(within(flat) ** 2) / 45)
    weights = ridge.fit(within(flat), within(response)[:, 0]).coef_.copy()
    assert_allclose(model.decision_function(new), (flat_new - flat.mean(axis=0)) @ weights, atol=1e-4)
    for patient in range(0, 45, 4):
        others, peers = np.arange(45) != patient, stratum == stratum[patient]
        refit = ridge.fit(within(flat, others), within(response, others)[:, 0]).coef_
        offset = (flat[peers].mean(axis=0) - flat.mean(axis=0)) @ weights
        expected = (flat[patient] - flat[peers & others].mean(axis=0)) @ refit + offset
        assert model.training_scores_[patient] == pytest.approx(expected, abs=1e-4)


def test_the_share_explained_is_weighed_by_the_gaussian_likelihood(monkeypatch):
    monkeypatch.setattr(posterior, "FACTOR_BOOSTS", np.array([0.0]))
    X, y, *_ = simulated("response", n=40)
    strata = np.zeros(40, np.intp)
    genes, response = features.TrainingGenes(X, strata), working_response(as_runs([y]).columns, strata)
    (fit,) = posterior.Posterior(genes).dense_fits(response)
    contrasts = np.linalg.svd(np.eye(40) - 1 / 40)[0][:, :39]
    axes, prior = contrasts.T @ genes.patient_axes, 40 * genes.variances / genes.variances.sum()
    weights = []
    for share in posterior.SHARES:
        covariance = np.eye(39) + share / (1 - share) * (axes * prior) @ axes.T
        noises = np.geomspace(0.01, 5, 60)
        densities = [
            multivariate_normal(cov=noise * covariance).pdf(response[0] @ contrasts) for noise in noises
        ]
        weights.append(sum(densities) * np.exp(-posterior.SHARE_DECAY * share))
    share = np.average(posterior.SHARES, weights=weights)
    assert_allclose(fit.shrinkage, share * prior / (share * prior + 1 - share), rtol=1e-3)


def marker_effects(gram, cross, left_out, genes=500):
    effects, chances = np.zeros((2, len(cross), 1))
    markers.fit_markers(gram, np.ones(1), left_out[:, None], cross[:, None], genes, effects, chances)
    return effects[:, 0], chances[:, 0]


def test_markers_are_near_the_exact_posterior_and_leaving_out_equals_a_refit():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 6)) + 0.5 * rng.normal(size=(400, 1))
    y = 0.35 * X[:, 0] - 0.35 * X[:, 1] + rng.normal(size=400)
    gram, cross = X.T @ X, X.T @ y
    logs, means = [], []
    for included in itertools.product([False, True], repeat=6):
        prior = np.diag(0.1 * np.array(included))
        system = np.eye(6) + prior @ gram
        means.append(np.linalg.solve(system, prior @ cross))
        logs.append((cross @ means[-1] - np.linalg.slogdet(system)[1]) / 2 + sum(included) * np.log(3 / 500))
    exact = np.average(means, axis=0, weights=np.exp(logs - np.max(logs)))
    assert_allclose(marker_effects(gram, cross, np.zeros(6))[0], exact, atol=0.01)
    assert np.abs(exact[:2]).min() > 0.25
    rest = X[1:].T @ y[1:]
    assert_allclose(
        marker_effects(gram, rest, X[0]), marker_effects(X[1:].T @ X[1:], rest, np.zeros(6)), atol=1e-10
    )


def test_training_scores_with_markers_match_refits():
    X, y, *_ = simulated("response", "sparse", n=200, p=100)
    honest = Profile().fit(X, y).training_scores_[:12]
    refits = [
        Profile().fit(X.drop(row), y.drop(row)).decision_function(X[row : row + 1])[0] for row in range(12)
    ]
    assert_allclose(honest, refits, atol=0.06 * np.ptp(refits))


def test_the_working_response_for_survival_follows_lifelines():
    y = simulated("survival", n=60)[1].round(1)
    time, event = y["time"].to_numpy(), y["event"].to_numpy()
    fitter = NelsonAalenFitter(nelson_aalen_smoothing=False).fit(time + 1, event)
    after, before = (fitter.cumulative_hazard_at_times(time + shift).to_numpy() for shift in (1, 0.99))
    normal = [
        norm.ppf(np.exp(-(late + early) / 2))
        if died
        else norm.expect(ub=norm.isf(1 - np.exp(-late)), conditional=True)
        for late, early, died in zip(after, before, event, strict=True)
    ]
    expected = event - after + normal
    found = working_response(as_runs([y]).columns, np.zeros(60, np.intp))[0]
    assert_allclose(found, (expected - expected.mean()) / expected.std(), atol=1e-3)


def test_calibrations_match_lifelines_and_scikit_learn_where_the_evidence_is_strong():
    rng = np.random.default_rng(0)
    scores, strata = rng.normal(size=600), np.arange(600) % 2
    time, event = rng.exponential(np.exp(-scores - strata)), rng.random(600) < 0.8
    table = pd.DataFrame({"time": time, "event": event, "score": scores, "stratum": strata})
    cox = CoxPHFitter().fit(table, "time", "event", strata="stratum")
    hazards = HazardCalibration(scores, time, event, strata)
    assert hazards.slope == pytest.approx(cox.params_["score"], rel=2e-3)
    yearly = CoxPHFitter().fit(table.assign(time=np.ceil(time)), "time", "event", strata="stratum")
    assert HazardCalibration(scores, np.ceil(time), event, strata).slope == pytest.approx(
        yearly.params_["score"], rel=5e-3
    )
    expected = cox.predict_survival_function(table[strata == 1][:5], [0.1, 0.5, 1]).T
    assert_allclose(
        hazards.survival(scores[strata == 1][:5], [0.1, 0.5, 1], 2), expected, atol=0.025
    )  # the grid

    design = np.column_stack([scores, strata])
    logistic, odds = (
        LogisticRegression(C=1e6).fit(design, time < 0.5),
        OddsCalibration(scores, time < 0.5, strata),
    )
    expected = logistic.predict_proba(design[strata == 1])[:, 1]
    assert_allclose(odds.probability(scores[strata == 1], 2), expected, atol=2e-3)


def test_many_patients_get_a_low_rank_that_loses_little(monkeypatch):
    X, y, new, y_new = simulated("survival", n=400, p=600)
    exact = Profile().fit(X, y)
    monkeypatch.setattr(features, "EXACT_UP_TO", 150)
    monkeypatch.setattr(features, "LOW_RANK", 40)
    model = Profile().fit(X, y)
    assert 0.95 < np.corrcoef(model.predict(new), exact.predict(new))[0, 1] < 0.9999
    assert model.score(new, y_new) > exact.score(new, y_new) - 0.01
    assert model.training_scores_.std() == pytest.approx(model.predict(new).std(), rel=0.15)


@both_models
@both_endpoints
@pytest.mark.parametrize("signal", ["factor", "sparse"])
def test_signals_are_found_and_training_scores_resemble_new_ones(Model, endpoint, signal):
    X, y, new, y_new = simulated(endpoint, signal, n=300, new=500)
    model = Model().fit(X, y)
    scores = model.decision_function(new)
    assert accuracy(y_new, scores) > {"survival": 0.67, "response": 0.78}[endpoint]
    assert accuracy(y, model.training_scores_) == pytest.approx(accuracy(y_new, scores), abs=0.07)
    assert model.training_scores_.std() == pytest.approx(scores.std(), rel=0.2)
    if signal == "sparse":
        effects = model.details()["importance"].set_index("feature")["effect"][:2]
        assert effects["g0"] > 0 > effects["g1"]


@both_models
@both_endpoints
def test_reruns_equal_fits_whatever_their_number(Model, endpoint):
    X, y, new, _ = simulated(endpoint, "sparse", n=90, new=20)
    y = y.assign(stratum=np.arange(90) % 2)
    tables = [y, *shuffles(y, 58), y.assign(**{y.columns[-2]: 0})]
    assert isinstance(Model(), Rerunnable)
    shared = {}
    Profile().rerunner(X, y, new, shared)(as_runs(tables))
    rerun = Model().rerunner(X, y, new.iloc[:, ::-1], shared)
    together = rerun(as_runs(tables))
    assert len(shared) == 1
    assert not together.held_out[-1].any() and not together.training[-1].any()
    for run in (0, 7, 55):
        model, alone = Model().fit(X, tables[run]), rerun(as_runs([tables[run]]))
        assert_array_equal(alone.held_out[0], together.held_out[run])
        assert_array_equal(alone.training[0], together.training[run])
        assert_allclose(model.decision_function(new), together.held_out[run], atol=1e-12)
        assert_allclose(model.training_scores_, together.training[run], atol=1e-12)


@both_models
@both_endpoints
@pytest.mark.parametrize("related", [True, False])
def test_training_scores_find_nothing_in_noise(Model, endpoint, related):
    X, y, new, _ = simulated(endpoint, "none", n=80, p=1000, new=80)
    if not related:
        X, new = map(pd.DataFrame, np.random.default_rng(0).normal(8, 1, (2, 80, 1000)))
    tables = shuffles(y, 150)
    scores = Model().rerunner(X, y, new, {})(as_runs(tables))
    assert np.mean(list(map(accuracy, tables, scores.training))) == pytest.approx(0.5, abs=0.025)
    assert np.median(scores.training.std(axis=1) / scores.held_out.std(axis=1)) == pytest.approx(1, abs=0.2)


def log_risk(model, X):
    if model.endpoint_ == "survival":
        return np.log(-np.log(model.predict_survival(X, [0.5])[:, 0]))
    return logit(model.predict_proba(X)[:, 1])


@both_models
@both_endpoints
def test_probabilities_are_calibrated_and_nearly_constant_on_noise(Model, endpoint):
    slopes, spreads = [], []
    for seed, signal in itertools.product(range(4), ["factor", "sparse"]):
        X, y, new, y_new = simulated(endpoint, signal, n=300, p=150, seed=seed, new=1000)
        risk = log_risk(Model().fit(X, y), new)
        if endpoint == "survival":
            slopes.append(cox_fit(y_new["time"], y_new["event"], risk).coef[0])
        else:
            slopes.append(LogisticRegression(C=1e6).fit(risk[:, None], y_new["response"]).coef_[0, 0])
        spreads.append(log_risk(Model().fit(X, *shuffles(y, 1, len(slopes))), new).std())
    assert 0.8 < np.median(slopes) < 1.25
    assert np.mean(spreads) < 0.06


@both_models
def test_a_difference_between_strata_is_no_signal_and_each_has_its_baseline(Model):
    X, y, new, _ = simulated("survival", "none", n=200)
    late = np.arange(200) % 2
    X, y = X.add(np.outer(late, np.arange(300) % 2)), y.assign(time=y["time"] * 10**late)
    assert accuracy(y, Model().fit(X, y).training_scores_) > 0.6
    model = Model().fit(X, y.assign(stratum=np.where(late, "late", "early")))
    assert log_risk(model, new).std() < 0.15
    for stratum, rows in {"early": late == 0, "late": late == 1, None: late >= 0}.items():
        observed = kaplan_meier(y["time"][rows], y["event"][rows]).at([1, 3])
        assert_allclose(model.predict_survival(X[rows], [1, 3], stratum).mean(axis=0), observed, atol=0.05)
    with pytest.raises(InputError, match="stratum 'lat'"):
        model.predict_survival(new, [1], "lat")


@both_models
@both_endpoints
def test_a_frozen_model_holds_no_patient_and_scores_each_alone(Model, endpoint, tmp_path):
    X, y, new, _ = simulated(endpoint, n=77, new=9)
    model = Model().fit(X, y)
    del model.training_scores_
    write_archive(model, tmp_path / "model")
    classes = {kind.__name__: kind for kind in (Model, HazardCalibration, OddsCalibration, PanelFormula)}
    frozen = read_archive(tmp_path / "model", classes.__getitem__)
    for owner in (frozen, frozen.calibration_):
        assert not [name for name, value in vars(owner).items() if 77 in np.shape(value)]
    if endpoint == "survival":
        assert not np.isin(frozen.calibration_.times, y["time"]).any()
    alone = [frozen.decision_function(new[row : row + 1][model.used_features_[::-1]])[0] for row in range(9)]
    assert_array_equal(alone, model.decision_function(new))
    assert_array_equal(log_risk(frozen, new), log_risk(model, new))


@both_models
def test_every_form_of_y_and_any_number_of_threads_give_the_same_fit(Model):
    X, y, new, _ = simulated("survival")
    expected = Model().fit(X, y)
    structured = np.rec.fromarrays([y["event"], y["time"]], names="status,days")
    assert_array_equal(Model().fit(X.to_numpy(), structured).predict(new.to_numpy()), expected.predict(new))
    with threadpool_limits(2):
        assert_allclose(Model().fit(X, y).predict(new), expected.predict(new), atol=1e-4)
    assert not hasattr(expected, "predict_proba")

    X, y, new, y_new = simulated("response")
    named = Model().fit(X, y["response"].map({0: "no", 1: "yes"}))
    assert_array_equal(named.decision_function(new), Model().fit(X, y).decision_function(new))
    assert_array_equal(named.predict(new) == "yes", named.predict_proba(new)[:, 1] > 0.5)
    assert named.score(new, y_new["response"].map({0: "no", 1: "yes"})) > 0.65
    assert not hasattr(named, "predict_survival")
    assert cross_val_score(Model(), X, y["response"], scoring="roc_auc", cv=3).mean() > 0.7


@both_models
def test_nothing_to_learn_gives_a_constant_and_a_reason(Model):
    X, y, new, _ = simulated("survival", n=20, p=30)
    cases = {
        "outlive": (X, y.assign(event=0)),
        "single patient": (X, np.arange(20) == 0),
        "no stratum has both": (
            X,
            pd.DataFrame({"response": np.arange(20) % 2, "stratum": np.arange(20) % 2}),
        ),
        "features vary": (0 * X + 3, y),
    }
    model = Model()
    for reason, data in cases.items():
        assert reason in model.fit(*data).no_signature_
        assert not model.decision_function(new).any() and not model.training_scores_.any()
        assert model.details()["importance"].empty
    assert not model.fit(X, y).no_signature_


@both_models
def test_bad_input_is_named(Model):
    X, y, *_ = simulated("survival", n=20, p=30)
    for message, data in {
        "missing or infinite values in .*g3": (X.assign(g3=np.nan), y),
        "both survival and a response": (X, y.assign(response=y["event"])),
        "'time' and 'event'": (X, y[["time"]]),
        "two classes": (X, np.arange(20)),
        "no stratum": (X, y.assign(stratum=None)),
        "no features": (X.iloc[:, :0], y),
    }.items():
        with pytest.raises(InputError, match=message):
            Model().fit(*data)
    with pytest.raises(NotFittedError):
        Model().predict(X)


@both_models
@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.integers(4, 40),
    st.integers(1, 40),
    st.integers(1, 4),
    st.sampled_from([0.1, 0.5, None]),
    st.integers(0, 99),
)
def test_any_small_cohort_gives_finite_scores_and_probabilities(Model, n, p, strata, mutated, seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_cauchy((n, p)) if mutated is None else rng.random((n, p)) < mutated
    stratum = rng.integers(strata, size=n)
    survival = pd.DataFrame(
        {"time": rng.integers(4, size=n), "event": rng.random(n) < 0.6, "stratum": stratum}
    )
    with np.errstate(divide="raise", invalid="raise"):
        risk = Model().fit(X, survival)
        response = Model().fit(
            X, pd.DataFrame({"response": X[:, 0].argsort().argsort() < n // 2, "stratum": stratum})
        )
    curves = risk.predict_survival(X, [0, 1, 2, 9])
    assert (np.diff(curves) <= 0).all() and (curves >= 0).all() and (curves <= 1).all()
    assert_allclose(response.predict_proba(X).sum(axis=1), 1)
    assert np.isfinite([risk.training_scores_, response.training_scores_]).all()


@both_models
def test_the_docstring_example_runs(Model):
    result = doctest.testmod(sys.modules[Model.__module__])
    assert result.attempted and not result.failed
