"""Panels whose genes are drawn at random, and whose weights are then fitted as the panel's are."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats, Integers, Singles
from sigproof.models.panel.imitation import FACTORS, Imitator, measurable
from sigproof.models.profile.features import TrainingGenes
from sigproof.stats.random_genes import DRAWS, StandIns, are_enough, expression_classes

_POOL = 2_000


class _Genes(TrainingGenes):
    def _decompose(self, flat: Singles) -> None:
        """Only the choice of genes needs their factors."""


class _Weigher(Imitator):
    def _factors(self, rows: NDArray[np.bool_]) -> Singles:
        return np.zeros((len(rows), FACTORS), np.float32)

    def weights(self, lesson: Floats, chosen: Integers) -> Floats:
        """For each row of genes, from all the patients."""
        self.kept, self._shares, self._variances = self.kept[:1], self._shares[:1], self._variances[:1]
        targets = self._targets(lesson[None, None]).repeat(len(chosen), axis=0)
        return self._weigh(targets, chosen[:, None])[:, 0]


def pool_of(features: pd.Index, seed: int) -> pd.Index:
    """A sample serves as well as all the genes, at a fraction of the cost."""
    return features[np.sort(np.random.default_rng([seed, 4]).permutation(len(features))[:_POOL])]


def random_panel_scores(
    X: pd.DataFrame,
    strata: Integers,
    lesson: Floats,
    X_new: pd.DataFrame,
    panel: list,
    pool: pd.Index,
    seed: int,
) -> Floats | None:
    """Draws × new patients, with an SD of about 1; None if the `pool` has too few measurable genes.

    `lesson` is the teacher's score of the patients of `X`, and `panel` has the genes that were chosen.
    """
    names = pool.intersection(X.columns, sort=False).union(pd.Index(panel), sort=False)
    table = X[names]
    genes = _Genes(table, strata)
    usable = measurable(genes) & names.isin(pool)
    if not are_enough(usable.sum(), len(panel)):
        return None
    if not panel:
        return np.zeros((DRAWS, len(X_new)))
    classes = pd.Series(expression_classes(genes.mean, genes.sd, usable), names)
    stand_ins = StandIns(classes[usable].reindex(pool, fill_value=-1).to_numpy(), seed)
    chosen = names.get_indexer(pool)[stand_ins.of(classes[panel].to_numpy())]
    weights = _Weigher(genes, table).weights(lesson, chosen)
    new = np.ascontiguousarray((X_new[names].to_numpy() - genes.mean).T)
    return np.array([own @ new[rows] for rows, own in zip(chosen, weights, strict=True)])
