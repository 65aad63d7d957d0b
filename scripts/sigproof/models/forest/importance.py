"""Permutation importance for survival forests, as randomForestSRC's `vimp(importance = "permute")`."""

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Floats, Integers, Singles
from sigproof.kernels.compiled import kernel
from sigproof.kernels.parallel import blocks, thread_map
from sigproof.models.forest.draws import draw_next, start_stream
from sigproof.models.forest.ensemble import Trees
from sigproof.models.forest.layout import LEAF, Data
from sigproof.models.forest.tree import REACHED, SAMPLE, STAND_IN, WALK_COLUMNS, descend
from sigproof.stats.concordance import c_indices

TREES_PER_ENSEMBLE = 10
_FEATURES_PER_BLOCK = 64


@kernel
def _leaf_values(
    nodes: NDArray[np.void], roots: Integers, values: Singles, outside: NDArray[np.bool_]
) -> Floats:
    """Trees × samples predictions where `outside` says that the sample is out of bag, and 0 elsewhere."""
    leaves, walks = np.zeros(outside.shape), np.empty((outside.shape[1], WALK_COLUMNS), np.uint32)
    for tree in range(len(outside)):
        own, count = nodes[roots[tree] :], np.int64(0)
        for sample in range(outside.shape[1]):
            walks[count, SAMPLE] = sample
            count += outside[tree, sample]
        descend(own, values, np.int64(LEAF), walks, count)
        for walk in range(count):
            leaves[tree, walks[walk, SAMPLE]] = own[walks[walk, REACHED]]["value"]
    return leaves


@kernel
def _add_shuffling(
    nodes: NDArray[np.void], roots: Integers, values: Singles, outside: NDArray[np.bool_], leaves: Floats,
    voters: Floats, features: Integers, splits_on: NDArray[np.bool_], state: NDArray[np.uint64], risks: Floats,
) -> None:  # fmt: skip
    """Add to each feature's row of `risks` what shuffling it among each tree's out-of-bag samples changes."""
    trees, samples = outside.shape
    listed, sizes = np.empty((trees, samples), np.int32), np.zeros(trees, np.int64)
    for tree in range(trees):
        for sample in range(samples):
            listed[tree, sizes[tree]] = sample
            sizes[tree] += outside[tree, sample]
    walks = np.empty((samples, WALK_COLUMNS), np.uint32)
    for row, feature in enumerate(features):
        for tree in range(trees):
            if not splits_on[feature, tree]:
                continue
            own, stand_ins, changed = nodes[roots[tree] :], listed[tree].copy(), np.int64(0)
            for position in range(sizes[tree]):
                patient = walks[changed, SAMPLE] = listed[tree, position]
                stand_in = walks[changed, STAND_IN] = draw_next(state, stand_ins, position, sizes[tree])
                changed += values[feature, patient] != values[feature, stand_in]
            descend(own, values, feature, walks, changed)
            for walk in range(changed):
                walker, value = walks[walk, SAMPLE], own[walks[walk, REACHED]]["value"]
                risks[row, walker] += (value - leaves[tree, walker]) / voters[walker]


def _losses(trees: Trees, data: Data, block: slice, seed: int) -> Floats:
    """How far shuffling each feature lowers the out-of-bag C-index of some trees. NaN without a C-index."""
    roots = trees.roots[block.start : block.stop + 1]
    outside = np.unpackbits(trees.bags[block], axis=1, count=len(data.target), bitorder="little") == 0
    forest = trees.nodes, roots, data.values, outside
    leaves, voters = _leaf_values(*forest), outside.sum(axis=0, dtype=np.float64)
    risk, scored = leaves.sum(axis=0) / np.maximum(voters, 1), data.order[voters[data.order] > 0]

    def concordances(risks: Floats) -> Floats:
        return c_indices(data.target[scored], data.weight[scored] > 0, risks.take(scored, axis=1), True)

    splits_on = np.zeros((len(data.levels) + 1, len(outside)), bool)  # the last row takes the leaves
    splits_on[
        trees.nodes["feature"][roots[0] : roots[-1]], np.arange(len(outside)).repeat(np.diff(roots))
    ] = True
    used, state = np.flatnonzero(splits_on[:-1].any(axis=1)), np.empty(1, np.uint64)
    start_stream(state, seed, -1 - block.start)  # the trees themselves use the streams from 0 up
    (unshuffled,) = concordances(risk[None])
    shuffled = np.full(len(data.levels), unshuffled)
    for part in blocks(len(used), _FEATURES_PER_BLOCK):
        risks = np.tile(risk, (len(used[part]), 1))
        _add_shuffling(*forest, leaves, voters, used[part], splits_on, state, risks)
        shuffled[used[part]] = concordances(risks)
    return unshuffled - shuffled


def permutation_importance(trees: Trees, data: Data, seed: int, n_jobs: int | None) -> NDArray[np.float64]:
    """Per feature, the mean loss of C-index over ensembles of ten trees. `data` is the training data."""
    ensembles = blocks(len(trees.bags), TREES_PER_ENSEMBLE)
    table = np.array(
        thread_map(lambda block: _losses(trees, data, block, seed), ensembles, n_jobs, "Importance")
    )
    table = table[~np.isnan(table).any(axis=1)]
    return table.mean(axis=0) if len(table) else np.full(len(data.levels), np.nan)
