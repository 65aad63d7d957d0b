"""The training genes in the forms that `Profile` and `Panel` use. Nothing here reads an outcome."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats, Integers, Singles
from sigproof.kernels.parallel import blocks
from sigproof.models.base import finite_matrix
from sigproof.stats.scaling import standardized

OUTLIER = 3.0  # z-scores are cut here wherever one gene counts by itself
FLAT = 1.0  # and here in the dense part, where it is mostly high or low that counts
EXACT_UP_TO = 2000  # patients or genes, whichever are fewer
LOW_RANK = 300
_SPREAD_RANGE = (
    4.0  # a gene's prior variance follows its standard deviation, within this factor of the median
)
_GENES_PER_BLOCK, _GENES_IN_CACHE = 1024, 256


def _round(rows: NDArray[Any], longest: Any) -> None:
    """To whole multiples of a power of 2, of which the `longest` row's length is at most 4,000."""
    unit = np.ldexp(np.float32(1), np.frexp(longest / 4000)[1])
    rows /= unit
    rows.round(out=rows)
    rows *= unit


def exact_products(rows: NDArray[Any], scores: Singles) -> Singles:
    """`rows @ scores.T` for genes of `TrainingGenes.scores`, with the rows rounded as those are.

    Every partial sum is then a whole number of units below 2**24, which single precision holds exactly. So a run's
    choice of genes cannot depend on the order in which BLAS adds, which changes with the number of runs.
    """
    coarse = rows.reshape(-1, rows.shape[-1]).astype(np.float32)
    _round(coarse, np.sqrt((coarse * coarse).sum(axis=1, keepdims=True)))
    return (coarse @ scores.T).reshape(*rows.shape[:-1], len(scores))


def finite_blocks(table: pd.DataFrame) -> Iterator[tuple[slice, Floats]]:
    """The columns a block at a time, since a large table has no room for a copy."""
    for block in blocks(table.shape[1], _GENES_PER_BLOCK):
        yield block, finite_matrix(table.iloc[:, block])


def _leading(gram: NDArray[Any]) -> tuple[Floats, Floats]:
    """Eigenvalues and vectors, largest first, without those that are rounding errors."""
    values, vectors = np.linalg.eigh(gram.astype(np.float64))
    kept = np.flatnonzero(values > max(1e-5 * values[-1], 1e-6))[::-1]
    return values[kept], vectors[:, kept]


class TrainingGenes:
    """`scores` is genes × patients: z-scores, cut at `OUTLIER`, centred within each stratum and rounded.

    The dense part reads each gene cut at `FLAT` and multiplied by `flat_scale`. The singular value decomposition
    of those values is `patient_axes`, the roots of `variances`, and `gene_axes`.
    """

    def __init__(self, table: pd.DataFrame, strata: Integers) -> None:
        n, p = table.shape
        self.strata, self.stratum_sizes = strata, np.bincount(strata)
        self._members = (strata == np.arange(len(self.stratum_sizes))[:, None]).astype(np.float32)
        self._shares = (self._members / self.stratum_sizes[:, None]).astype(np.float32)
        self.scores = flat = np.empty((p, n), np.float32)  # a large table has room for only one at a time
        self.mean, self.scale = np.empty(p), np.empty(p)
        for block, values in finite_blocks(table):
            flat[block], self.mean[block], self.scale[block] = standardized(values, np.float32)
        self.varies = self.scale > 0
        self.sd = np.divide(1, self.scale, out=np.zeros(p), where=self.varies)
        self.typical_sd = float(np.median(self.sd[self.varies])) if self.varies.any() else 1.0

        self.flat_scale, self.flat_means = np.empty(p), np.empty((p, len(self.stratum_sizes)))
        self.score_means = np.empty_like(self.flat_means)
        prior = np.sqrt((self.sd / self.typical_sd).clip(1 / _SPREAD_RANGE, _SPREAD_RANGE)) * self.varies
        for block in blocks(p, _GENES_IN_CACHE):
            self.flat_means[block] = self._centre(flat[block].clip(-FLAT, FLAT, out=flat[block]))
            sd = np.sqrt(np.vecdot(flat[block], flat[block]) / n)
            self.flat_scale[block] = np.divide(prior[block], sd, out=np.zeros(len(sd)), where=sd > 1e-3)
            flat[block] *= self.flat_scale[block, None].astype(np.float32)
        self.total_variance = n * float(np.sum(prior[self.flat_scale > 0] ** 2))
        self._decompose(flat)

        for block in blocks(p, _GENES_IN_CACHE):
            scores, values = self.scores[block], table.iloc[:, block].to_numpy(np.float64)
            scores[:] = ((values - self.mean[block]) * self.scale[block]).T
            self.score_means[block] = self._centre(scores.clip(-OUTLIER, OUTLIER, out=scores))
            _round(scores, np.sqrt(n))

    def _centre(self, rows: Singles) -> Singles:
        means = rows @ self._shares.T
        rows -= means if len(self._members) == 1 else means @ self._members
        return means

    def _decompose(self, flat: Singles) -> None:
        p, n = flat.shape
        if n <= min(p, EXACT_UP_TO):
            self.variances, axes = _leading(flat.T @ flat)
            self.gene_axes = flat @ (axes / np.sqrt(self.variances)).astype(np.float32)
        else:
            basis, reduced = None, flat
            if p > EXACT_UP_TO:
                basis = self._main_directions(flat)
                reduced = basis.T @ flat
            self.variances, vectors = _leading(reduced @ reduced.T)
            rotation = vectors.astype(np.float32)
            axes = reduced.T @ rotation / np.sqrt(self.variances)
            self.gene_axes = rotation if basis is None else basis @ rotation
        self.patient_axes = np.ascontiguousarray(axes, np.float32)

    def _main_directions(self, flat: Singles) -> Singles:
        """Genes × `LOW_RANK`, orthonormal: every gene's loadings on the components of a sample of the genes."""
        usable = np.flatnonzero(self.flat_scale)
        sample = flat[usable[:: len(usable) // EXACT_UP_TO + 1]] if len(usable) else flat[:1]
        variances, rotation = (part[..., :LOW_RANK] for part in _leading(sample @ sample.T))
        loadings = flat @ (sample.T @ (rotation / np.sqrt(variances)).astype(np.float32))
        return np.linalg.qr(loadings)[0]

    def centre_of(self, means: Floats) -> Floats:
        """The mean over all patients, from `flat_means` or `score_means`."""
        return means @ (self.stratum_sizes / len(self.strata))
