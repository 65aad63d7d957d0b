import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm

from sigproof.models.mixture.agglomerate import starting_clusters
from sigproof.models.mixture.joint import COVARIANCE_MODELS, joint_mixture
from sigproof.stats.mixture import mixture_screen, probe_mixtures
from support.survival import lymphoma, r_json, r_table, simulated


def digits(labels):
    return "".join(map(str, labels))


def test_ten_values_match_r():
    table, _ = probe_mixtures(
        np.c_[[1, 1.2, 1.9, 2.1, 2.4, 3, 6.5, 7, 7.2, 8.1], [0, 0, 0, 0, 0, 1, 2, 3, 4, 9]]
    )
    expected = [
        [-42.214335, -44.390287, 0.6, 1.933333, 7.2, 0.413333],
        [-50.447875, np.nan, 0.899849, 1.110629, 8.992426, 1.891444],
    ]
    assert_allclose(table[["bic_E", "bic_V", "weight1", "mean1", "mean2", "variance1"]], expected, atol=1e-5)


def test_screen_matches_r(shared):
    y, X = lymphoma(shared, 1)
    screen, expected = mixture_screen(y.time, y.event, X), r_table(shared, "mclust_1d")
    assert list(map(digits, probe_mixtures(X)[1].T)) == list(expected["labels"])
    assert list(screen.model) == list(expected.model)
    names = {"pro1": "weight1", "var1": "variance1", "var2": "variance2", "cox_coef": "coef", "cox_p": "p"}
    expected = expected.rename(columns=names).drop(columns=["model", "labels", "n_predict_differs"])
    diverged = expected.coef.abs() > 10  # R prints where it stopped
    expected.loc[diverged, ["coef", "p"]] = np.nan
    assert_allclose(screen[expected.columns], expected, rtol=1e-5, atol=1e-8)


@given(st.integers(0, 1000), st.sampled_from([20, 33, 9000]))
def test_the_log_likelihood_is_that_of_the_parameters(seed, n):
    x = simulated(n, 3, seed=seed)[0].g0
    fit = probe_mixtures(x)[0].iloc[0]
    first, second = (norm.pdf(x, fit[f"mean{k}"], np.sqrt(fit[f"variance{k}"])) for k in (1, 2))
    assert np.log(fit.weight1 * first + (1 - fit.weight1) * second).sum() == pytest.approx(
        fit.loglik, rel=1e-4
    )


def test_probes_without_clusters_are_blank_and_disturb_no_others():
    X, y = simulated(p=300)
    X["g3"], X["g4"], X["g5"] = 7.3, (X.g4 > 9) * 1.0, X.g5.mask(X.index == 2)
    screen = mixture_screen(y.time, y.event, X, n_jobs=2)
    assert screen.index[screen.model == ""].tolist() == ["g3", "g4", "g5"]
    assert screen.iloc[3:6][["bic", "p"]].isna().all(axis=None)
    pd.testing.assert_frame_equal(
        screen.iloc[6:], mixture_screen(y.time, y.event, X.iloc[:, 6:]), check_exact=True
    )


def test_joint_mixture_matches_r(shared):
    expected = r_json(shared, "mclust_4d")
    training, new = (lymphoma(shared, rchop)[1][expected["probes"]].to_numpy() for rchop in (1, 0))
    assert digits(starting_clusters(training) + 1) == expected["start_labels"]
    fit = joint_mixture(training)
    assert fit.model == expected["model"]
    assert fit.bic_by_model == pytest.approx(
        {m: expected["bic_by_model"][m] for m in COVARIANCE_MODELS}, abs=1e-4
    )
    for found, key in [(fit.weights, "pro"), (fit.means, "mean"), (fit.covariances, "sigma")]:
        assert_allclose(found, expected[key], atol=1e-4)
    assert digits(fit.labels) == expected["labels"]
    assert digits(fit.predict(new)) == expected["predicted_labels_chop"]


@pytest.mark.parametrize("probes", [["g0"], ["g0", "g1"], ["g0", "g0", "g1"]])
def test_joint_mixture_finds_planted_clusters(probes):
    X, _ = simulated()
    fit = joint_mixture(X[probes])
    assert abs(np.corrcoef(fit.predict(X[probes]), X.iloc[:, :3].mean(axis=1) > 10)[0, 1]) > 0.85
    assert_allclose(fit.posterior(X[probes] * 1e3).sum(axis=1), 1)


def test_more_probes_than_patients_leave_the_diagonal_models():
    fit = joint_mixture(simulated(n=12)[0])
    assert_array_equal(list(fit.bic_by_model), COVARIANCE_MODELS[:6])
    assert joint_mixture(np.ones((9, 2))) is None


def test_a_wide_matrix_starts_from_wards_clusters(shared):
    """Expected values are from Mclust(X, G = 2) in mclust 6.1.3."""
    fit = joint_mixture(lymphoma(shared)[1].iloc[:15, :20])
    assert (fit.model, fit.bic) == ("VII", pytest.approx(-1250.4055627))
