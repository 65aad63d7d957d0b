import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from sigproof.errors import InputError
from sigproof.models.lasso_cox import LassoCox
from sigproof.stats.cox import cox_fit
from sigproof.stats.curves import breslow_baseline
from support.survival import lymphoma, r_table, simulated


@pytest.mark.parametrize("penalty", [0.1, 0.05, 0.02])
def test_matches_glmnet(shared, penalty):
    y, X = (table.drop(192) for table in lymphoma(shared, 1))
    expected = r_table(shared, "glmnet_cox_lasso")[f"efron_{penalty}"]
    model = LassoCox(penalty).fit(X, y)
    assert model.used_features_ == list(expected.index[expected != 0])
    assert_allclose(model.coef_, expected[expected != 0], atol=1e-4)


@given(st.integers(0, 1000), st.sampled_from([None, 0.03, 0.2]))
def test_the_fit_meets_the_optimality_conditions(seed, penalty):
    X, y = simulated(50, 200, seed=seed)
    model = LassoCox(penalty, random_state=seed).fit(X, y)
    risk = model.predict(X)
    residual = y.event - breslow_baseline(y.time, y.event, risk).at(y.time) * np.exp(risk)
    pull = residual @ ((X - X.mean()) / X.std(ddof=0)) / len(X) / model.penalty_
    assert pull.abs().max() < 1.0001
    assert_allclose(pull[model.used_features_], np.sign(model.coef_), atol=1e-4)


@pytest.mark.parametrize("patients", [120, 800])
def test_a_tiny_penalty_gives_the_plain_cox_fit_under_heavy_ties(patients):
    X, y = simulated(patients, 5)
    y["time"] = np.ceil(y.time * 3)
    assert_allclose(LassoCox(1e-7).fit(X, y).coef_, cox_fit(y.time, y.event, X).coef, atol=1e-4)


def test_a_large_penalty_leaves_no_signature():
    X, y = simulated()
    model = LassoCox(5).fit(X, y)
    assert model.no_signature_
    assert not model.predict(X[[]]).any()


@pytest.mark.parametrize("settings", [{"penalty": 0}, {"folds": 1}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError):
        LassoCox(**settings).fit(*simulated())


def test_a_penalty_too_small_to_converge_is_refused():
    with pytest.raises(InputError, match="does not converge"):
        LassoCox(1e-6).fit(*simulated(30, 60))


@pytest.mark.parametrize("ties", [False, True])
def test_a_long_table_gives_the_fit_of_plain_coordinate_descent(monkeypatch, ties):
    X, y = simulated(600, 12)
    X["near_copy"], X["constant"] = X.g0 + X.g1 / 5, 1.0
    X["rare"], X["never_fails"] = X.index < 2, (y.event == 0) & (X.g5 > 9)
    if ties:
        y["time"] = np.ceil(y.time * 2)
    monkeypatch.setattr("sigproof.models.lasso_cox.estimator._SEARCH_TOLERANCE", 1e-6)
    long = LassoCox(random_state=0).fit(X, y)
    monkeypatch.setattr("sigproof.models.lasso_cox.estimator._LONG_FROM", np.inf)
    plain = LassoCox(random_state=0).fit(X, y)
    assert (long.penalty_, long.used_features_) == (plain.penalty_, plain.used_features_)
    assert_allclose(long.search_["loglik"], plain.search_["loglik"], rtol=1e-5)
    assert_allclose(long.coef_, plain.coef_, atol=1e-5)


@pytest.mark.parametrize("events", [0, 1, 3])
def test_a_long_table_with_hardly_any_events_gives_finite_scores(events):
    X, y = simulated(600, 5)
    y["event"] = X.index < events
    assert np.isfinite(LassoCox(random_state=0).fit(X, y).predict(X)).all()
