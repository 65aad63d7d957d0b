"""Gaussian process regression of a real-valued target on many features (Rasmussen and Williams 2006)."""

from typing import Self

import numpy as np
from scipy.linalg import blas, cho_solve_banded, cholesky_banded, lapack

from sigproof.arrays import Floats
from sigproof.errors import check_choice
from sigproof.kernels.compiled import kernel
from sigproof.kernels.parallel import blocks
from sigproof.stats.scaling import standardized

KERNELS = ("rbf", "linear")
WIDTHS = (0.5, 1.0, 2.0, 4.0)  # times the median distance between training samples
NOISES = np.logspace(-3, 2, 21)

_SAMPLES_PER_BLOCK = 256
_BANDED_FROM, _BAND = 2000, 128


@kernel
def _tridiagonal_costs(diagonal: Floats, beside: Floats, noises: Floats) -> Floats:
    costs = np.empty(len(noises))
    for index, noise in enumerate(noises):
        pivot = diagonal[-1] + noise
        log_determinant = np.log(pivot)
        for row in range(len(beside) - 1, -1, -1):
            pivot = diagonal[row] + noise - beside[row] ** 2 / pivot
            log_determinant += np.log(pivot)
        costs[index] = log_determinant - len(diagonal) * np.log(pivot)
    return costs


def _banded(similarity: Floats, residual: Floats) -> tuple[Floats, Floats]:
    """QᵀKQ as its lower diagonals, and Qᵀr, by blocks of Householder reflections (Bischof et al. 2000)."""
    diagonals, residual = np.zeros((_BAND + 1, len(residual))), residual.copy()
    rest = similarity.T  # only its lower triangle counts
    for start in range(0, len(residual), _BAND):
        panel, rest = np.array(rest[:, :_BAND], order="F"), np.array(rest[_BAND:, _BAND:], order="F")
        if count := min(_BAND, len(rest)):
            panel[_BAND:], mixing, _ = lapack.dgeqrt(count, panel[_BAND:])
            mirrors = np.tril(panel[_BAND:, :count], -1) + np.eye(len(rest), count)
            mixed = mirrors @ np.triu(mixing)  # Q = I − mixed · mirrorsᵀ
            residual[start + _BAND :] -= mirrors @ (residual[start + _BAND :] @ mixed)
            pulled = blas.dsymm(1.0, rest, mixed, lower=True)
            pulled -= mirrors @ (mixed.T @ pulled) / 2
            rest = blas.dsyr2k(-1.0, mirrors, pulled, 1.0, rest, lower=True, overwrite_c=True)
        for offset in range(_BAND + 1):
            diagonal = panel.diagonal(-offset)
            diagonals[offset, start : start + len(diagonal)] = diagonal
    return diagonals, residual


def _banded_costs(similarity: Floats, residual: Floats, noises: Floats) -> Floats:
    diagonals, rotated = _banded(similarity, residual / np.linalg.norm(residual))
    costs, main = np.empty(len(noises)), diagonals[0].copy()
    for index, noise in enumerate(noises):
        diagonals[0] = main + noise
        root = cholesky_banded(diagonals, lower=True)
        misfit = rotated @ cho_solve_banded((root, True), rotated)
        costs[index] = len(main) * np.log(misfit) + 2 * np.log(root[0]).sum()
    return costs


def evidence_costs(similarity: Floats, residual: Floats, noises: Floats) -> Floats:
    """Per noise λ, n · log(rᵀ(K + λI)⁻¹r / rᵀr) + log det(K + λI). The best marginal likelihood is lowest.

    Making K tridiagonal, with r along the first axis, serves every λ at a fraction of the cost of its
    eigenvectors. LAPACK does that if r borders K. Once K outgrows the processor's cache, it is quicker to
    stop at a band, which takes matrix products alone.
    """
    n = len(residual)
    if n >= _BANDED_FROM:
        return _banded_costs(similarity, residual, noises)
    bordered = np.zeros((n + 1, n + 1), order="F")
    bordered[1:, 0], bordered[1:, 1:] = residual, similarity.T
    _, diagonal, beside, _, _ = lapack.dsytrd(bordered, lower=True, lwork=32 * (n + 1), overwrite_a=True)
    return _tridiagonal_costs(diagonal[1:], beside[1:], noises)


