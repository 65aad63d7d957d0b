"""pydeseq2's fits for all genes at once. Its own loop takes a minute for 20,000 genes, nearly all of it overhead.

A gene whose result would depend on the path of pydeseq2's optimiser is left to that optimiser.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydeseq2.default_inference import DefaultInference
from pydeseq2.utils import nb_nll
from scipy.optimize.elementwise import bracket_minimum, find_minimum
from scipy.stats import norm

_FLAT_BELOW = 1e-4  # the likelihood hardly tells smaller dispersions apart
_RIDGE, _MOST_STEPS, _LARGEST_COEFFICIENT = 1e-6, 250, 30  # as in pydeseq2


def _weights(mu: NDArray, dispersions: NDArray) -> NDArray:
    return mu / (1 + mu * dispersions)


def _information(design: NDArray, weights: NDArray) -> NDArray:
    """genes × terms × terms, from samples × genes weights."""
    return np.tensordot(weights, design[:, :, None] * design[:, None], (0, 0))


class AllGenes(DefaultInference):
    """Counts and means are samples × genes. The arguments have pydeseq2's names, as it passes them by name."""

    def lin_reg_mu(
        self, counts: NDArray, size_factors: NDArray, design_matrix: NDArray, min_mu: float
    ) -> NDArray:
        depths = size_factors[:, None]
        return np.maximum(
            depths * (design_matrix @ np.linalg.lstsq(design_matrix, counts / depths)[0]), min_mu
        )

    def alpha_mle(
        self,
        counts: NDArray,
        design_matrix: NDArray,
        mu: NDArray,
        alpha_hat: NDArray,
        min_disp: float,
        max_disp: float,
        prior_disp_var: float | None = None,
        **options: Any,
    ) -> tuple[NDArray, NDArray]:
        """The dispersions with the highest Cox-Reid likelihood, times a log-normal prior if there is one."""
        start, genes = np.log(alpha_hat), np.arange(len(alpha_hat))

        def loss(logs: NDArray, genes: NDArray) -> NDArray:
            alpha, means = np.exp(logs), mu[:, genes]
            adjustment = np.linalg.slogdet(_information(design_matrix, _weights(means, alpha)))[1] / 2
            prior = (logs - start[genes]) ** 2 / (2 * prior_disp_var) if prior_disp_var else 0
            return nb_nll(counts[:, genes], means, alpha) + adjustment + prior

        # From a start that is worse than no dispersion at all, pydeseq2 may leap there and stay.
        genes = genes[loss(start, genes) < loss(np.full_like(start, np.log(min_disp)), genes)]
        low, high, middle = np.log(_FLAT_BELOW), np.log(max_disp), start[genes]
        around = bracket_minimum(loss, middle, xl0=middle - 0.3, xr0=middle + 0.3, args=(genes,), maxiter=4)
        found = find_minimum(loss, around.bracket, args=(genes,), tolerances={"xatol": 1e-5})
        dispersions, converged = np.empty_like(start), np.zeros(len(start), bool)
        dispersions[genes] = np.exp(found.x)
        converged[genes] = around.success & found.success & (low < found.x) & (found.x < high)
        if (left := ~converged).any():
            dispersions[left], converged[left] = super().alpha_mle(
                counts[:, left],
                design_matrix,
                mu[:, left],
                alpha_hat[left],
                min_disp,
                max_disp,
                prior_disp_var,
                **options,
            )
        return dispersions, converged

    def irls(
        self,
        counts: NDArray,
        size_factors: NDArray,
        design_matrix: NDArray,
        disp: NDArray,
        min_mu: float,
        beta_tol: float,
    ) -> tuple[NDArray, NDArray, NDArray, NDArray]:
        """The coefficients, means, leverages and convergence, by reweighted least squares."""
        design, depths, ridge = design_matrix, size_factors[:, None], _RIDGE * np.eye(design_matrix.shape[1])
        beta = np.linalg.lstsq(design, np.log(counts / depths + 0.1))[0].T

        def means(genes: NDArray | slice) -> NDArray:
            return depths * np.exp(design @ beta[genes].T)

        genes, deviance, converged = (
            np.arange(len(disp)),
            np.full(len(disp), 1000.0),
            np.zeros(len(disp), bool),
        )
        for _ in range(_MOST_STEPS - 1):
            mu = np.maximum(means(genes), min_mu)
            weights, working = _weights(mu, disp[genes]), np.log(mu / depths) + (counts[:, genes] - mu) / mu
            sums = (weights * working).T @ design
            step = np.linalg.solve(_information(design, weights) + ridge, sums[..., None])[..., 0]
            bounded = (np.abs(step) <= _LARGEST_COEFFICIENT).all(axis=1)
            if not len(genes := genes[bounded]):
                break
            beta[genes], before = step[bounded], deviance[genes]
            deviance[genes] = -2 * nb_nll(counts[:, genes], np.maximum(means(genes), min_mu), disp[genes])
            converged[genes] = np.abs(deviance[genes] - before) / (np.abs(deviance[genes]) + 0.1) <= beta_tol
            genes = genes[~converged[genes]]
        mu = means(slice(None))
        weights = _weights(np.maximum(mu, min_mu), disp)
        inverse = np.linalg.inv(_information(design, weights) + ridge)
        leverages = weights * np.einsum("si,gij,sj->sg", design, inverse, design, optimize=True)
        if (left := ~converged).any():
            beta[left], mu[:, left], leverages[:, left], converged[left] = super().irls(
                counts[:, left], size_factors, design, disp[left], min_mu, beta_tol
            )
        return beta, mu, leverages, converged

    def wald_test(
        self,
        design_matrix: NDArray,
        disp: NDArray,
        lfc: NDArray,
        mu: NDArray,
        ridge_factor: NDArray,
        contrast: NDArray,
        lfc_null: float,
        alt_hypothesis: None = None,
    ) -> tuple[NDArray, NDArray, NDArray]:
        """Two-sided p-values, statistics and standard errors."""
        information, contrast = _information(design_matrix, _weights(mu, disp)), np.asarray(contrast)
        direction = np.linalg.inv(information + ridge_factor) @ contrast
        errors = np.sqrt(np.einsum("gi,gij,gj->g", direction, information, direction))
        statistics = (lfc - lfc_null) @ contrast / errors
        return 2 * norm.sf(np.abs(statistics)), statistics, errors
