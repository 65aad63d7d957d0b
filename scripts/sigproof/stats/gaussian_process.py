"""Gaussian process regression of a real-valued target on many features (Rasmussen and Williams 2006)."""

from typing import Self

import numpy as np
from scipy.linalg import lapack

from sigproof.compiled import kernel
from sigproof.errors import check_choice
from sigproof.parallel import blocks
from sigproof.stats.curves import Floats
from sigproof.stats.scaling import standardized

KERNELS = ("rbf", "linear")
WIDTHS = (0.5, 1.0, 2.0, 4.0)  # times the median distance between training samples
NOISES = np.logspace(-3, 2, 21)

_SAMPLES_PER_BLOCK = 256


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


def evidence_costs(similarity: Floats, residual: Floats, noises: Floats) -> Floats:
    """Per noise λ, n · log(rᵀ(K + λI)⁻¹r / rᵀr) + log det(K + λI). The best marginal likelihood is lowest.

    Making K tridiagonal, with r along the first axis, serves every λ at a fraction of the cost of its
    eigenvectors. LAPACK does that if r borders K.
    """
    n = len(residual)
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
        factor = lapack.dpotrf(similarity + self.noise_ * np.eye(n), lower=True)[0]
        root = lapack.dtrtri(factor, lower=True)[0]  # (K + λI)⁻¹ = rootᵀ root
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
        else:
            pulls = self.weights_ * similarity.sum(axis=1) - similarity @ self.weights_
            self.slopes_ = self.basis_ @ pulls / (n * self.width_**2)
        return self

    def _widths(self, products: Floats) -> list[float]:
        if self.kernel == "linear":
            return [float(np.sqrt(self.norms_.mean()))]
        squares = (self.norms_[:, None] + self.norms_ - 2 * products)[np.tri(len(products), k=-1, dtype=bool)]
        median = np.median(np.sqrt(squares[squares > 1e-9 * self.norms_.mean()]))  # duplicates aside
        return [float(width * median) for width in WIDTHS]

    def _similarity(self, products: Floats, norms: Floats, width: float) -> Floats:
        if self.kernel == "linear":
            return 1 + products / width**2  # the constant keeps centring from passing for a perfect fit
        return np.exp((products - norms[:, None] / 2 - self.norms_ / 2) / width**2)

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
