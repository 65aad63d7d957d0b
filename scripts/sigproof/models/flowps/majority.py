"""A forest's call on one sample. FloWPS's grid needs only that, so trees are grown until the rest cannot change it."""

import numpy as np
from numpy.typing import NDArray

from sigproof.kernels.compiled import kernel
from sigproof.models.forest.layout import BOOTSTRAP, ENTROPY, Data, Rules, workspace
from sigproof.models.forest.tree import grow_tree


@kernel
def votes_for_response(
    z: NDArray, labels: NDArray, query: NDArray, trees: int, seed: int, tie: float
) -> bool:
    """Whether `forest_vote` is above a half by more than `tie`, for a features × samples array."""
    features, samples = z.shape
    target, order = labels.astype(np.float64), np.arange(samples).astype(np.int32)
    data = Data(z.astype(np.float32), np.zeros(features, np.int32), target, target, order)
    rules = Rules(ENTROPY, int(np.sqrt(features)), 0, 2, 1, BOOTSTRAP)
    work, point, votes = workspace(features, samples), query.astype(np.float32), 0.0
    for tree in range(trees):
        votes += work.nodes[grow_tree(data, rules, work, np.int64(seed), tree, point) - 1]["value"]
        if votes / trees - 0.5 > tie:
            return True
        if 2 * (votes + trees - 1 - tree) <= trees:
            break
    return False
