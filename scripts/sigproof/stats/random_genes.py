"""Drawing genes at random that are expressed like those of a signature."""

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Floats, Integers

DRAWS = 1_000
_FEWEST_GENES, _GENES_PER_CHOICE = 100, 4
_GENES_PER_CLASS, _MOST_STEPS = 50, 10


def are_enough(pool: int, size: int) -> bool:
    """Among few genes, random signatures would mostly be the signature itself."""
    return pool >= max(_FEWEST_GENES, _GENES_PER_CHOICE * size)


def _steps(values: Floats, reference: Floats, count: int) -> Integers:
    edges = np.quantile(reference, np.arange(1, count) / count) if len(reference) else reference
    return edges.searchsorted(values)


def expression_classes(mean: Floats, sd: Floats, pool: NDArray[np.bool_]) -> Integers:
    """Numbers all genes by their level and then by their spread, so that the classes share the `pool` equally."""
    count = int(np.clip(np.sqrt(pool.sum() / _GENES_PER_CLASS), 1, _MOST_STEPS))
    levels = _steps(mean, mean[pool], count)
    classes = levels * count
    for level in np.unique(levels):
        classes[levels == level] += _steps(sd[levels == level], sd[pool & (levels == level)], count)
    return classes


class StandIns:
    """`classes` has one for each gene, or -1 for a gene that is never drawn.

    A seed puts the genes in the same `DRAWS` orders whatever their classes, so a draw stays much the same from fold
    to fold, as a chosen panel does.
    """

    def __init__(self, classes: Integers, seed: int) -> None:
        rng, small = np.random.default_rng([seed, 3]), classes.astype(np.int8)
        self._classes, self._orders = np.sort(classes), np.empty((DRAWS, len(classes)), np.int32)
        for row in self._orders:
            order = rng.permutation(len(classes))
            row[:] = order[small[order].argsort(kind="stable")]

    def of(self, classes: Integers, rng: np.random.Generator | None = None) -> Integers:
        """Draws × one gene for each of these classes, all different. With `rng`, other genes at each call."""
        places, drawn = np.empty(len(classes), np.intp), np.unique(self._classes[self._classes >= 0])
        classes = drawn[np.abs(classes[:, None] - drawn).argmin(axis=1)]
        for each in np.unique(classes):
            start, stop = self._classes.searchsorted([each, each + 1])
            slots = np.arange(start, stop) if rng is None else start + rng.permutation(stop - start)
            places[classes == each] = np.resize(slots, np.count_nonzero(classes == each))
        return self._orders[:, places].astype(np.intp)
