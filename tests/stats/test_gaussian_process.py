import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.metrics.pairwise import rbf_kernel

from sigproof.errors import InputError
from sigproof.models.gaussian_process.solver import KERNELS, NOISES, WIDTHS, GaussianProcess, evidence_costs
from support.survival import simulated


def example(seed=0, n=40, p=6):
    values = simulated(n, p, seed=seed)[0].to_numpy()
    return values, values[:, 0] + np.random.default_rng(seed).normal(0, 2, n)


def z_scores(values, training):
    return (values - training.mean(axis=0)) / training.std(axis=0)


@given(st.integers(0, 1000))
def test_the_chosen_settings_have_the_best_evidence(seed):
    values, target = example(seed)
    z, residual = z_scores(values, values), target - target.mean()
    costs = {}
    for width in np.multiply(WIDTHS, np.median(pdist(z))):
        similarity = rbf_kernel(z, gamma=0.5 / width**2)
        for noise in NOISES:
            covariance = similarity + noise * np.eye(len(z))
            fit = residual @ np.linalg.solve(covariance, residual)
            costs[width, noise] = len(z) * np.log(fit) + np.linalg.slogdet(covariance)[1]
    process = GaussianProcess().fit(values, target)
    assert_allclose([process.width_, process.noise_], min(costs, key=costs.get))


def test_predictions_match_scikit_learn():
    (values, target), new = example(), example(1, n=300)[0]
    process = GaussianProcess().fit(values, target)
    peer = GaussianProcessRegressor(
        RBF(process.width_), alpha=process.noise_, optimizer=None, normalize_y=True
    )
    peer.fit(z_scores(values, values), target)
    assert_allclose(process.predict(new), peer.predict(z_scores(new, values)))


def test_leave_one_out_matches_refitting():
    values, target = example()
    process, n = GaussianProcess().fit(values, target), len(target)
    similarity = rbf_kernel(z_scores(values, values), gamma=0.5 / process.width_**2)
    typical = (similarity.sum(axis=1) - 1) / (n - 1)
    for left_out in range(n):
        rest = np.arange(n) != left_out
        covariance = similarity[rest][:, rest] + process.noise_ * np.eye(n - 1)
        weights = np.linalg.solve(covariance, target[rest] - target.mean())
        shift = typical @ process.weights_ - typical[rest] @ weights
        expected = target.mean() + similarity[left_out, rest] @ weights + shift
        assert process.leave_one_out_[left_out] == pytest.approx(expected)


@pytest.mark.parametrize("kernel", KERNELS)
def test_without_signal_leave_one_out_scores_look_like_new_ones(kernel):
    rng, correlations, spreads, offsets = np.random.default_rng(0), [], [], []
    for _ in range(30):
        target = rng.random(60)
        process = GaussianProcess(kernel).fit(rng.normal(size=(60, 1000)), target)
        own, new = process.leave_one_out_, process.predict(rng.normal(size=(60, 1000)))
        correlations.append(np.corrcoef(own, target)[0, 1])
        spreads.append(own.std() / new.std())
        offsets.append((own.mean() - new.mean()) / new.std())
    assert_allclose(np.mean([correlations, spreads, offsets], axis=1), [0, 1, 0], atol=0.12)


@pytest.mark.parametrize("kernel", KERNELS)
def test_slopes_are_the_mean_derivatives(kernel):
    values, target = example()
    process = GaussianProcess(kernel).fit(values, target)
    steps = np.diag(values.std(axis=0)) * 1e-4
    rises = [(process.predict(values + step) - process.predict(values - step)).mean() for step in steps]
    assert_allclose(process.slopes_, np.divide(rises, 2e-4), atol=1e-7)


def test_constant_features_change_nothing():
    values, target = example()
    plain = GaussianProcess().fit(values, target).predict(values)
    padded = GaussianProcess().fit(np.c_[values, np.full(40, 7.3)], target)
    assert_allclose(padded.predict(np.c_[values, np.arange(40)]), plain)


def test_an_unknown_kernel_is_refused():
    with pytest.raises(InputError, match="Did you mean 'rbf'"):
        GaussianProcess("RBF").fit(*example())


@pytest.mark.parametrize("n", [100, 128, 129, 300, 384])
def test_the_banded_evidence_follows_its_definition(monkeypatch, n):
    monkeypatch.setattr("sigproof.models.gaussian_process.solver._BANDED_FROM", 0)
    values, residual = example(n=n)
    similarity, noises = rbf_kernel(values.round()), NOISES[::10]
    given, expected = similarity.copy(), []
    for noise in noises:
        covariance = similarity + noise * np.eye(n)
        misfit = residual @ np.linalg.solve(covariance, residual) / (residual @ residual)
        expected.append(n * np.log(misfit) + np.linalg.slogdet(covariance)[1])
    assert_allclose(evidence_costs(given, residual, noises), expected, atol=1e-7)
    assert (given == similarity).all()
