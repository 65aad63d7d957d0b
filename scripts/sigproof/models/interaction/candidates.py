"""The scores that could carry an effect. Each is a weighted sum of a few genes' z-scores."""

from collections.abc import Mapping, Sequence
from itertools import chain, repeat

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from sigproof.arrays import Singles
from sigproof.data.gene_sets import FEWEST_FEATURES
from sigproof.kernels.parallel import blocks, thread_map
from sigproof.models.base import finite_matrix
from sigproof.models.gene_sets import no_usable_set
from sigproof.models.interaction.sweeps import whole_lanes
from sigproof.stats.scaling import standardized

KIND_PRIOR = (0.25, 0.3, 0.45)  # a gene, a gene set, a co-expression module
KIND_SIZE = (1.15, 0.85, 0.6)  # of an effect. Modules overlap, so that several can share one.
FACTORS, MODULES = 30, 300
MODULE_GENES, SHARPNESS = 50, 3

_FEATURES_PER_BLOCK, _SUMS_PER_BLOCK = 1024, 256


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


def principal_factors(genes: Singles, rng: np.random.Generator) -> tuple[Singles, Singles]:
    """The leading principal components, up to a rotation: the genes' correlations with them, and the patients' scores.

    Subspace iteration on the patients' side (Halko et al. 2011), which never factorises a matrix of all genes.
    """
    basis = rng.standard_normal((genes.shape[1], min(FACTORS, *genes.shape)), np.float32)
    for _ in range(3):
        basis = np.linalg.qr(genes.T @ (genes @ basis))[0]
    loadings = genes @ basis / np.float32(np.sqrt(genes.shape[1]))
    spread = np.sqrt(genes.shape[1] / max(np.count_nonzero(loadings.any(axis=1)), 1))
    return loadings, basis @ np.linalg.qr(loadings).R.T * spread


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
    """Every gene, then every set's mean, then the modules, as z-scores. No outcome plays a part.

    `scores` is candidates × training patients, padded to whole lanes.
    """

    def __init__(self, table: pd.DataFrame, members: sparse.csr_array, seed: int, n_jobs: int | None) -> None:
        self.patients, features = table.shape
        self.n_jobs, self.means, self.gene_scales = n_jobs, np.empty(features), np.empty(features)
        scores = np.zeros((features + members.shape[0] + MODULES, whole_lanes(self.patients)), np.float32)
        for block in blocks(features, _FEATURES_PER_BLOCK):
            scores[block, : self.patients], self.means[block], self.gene_scales[block] = standardized(
                finite_matrix(table.iloc[:, block]), np.float32
            )
        rng = np.random.default_rng(seed)
        loadings, self.factors = principal_factors(scores[:features, : self.patients], rng)
        found = modules(loadings, rng)
        self.weights = sparse.vstack([sparse.eye_array(features, dtype=np.float32), members, found], "csr")
        counts = [features, members.shape[0], found.shape[0]]
        self.genes, self.sets, self.modules = np.split(np.arange(sum(counts)), np.cumsum(counts[:2]))
        self.sizes = np.repeat(KIND_SIZE, counts)
        self.log_prior = np.log(np.repeat(KIND_PRIOR, counts) / np.repeat(counts, counts))
        self.log_prior -= np.log(np.exp(self.log_prior).sum())

        self.scores = scores[: sum(counts)]
        self._add_sums(self.scores)
        sd = np.sqrt(np.vecdot(self.scores, self.scores) / self.patients)
        self.scales = np.divide(1, sd, out=np.zeros_like(sd), where=sd > 1e-3)
        self.scores *= self.scales[:, None]

    def _add_sums(self, scores: Singles) -> None:
        """Fill the rows of the sets and modules from those of the genes."""
        genes, sums = np.split(scores, [len(self.genes)])
        weights = self.weights[len(genes) :]

        def add(block: slice) -> None:
            sums[block] = weights[block] @ genes

        thread_map(add, blocks(len(sums), _SUMS_PER_BLOCK), self.n_jobs)

    def scores_of(self, table: pd.DataFrame) -> Singles:
        """Candidates × other patients, who have the same features."""
        scores = np.empty((len(self.scores), len(table)), np.float32)
        for block in blocks(len(self.genes), _FEATURES_PER_BLOCK):
            scores[block] = (
                (finite_matrix(table.iloc[:, block]) - self.means[block]) * self.gene_scales[block]
            ).T
        self._add_sums(scores)
        scores *= self.scales[:, None]
        return scores
