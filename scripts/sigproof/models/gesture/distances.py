"""Squared distances over a gene set, and the nearest few of them, in vector lanes."""

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Singles
from sigproof.kernels.compiled import kernel
from sigproof.kernels.lanes import WIDTH, fused, get_row, load, padded, set_row, spread, store

_GENES_IN_CACHE = 64


def in_lanes(values: NDArray[np.floating]) -> Singles:
    """Patients × features as features × patients, with room for the kernels to read past the last patient."""
    laid_out = np.zeros((values.shape[1], padded(len(values)) + WIDTH), np.float32)
    laid_out[:, : len(values)] = values.T
    return laid_out


def distance_table(centres: int, patients: int) -> Singles:
    return np.empty((padded(centres), padded(patients)), np.float32)


@kernel(_nrt=False)
def squared_distances(
    centres: Singles, first: int, values: Singles, genes: NDArray[np.int64], out: Singles
) -> None:
    """Fill `out[i, j]` with the distance from column `first + i` of `centres` to column `j` of `values`.

    Each sum runs over the genes in order, so a pair gets the same bits in training and in any later batch.
    """
    width = out.shape[1]
    for start in range(0, len(genes), _GENES_IN_CACHE):
        for row in range(0, len(out), 8):  # eight independent sums hide the latency of each addition
            for column in range(0, width, WIDTH):
                at = row * width + column
                a = b = c = d = e = f = g = h = spread(np.float32(0))
                if start:
                    a, b = load(out, at), load(out, at + width)
                    c, d = load(out, at + 2 * width), load(out, at + 3 * width)
                    e, f = load(out, at + 4 * width), load(out, at + 5 * width)
                    g, h = load(out, at + 6 * width), load(out, at + 7 * width)
                for index in range(start, min(start + _GENES_IN_CACHE, len(genes))):
                    gene = np.uint64(genes[np.uint64(index)])
                    x = load(values[gene], column)
                    centre = centres[gene, np.uint64(first + row) :]
                    a, b = fused(x - centre[0], x - centre[0], a), fused(x - centre[1], x - centre[1], b)
                    c, d = fused(x - centre[2], x - centre[2], c), fused(x - centre[3], x - centre[3], d)
                    e, f = fused(x - centre[4], x - centre[4], e), fused(x - centre[5], x - centre[5], f)
                    g, h = fused(x - centre[6], x - centre[6], g), fused(x - centre[7], x - centre[7], h)
                for offset, total in enumerate((a, b, c, d, e, f, g, h)):
                    store(out, at + offset * width, total)


@kernel(_nrt=False)
def nearest(
    distances: Singles, centres: NDArray[np.uint32], others: NDArray[np.uint32], tile: Singles, top: Singles
) -> None:
    """Up to WIDTH centres, one per lane: `tile` gets their distances to `others`, and `top` the smallest, sorted."""
    for lane in range(len(centres)):
        row = distances[centres[lane]]
        for other in range(len(others)):
            tile[other, lane] = row[others[other]]
    far = spread(np.float32(np.inf))
    for other in range(len(others), len(others) + 3):
        set_row(tile, other, far)
    for rank in range(len(top)):
        set_row(top, rank, far)
    for other in range(0, len(others), 4):  # a branch-free insertion sort, four values per pass
        a, b = get_row(tile, other), get_row(tile, other + 1)
        c, d = get_row(tile, other + 2), get_row(tile, other + 3)
        for rank in range(min(len(top), other + 4)):
            kept = get_row(top, rank)
            kept, a = min(kept, a), max(kept, a)
            kept, b = min(kept, b), max(kept, b)
            kept, c = min(kept, c), max(kept, c)
            kept, d = min(kept, d), max(kept, d)
            set_row(top, rank, kept)
