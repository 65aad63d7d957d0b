"""Squared distances over a gene set, and the nearest few of them, in vector lanes."""

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Singles
from sigproof.kernels.compiled import inner_kernel, lean_kernel
from sigproof.kernels.lanes import (
    WIDTH,
    aligned_zeros,
    first_lane,
    fused,
    lane_min,
    load,
    padded,
    spread,
    store,
    where,
)
from sigproof.kernels.parallel import blocks
from sigproof.models.gesture.squares import (
    get_columns,
    get_square,
    merged,
    scatter_square,
    set_square,
    sorted_down,
    starts_of,
)

_GENES_IN_CACHE, _GENES_AT_ONCE = 64, 128
_ALL = slice(None)


def in_lanes(values: NDArray[np.floating], rows: NDArray[np.intp] | slice = _ALL) -> Singles:
    """Patients × features as features × patients, with room for the kernels to read past the last patient."""
    laid_out = aligned_zeros((values.shape[1], padded(len(values)) + WIDTH), np.float32)
    for features in blocks(len(laid_out), _GENES_AT_ONCE):  # which keeps the copies small and in the cache
        laid_out[features, : len(values)] = values[rows, features].T
    return laid_out


def distance_table(centres: int, patients: int) -> Singles:
    return aligned_zeros((padded(centres), padded(patients)), np.float32)


@lean_kernel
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


def places_in_tile(others: NDArray[np.intp], patients: int) -> NDArray[np.uint32]:
    """Each patient's flat index in a tile that holds the `others`. The rest all go to the row after them."""
    rows = np.full(padded(patients), len(others), np.uint32)
    rows[others] = np.arange(len(others))
    return rows * np.uint32(WIDTH)


@inner_kernel
def nearest(
    distances: Singles,
    centres: NDArray[np.uint32],
    places: NDArray[np.uint32],
    count: int,
    tile: Singles,
    top: Singles,
) -> None:
    """For WIDTH centres, one per lane: `tile` gets their distances to `count` others, and `top` the smallest, sorted.

    `places` is from `places_in_tile`. `tile` needs a row more than `count`, and both it and `top` are padded.
    """
    starts = starts_of(centres, distances.shape[1])
    for column in range(0, len(places), WIDTH):
        scatter_square(tile, places, column, get_columns(distances, starts, column))
    far, last = spread(np.float32(np.inf)), (len(top) - WIDTH) * WIDTH
    for row in range(count, padded(count)):
        store(tile, row * WIDTH, far)
    for row in range(len(top)):
        store(top, row * WIDTH, far)
    for first in range(0, count, WIDTH):
        others = sorted_down(get_square(tile, first * WIDTH))
        for at in range(0, last, WIDTH * WIDTH):
            kept, others = merged(get_square(top, at), others)
            set_square(top, at, kept)
        set_square(top, last, merged(get_square(top, last), others)[0])


@inner_kernel
def lowest(values: NDArray[np.float64], count: int) -> int:
    """The first place of the smallest of `count` values, which is a multiple of WIDTH. None may be NaN."""
    least = spread(np.inf)
    for first in range(0, count, WIDTH):
        least = min(least, load(values, first))
    smallest, place = lane_min(least), 0
    for first in range(count - WIDTH, -1, -WIDTH):
        lane = first_lane(load(values, first) == smallest)
        place = where(lane < WIDTH, first + lane, place)
    return place
