import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lifelines import CoxPHFitter
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from sigproof.models.forecast import HazardForecast, OddsForecast
from sigproof.stats.incidence import cumulative_incidence
from sigproof.stats.ridge import cox_ridge, logistic_ridge


def simulated(seed, patients=80, runs=3):
    rng = np.random.default_rng(seed)
    design = rng.normal(size=(runs, patients, 2)) * [1, 20]
    time = rng.exponential(np.exp(-design[..., 0]))
    return design, time, rng.random(time.shape) < 0.7, rng.integers(2, size=patients)


@given(st.integers(0, 1000))
def test_cox_coefficients_maximise_efrons_likelihood_with_ties_and_strata(seed):
    design, time, event, strata = simulated(seed)
    time = time.round(1)
    for x, t, died, coefs in zip(design, time, event, cox_ridge(time, event, design, strata), strict=True):
        together = strata == strata[:, None]
        tied = (t == t[:, None]) & together & died & died[:, None]
        gone = np.tril(tied, -1).sum(axis=1, keepdims=True) / tied.sum(axis=1, keepdims=True).clip(1)
        at_risk = ((t >= t[:, None]) * together - gone * tied) * np.exp(x @ coefs)
        score = died @ (x - at_risk @ x / at_risk.sum(axis=1, keepdims=True))
        assert score == pytest.approx(coefs * x.var(axis=0), abs=1e-5)


@pytest.mark.parametrize("decimals", [9, 0])
def test_without_a_penalty_they_are_lifelines(decimals):
    design, time, event, strata = simulated(0, runs=1)
    time = time.round(decimals)
    table = pd.DataFrame(design[0]).assign(time=time[0], event=event[0], stratum=strata)
    expected = CoxPHFitter().fit(table, "time", "event", strata="stratum").params_
    assert cox_ridge(time, event, design, strata, 1e-9)[0] == pytest.approx(expected.to_numpy(), rel=1e-3)


def test_logistic_coefficients_are_scikit_learns():
    design, time, _, strata = simulated(0)
    responded, (x, sd) = time < 1, (design[1], design[1].std(axis=0))
    expected = LogisticRegression(tol=1e-10).fit((x - x.mean(axis=0)) / sd, responded[1]).coef_[0] / sd
    assert logistic_ridge(responded, design, 0 * strata)[0][1] == pytest.approx(expected, rel=1e-4)


def test_the_standard_error_of_a_two_by_two_table_is_woolfs():
    exposed, responded = (
        np.repeat([1.0, 1, 0, 0], [22, 17, 16, 69]),
        np.repeat([1, 0, 1, 0], [22, 17, 16, 69]),
    )
    coefs, errors = logistic_ridge(responded[None], exposed[None, :, None], np.zeros(124, int), 1e-9)
    assert (coefs.item(), errors.item()) == pytest.approx(
        (np.log(22 * 69 / 17 / 16), np.sqrt(1 / 22 + 1 / 17 + 1 / 16 + 1 / 69))
    )


def test_cumulative_incidence_is_cmprsks():
    """cmprsk 2.2-12: timepoints(cuminc(time, status), c(3, 10, 17.5, 23))."""
    number = np.arange(1, 61)
    time, status = number * 7.0 % 23 + 1, (number * number + number // 4) % 3
    found = cumulative_incidence(time, status == 2, status == 1).at([3, 10, 17.5, 23])
    assert found == pytest.approx([0.03510971787, 0.16731034021, 0.2861799988, 0.4852533378])


def test_forecasts_recover_the_true_probabilities():
    rng = np.random.default_rng(0)
    x, strata, new = rng.normal(size=(5000, 1)), np.zeros(5000, int), np.array([[-1.0], [1.0]])
    own, other, end = rng.exponential(np.exp(-x[:, 0])), rng.exponential(2, 5000), rng.uniform(0, 3, 5000)
    time = np.minimum.reduce([own, other, end])
    forecast = HazardForecast().fit(
        {"time": time, "event": own == time, "competing": other == time}, x, strata
    )
    both = np.exp(new) + 0.5
    assert forecast.risks(new, np.array([1.0])) == pytest.approx(
        np.exp(new) / both * -np.expm1(-both), abs=0.02
    )
    odds = OddsForecast().fit({"response": rng.logistic(size=5000) < x[:, 0] - 1}, x, strata)
    assert odds.risks(new, np.zeros(1)) == pytest.approx(expit(new - 1), abs=0.02)
    assert OddsForecast().fit({"response": x[:, 0] < 0}, x, strata, sign=1).coefs == [0]
