import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize_scalar

from sigproof.errors import InputError
from sigproof.stats.cox import cox_fit, cox_screen, schoenfeld_test
from support.survival import (
    EIGHT_EVENTS,
    EIGHT_RISKS,
    EIGHT_TIMES,
    lymphoma,
    r_json,
    r_table,
    simulated,
    tied_patients,
)


def efron_loglik(time, event, predictor):
    total, risk = predictor[event].sum(), np.exp(predictor)
    for moment in np.unique(time[event]):
        tied = event & (time == moment)
        total -= np.log(
            risk[time >= moment].sum() - risk[tied].sum() * np.arange(tied.sum()) / tied.sum()
        ).sum()
    return total


def test_eight_patients_match_r():
    fit = cox_fit(EIGHT_TIMES, EIGHT_EVENTS, EIGHT_RISKS)
    test = schoenfeld_test(EIGHT_TIMES, EIGHT_EVENTS, EIGHT_RISKS)
    found = [fit.coef[0], fit.se[0], test.chisq[0], test.p[0]]
    assert_allclose(found, [0.9215713, 0.4906682, 0.0664086, 0.7966395], atol=1e-6)


@pytest.mark.parametrize(("name", "rchop"), [("rchop", 1), ("stratified", None)])
def test_screen_matches_r(shared, name, rchop):
    y, X = lymphoma(shared, rchop)
    expected = r_table(shared, f"cox_univariate_{name}")
    screen = cox_screen(y.time, y.event, X, y.rchop)
    assert list(screen.index) == list(expected.index)
    assert_allclose(screen, expected[["coef", "se", "wald_p", "zph_p"]], rtol=1e-6)


@pytest.mark.parametrize("name", ["plain", "stratified", "heavy_ties"])
def test_several_covariates_match_r(shared, name):
    expected = r_json(shared, "cox_multivariable")["cox"][name]
    y, X = lymphoma(shared, 1 if name == "plain" else None)
    time = np.ceil(y.time) if name == "heavy_ties" else y.time
    data = time, y.event, X.join(y)[expected["terms"]], y.rchop if name == "stratified" else None
    fit = cox_fit(*data)
    assert_allclose([fit.coef, fit.se, fit.p], [expected[key] for key in ("coef", "se", "wald_p")], rtol=1e-6)
    assert fit.loglik == pytest.approx(expected["loglik"][1])
    test, table = schoenfeld_test(*data), expected["zph"]["km"]  # whose last row is the global test
    assert_allclose([test.chisq, test.p], [table["chisq"][:-1], table["p"][:-1]], rtol=1e-5)


@given(tied_patients(min_size=3))
def test_a_coefficient_is_given_exactly_when_the_likelihood_has_a_peak(patients):
    time, event, x = patients
    at_risk = time[event, None] <= time
    peaks = (at_risk & (x > x[event, None])).any() and (at_risk & (x < x[event, None])).any()
    fit = cox_fit(time, event, x)
    assert fit.estimable[0] == peaks
    if peaks:
        best = minimize_scalar(lambda beta: -efron_loglik(time, event, beta * x), bounds=(-9, 9))
        assert_allclose([fit.coef[0], fit.loglik], [best.x, -best.fun], atol=1e-4)
    else:
        assert np.isnan([fit.coef, fit.se, fit.p]).all()


def test_only_the_covariates_at_fault_are_not_estimable():
    X, y = simulated()
    never_fails = (y.event == 0) & (X.g5 > 8)
    fit = cox_fit(y.time, y.event, np.c_[X.g0, never_fails, 2 * X.g0 + 1, np.full(len(X), 0.1)])
    assert fit.estimable.tolist() == [True, False, False, False]
    rest = cox_fit(y.time[~never_fails], y.event[~never_fails], X.g0[~never_fails])
    assert_allclose([fit.coef[0], fit.se[0]], [rest.coef[0], rest.se[0]], rtol=1e-6)


def test_units_and_a_far_outlier_do_not_matter():
    X, y = simulated()
    plain = cox_fit(y.time, y.event, X.g0)
    for unit in (1e-9, 1e9):
        assert_allclose(cox_fit(y.time, y.event, (X.g0 + 1e4) * unit).coef * unit, plain.coef, rtol=1e-8)
    outlier = cox_fit([*y.time, 99], [*y.event, 0], [*X.g0, -3000])
    assert_allclose([outlier.coef, outlier.se], [plain.coef, plain.se], rtol=1e-6)


def test_a_probe_is_screened_alike_beside_bad_ones_and_on_any_cores():
    X, y = simulated(p=1100)
    X["g3"], X["g4"], X["g5"] = 7.3, -y.time, X.g5.mask(X.index == 2)
    screen = cox_screen(y.time, y.event, X)
    assert screen.index[screen.isna().any(axis=1)].tolist() == ["g3", "g4", "g5"]
    assert screen.iloc[3:6].isna().all(axis=None)
    pd.testing.assert_frame_equal(screen, cox_screen(y.time, y.event, X, n_jobs=2), check_exact=True)
    assert_array_equal(screen.coef["g6"], cox_fit(y.time, y.event, X.g6).coef[0])


@pytest.mark.parametrize("count", [0, 1, 5])
def test_nothing_is_estimable_without_events(count):
    data = np.arange(count), np.zeros(count), np.arange(count)
    assert not cox_fit(*data).estimable.any()
    assert np.isnan(schoenfeld_test(*data).p[0])


@pytest.mark.parametrize(
    ("x", "strata"), [([1, 2], None), ([1, np.nan, 2], None), ([1, 3, 2], ["a", None, "a"])]
)
def test_bad_input_is_refused(x, strata):
    with pytest.raises(InputError):
        cox_fit([1, 2, 3], [1, 1, 0], x, strata)