class GaussianProcess:
    """ȳ + k(x)ᵀ(K + λI)⁻¹(y − ȳ) on standardised features, with the width and λ of the best evidence.

    After `fit`, `leave_one_out_` holds each training sample's prediction from the others' targets, and
    `slopes_` the mean change in prediction per standard deviation of each feature. With a constant target
    or no feature that varies, `constant_` is true and every prediction is ȳ.
    """

    def __init__(self, kernel: str = "rbf") -> None:
        self.kernel = kernel

    def fit(self, values: Floats, target: Floats) -> Self:
        """`values` is samples × features, all finite."""
        check_choice("kernel", self.kernel, KERNELS)
        n = len(target)
        self.basis_, self.means_, self.scales_ = standardized(values)
        self.level_ = float(target.mean())
        self.constant_ = not (np.ptp(target) and self.scales_.any())
        self.width_ = self.noise_ = np.nan
        self.leave_one_out_, self.slopes_ = np.full(n, self.level_), np.zeros(values.shape[1])
        if self.constant_:
            self.basis_ = np.empty((0, n))
            return self

        products, residual = self.basis_.T @ self.basis_, target - self.level_
        self.norms_ = products.diagonal().copy()
        widths = self._widths(products)
        costs = [evidence_costs(self._similarity(products, self.norms_, w), residual, NOISES) for w in widths]
        width, noise = divmod(int(np.argmin(costs)), len(NOISES))
        self.width_, self.noise_ = widths[width], float(NOISES[noise])

        similarity = self._similarity(products, self.norms_, self.width_)
        noisy = similarity.copy().T  # in LAPACK's layout
        noisy[np.diag_indices(n)] += self.noise_
        factor = lapack.dpotrf(noisy, lower=True, overwrite_a=True)[0]
        root = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]  # (K + λI)⁻¹ = rootᵀ root
        self.weights_ = root.T @ (root @ residual)
        # Leaving out a high target lowers that fit's predictions for everyone. Without signal this alone
        # would rank the samples backwards, so each fit is shifted back to the full fit's mean prediction.
        typical = (similarity.sum(axis=1) - similarity.diagonal()) / (n - 1)
        errors = self.weights_ / np.vecdot(root.T, root.T)
        self.leave_one_out_ = target - errors * (1 - root.T @ (root @ typical))

        if self.kernel == "linear":
            self.slopes_ = self.basis_ @ self.weights_ / self.width_**2
            self.basis_ = np.empty((0, n))  # the slopes are the whole model
            self.level_ += float(self.weights_.sum())
            self.weights_, self.norms_ = np.empty((2, 0))
        else:
            pulls = self.weights_ * similarity.sum(axis=1) - similarity @ self.weights_
            self.slopes_ = self.basis_ @ pulls / (n * self.width_**2)
        return self

    def _widths(self, products: Floats) -> list[float]:
        if self.kernel == "linear":
            return [float(np.sqrt(self.norms_.mean()))]
        squares = (self.norms_[:, None] + self.norms_ - 2 * products)[np.tri(len(products), k=-1, dtype=bool)]
        distances = np.sqrt(squares[squares > 1e-9 * self.norms_.mean()])  # duplicates aside
        median = np.median(distances, overwrite_input=True)
        return [float(width * median) for width in WIDTHS]

    def _similarity(self, products: Floats, norms: Floats, width: float) -> Floats:
        if self.kernel == "linear":
            return 1 + products / width**2  # the constant keeps centring from passing for a perfect fit
        exponents = products - norms[:, None] / 2
        exponents -= self.norms_ / 2
        exponents /= width**2
        return np.exp(exponents, out=exponents)

    def predict(self, values: Floats) -> Floats:
        predictions = np.full(len(values), self.level_)
        for block in blocks(len(values), _SAMPLES_PER_BLOCK):
            scores = values[block] - self.means_
            scores *= self.scales_
            if len(self.basis_):
                norms = np.einsum("ij,ij->i", scores, scores)
                predictions[block] += (
                    self._similarity(scores @ self.basis_, norms, self.width_) @ self.weights_
                )
            else:
                predictions[block] += scores @ self.slopes_
        return predictions
