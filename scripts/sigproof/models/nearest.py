"""The distance to the nearest neighbour, without a table of all distances."""

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.kernels.compiled import kernel
from sigproof.kernels.lanes import WIDTH, fused, load, spread, store, where


@kernel
def nearest_distances(
    queries: Floats, ids: NDArray[np.intp], others: Floats, other_ids: NDArray[np.intp]
) -> Floats:
    """Each query's Euclidean distance to the nearest of `others` with another id. Both are samples × features."""
    count, features = queries.shape
    squares = np.empty(count + WIDTH)
    tile, tile_ids = np.zeros((features, WIDTH)), np.zeros(WIDTH, np.intp)  # one query in each lane
    for first in range(0, count, WIDTH):
        for lane in range(min(WIDTH, count - first)):
            tile_ids[lane] = ids[first + lane]
            for feature in range(features):
                tile[feature, lane] = queries[first + lane, feature]
        least = spread(np.inf)
        for one in range(0, len(others), 2):  # in pairs, so that more sums are in flight
            two = min(one + 1, len(others) - 1)
            a = b = spread(0.0)
            for feature in range(features):
                x = load(tile, feature * WIDTH)
                to_one, to_two = x - others[one, feature], x - others[two, feature]
                a, b = fused(to_one, to_one, a), fused(to_two, to_two, b)
            least = where(load(tile_ids, 0) == other_ids[one], least, min(least, a))
            least = where(load(tile_ids, 0) == other_ids[two], least, min(least, b))
        store(squares, first, least)
    for query in range(count):
        squares[query] = np.sqrt(squares[query])
    return squares[:count]
