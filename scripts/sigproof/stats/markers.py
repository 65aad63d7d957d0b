"""Core marker genes (Borisov 2021): those among the best by AUC whichever patient is left out.

AUCs are compared as margins, which are whole numbers: the responder/non-responder pairs in which the
responder is higher, less those in which it is lower. AUC = (1 + margin / pairs) / 2.
"""

import numpy as np
from numpy.typing import NDArray

from sigproof.kernels.compiled import kernel
from sigproof.kernels.parallel import blocks

GENES_PER_BLOCK = 256  # stays in the processor's cache
_GENES_AT_ONCE = 16


@kernel(inline="always")
def _at(rows: NDArray, row: int, place: int) -> float:
    """A place beyond either end reads the last value."""
    return rows[row, min(np.uint64(place), np.uint64(rows.shape[1] - 1))]


@kernel
def _sorted_margins(responders: NDArray, others: NDArray) -> NDArray:
    """Merge each gene's two sorted rows, once from each end, so that tied pairs count for neither side."""
    n_responders, n_others = responders.shape[1], others.shape[1]
    wins = np.zeros(len(responders), np.int64)
    losses = np.zeros(len(responders), np.int64)
    low, high = np.zeros_like(wins), np.zeros_like(wins)  # responders passed from each end
    # A few genes are the inner loop: their merges are independent, so the processor overlaps them.
    for first in range(0, len(responders), _GENES_AT_ONCE):
        for step in range(n_responders + n_others):
            for gene in range(np.uint64(first), np.uint64(min(first + _GENES_AT_ONCE, len(responders)))):
                passed, beaten = low[gene], step - low[gene]
                below = _at(responders, gene, passed) <= _at(others, gene, beaten)
                take = (passed < n_responders) & (below | (beaten == n_others))
                wins[gene] += take * beaten
                low[gene] += take
                passed, ahead = high[gene], step - high[gene]
                above = _at(responders, gene, n_responders - 1 - passed) >= _at(
                    others, gene, n_others - 1 - ahead
                )
                take = (passed < n_responders) & (above | (ahead == n_others))
                losses[gene] += take * ahead
                high[gene] += take
    return wins - losses


def margins(values: NDArray, labels: NDArray) -> NDArray[np.int64]:
    """The margin of each column of a samples × columns array. `labels` is boolean, with both classes."""

    def sorted_rows(block: slice, members: NDArray) -> NDArray:
        rows = np.ascontiguousarray(values[members, block].T, dtype=np.float64)
        rows.sort(axis=1)
        return rows

    responders, others = np.flatnonzero(labels), np.flatnonzero(~labels)
    return np.concatenate(
        [
            _sorted_margins(sorted_rows(block, responders), sorted_rows(block, others))
            for block in blocks(values.shape[1], GENES_PER_BLOCK)
        ]
    )


def column_aucs(values: NDArray, labels: NDArray) -> NDArray[np.float64]:
    return (1 + margins(values, labels) / (labels.sum() * (~labels).sum())) / 2


def leave_one_out_margins(values: NDArray, labels: NDArray) -> NDArray[np.int64]:
    """Samples × columns: each column's margin without that sample."""
    from scipy.stats import rankdata

    own = 2 * rankdata(values, axis=0)
    for members, sign in ((labels, 1), (~labels, -1)):
        # A sample's rank among all, less its rank in its class, counts the other class below it.
        own[members] = sign * (own[members] - 2 * rankdata(values[members], axis=0) - (~members).sum())
    return (own[labels].sum(axis=0) - own).astype(np.int64)


def core_markers(
    values: NDArray, labels: NDArray, top: int = 30, names: NDArray | None = None, at_least: int = 0
) -> NDArray[np.intp]:
    """Columns of a samples × genes array that are in the `top` by max(AUC, 1 − AUC) in every leave-one-out.

    The strongest comes first. Ties go to the first of `names` in text order, or without names to the first
    column. `at_least` goes beyond the paper: it fills a short core with the genes found in the most lists.
    """
    strength = np.abs(margins(values, labels))
    top = min(top, len(strength))
    # One sample moves a margin by no more than the size of the other class, so weaker genes are in no list.
    reach = 2 * max(labels.sum(), (~labels).sum())
    genes = np.flatnonzero(strength >= np.partition(strength, -top)[-top] - reach)
    if names is not None:
        genes = genes[np.argsort(names[genes].astype(str), kind="stable")]
    merit = np.abs(leave_one_out_margins(values[:, genes], labels)) * len(genes) - np.arange(len(genes))
    lists = np.bincount(np.argpartition(merit, -top, axis=1)[:, -top:].ravel(), minlength=len(genes))
    count = max((lists == len(labels)).sum(), min(at_least, top))
    return genes[np.lexsort((-strength[genes], -lists))[:count]]
