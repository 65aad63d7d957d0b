"""The scores that could carry an effect. Each is a weighted sum of a few genes' z-scores."""

from collections.abc import Mapping, Sequence
from itertools import chain, repeat

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from sigproof.arrays import Floats, Singles
from sigproof.data.gene_sets import FEWEST_FEATURES
from sigproof.kernels.parallel import blocks, thread_map
from sigproof.models.gene_sets import no_usable_set

KIND_PRIOR = (0.25, 0.3, 0.45)  # a gene, a gene set, a co-expression module
FACTORS, MODULES = 30, 300
MODULE_GENES, SHARPNESS = 50, 3

_SCORES_PER_BLOCK = 128


def set_members(sets: Mapping[str, Sequence], features: pd.Index) -> tuple[NDArray, sparse.csr_array]:
    """The usable sets' names, and their members as a sets × features matrix of ones."""
    column, absent = {feature: number for number, feature in enumerate(features.tolist())}, len(features)
    columns = np.fromiter(map(column.get, chain.from_iterable(sets.values()), repeat(absent)), np.int32)
    starts = np.cumsum([0, *map(len, sets.values())], dtype=np.int32)
    listed = sparse.csr_array((np.ones(len(columns), bool), columns, starts), (len(sets), absent + 1))
    by_feature = listed.tocsc()[:, :absent]  # sorts in linear time, so that repeats lie side by side
    by_feature.sum_duplicates()
    members = by_feature.tocsr().astype(np.float32)
    usable = np.flatnonzero(np.diff(members.indptr) >= FEWEST_FEATURES)
    if sets and not len(usable):
        raise no_usable_set()
    return np.fromiter(sets, object)[usable], members[usable]


def factor_loadings(genes: Singles, rng: np.random.Generator) -> Singles:
    """Genes × factors correlations with the leading principal components, up to a rotation.

    Subspace iteration on the patients' side (Halko et al. 2011), which never factorises a matrix of all genes.
    """
    basis = rng.standard_normal((genes.shape[1], min(FACTORS, *genes.shape)), np.float32)
    for _ in range(3):
        basis = np.linalg.qr(genes.T @ (genes @ basis))[0]
    return genes @ basis / np.float32(np.sqrt(genes.shape[1]))


def modules(loadings: Singles, rng: np.random.Generator) -> sparse.csr_array:
    """Modules × genes weights: the genes that the factors tie most closely to each of some random hub genes."""
    shared = np.vecdot(loadings, loadings)
    count, size = min(MODULES, int(np.count_nonzero(shared))), min(MODULE_GENES, len(shared))
    hubs = np.argsort(-shared / rng.exponential(size=len(shared)))[:count]  # drawn in proportion to `shared`
    correlations = loadings[hubs] @ loadings.T
    members = np.argpartition(np.abs(correlations), -size, axis=1)[:, -size:]
    ties = np.take_along_axis(correlations, members, axis=1)
    weights = np.sign(ties) * (np.abs(ties) / np.abs(ties).max(axis=1, keepdims=True)) ** SHARPNESS
    return sparse.csr_array(
        (weights.ravel(), members.ravel(), np.arange(count + 1) * size), (count, len(shared))
    )


class Candidates:
    """Every gene, then every set's mean, then the modules. `genes` is genes × patients, standardised."""

    def __init__(self, genes: Singles, members: sparse.csr_array, seed: int, n_jobs: int | None) -> None:
        rng = np.random.default_rng(seed)
        loadings = factor_loadings(genes, rng)
        kinds = [
            sparse.eye_array(len(genes), dtype=np.float32, format="csr"),
            members,
            modules(loadings, rng),
        ]
        counts = [kind.shape[0] for kind in kinds]
        self.genes, self.n_jobs, self.weights = genes, n_jobs, sparse.vstack(kinds, "csr")
        self.log_prior = np.log(np.repeat(KIND_PRIOR, counts) / np.repeat(counts, counts))
        self.log_prior -= np.log(np.exp(self.log_prior).sum())
        _, self.sets, self.modules = np.split(np.arange(sum(counts)), np.cumsum(counts[:2]))
        # Most sets are never scored patient by patient: the factors give their spread closely enough to screen.
        common = self.weights @ loadings
        own = self.weights.power(2) @ (1 - np.vecdot(loadings, loadings)).clip(1e-3)
        self._rough_sd = np.sqrt(np.vecdot(common, common) + own)

    def rough_products(self, vectors: Floats) -> Floats:
        """Candidates × vectors inner products with the nearly standardised scores, for vectors × patients."""
        return self.weights @ (self.genes @ vectors.T.astype(np.float32)) / self._rough_sd[:, None]

    def scores(self, chosen: NDArray[np.intp]) -> tuple[Singles, Singles]:
        """The chosen candidates × patients z-scores, and each one's 1/sd (0 where constant)."""
        parts = blocks(len(chosen), _SCORES_PER_BLOCK)
        values = np.vstack(
            thread_map(lambda part: self.weights[chosen[part]] @ self.genes, parts, self.n_jobs)
        )
        sd = np.sqrt(np.vecdot(values, values) / values.shape[1])
        scales = np.divide(1, sd, out=np.zeros_like(sd), where=sd > 1e-3)
        return values * scales[:, None], scales
