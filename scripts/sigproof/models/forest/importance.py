"""Permutation importance for survival forests, as randomForestSRC's `vimp(importance = "permute")`."""

import numpy as np
from numpy.typing import NDArray

from sigproof.compiled import kernel
from sigproof.models.forest.draws import draw_next, start_stream
from sigproof.models.forest.ensemble import Trees, in_bag
from sigproof.models.forest.layout import LEAF, Data
from sigproof.models.forest.tree import REACHED, SAMPLE, STAND_IN, WALK_COLUMNS, descend
from sigproof.parallel import blocks, thread_map
from sigproof.stats.arrays import Floats
from sigproof.stats.concordance import concordance

TREES_PER_ENSEMBLE = 10


@kernel
def _losses(trees: Trees, data: Data, first: int, count: int, seed: int) -> Floats:
    """How far shuffling each feature lowers the out-of-bag C-index of `count` trees. NaN without a C-index."""
    features, samples = data.values.shape
    splits_on = np.zeros((features, count), np.bool_)
    outside, sizes = np.empty((count, samples), np.int32), np.zeros(count, np.int64)
    leaves, scores, voters = np.empty((count, samples)), np.zeros(samples), np.zeros(samples)
    walks = np.empty((samples, WALK_COLUMNS), np.uint32)
    for tree in range(count):
        nodes = trees.nodes[trees.roots[first + tree] : trees.roots[first + tree + 1]]
        for node in nodes:
            if node["feature"] != LEAF:
                splits_on[node["feature"], tree] = True
        for sample in range(samples):
            outside[tree, sizes[tree]] = walks[sizes[tree], SAMPLE] = sample
            sizes[tree] += not in_bag(trees.bags, first + tree, sample)
        descend(nodes, data.values, np.int64(LEAF), walks, sizes[tree])
        for walk in range(sizes[tree]):
            sample = outside[tree, walk]
            leaves[tree, sample] = nodes[walks[walk, REACHED]]["value"]
            scores[sample] += leaves[tree, sample]
            voters[sample] += 1

    slots, scored = np.empty(samples, np.int64), 0
    time, event, risk = np.empty(samples), np.empty(samples, np.bool_), np.empty(samples)
    for sample in data.order[::-1]:
        if voters[sample]:
            slots[sample], risk[scored] = scored, scores[sample] / voters[sample]
            time[scored], event[scored] = data.target[sample], data.weight[sample] > 0
            scored += 1
    time, event, risk = time[:scored], event[:scored], risk[:scored]
    unshuffled = concordance(time, event, risk, np.bool_(True))

    losses, state = np.empty(features), np.empty(1, np.uint64)
    start_stream(state, seed, -1 - first)  # the trees themselves use the streams from 0 up
    for feature in range(features):
        shuffled, used = risk, False
        for tree in range(count):
            if splits_on[feature, tree]:
                shuffled, used = shuffled if used else risk.copy(), True
                nodes, stand_ins = trees.nodes[trees.roots[first + tree] :], outside[tree].copy()
                column, changed = data.values[feature], np.int64(0)
                for position in range(sizes[tree]):
                    patient = walks[changed, SAMPLE] = outside[tree, position]
                    stand_in = walks[changed, STAND_IN] = draw_next(state, stand_ins, position, sizes[tree])
                    changed += column[patient] != column[stand_in]
                descend(nodes, data.values, feature, walks, changed)
                for walk in range(changed):
                    row, value = walks[walk, SAMPLE], nodes[walks[walk, REACHED]]["value"]
                    shuffled[slots[row]] += (value - leaves[tree, row]) / voters[row]
        losses[feature] = unshuffled - (
            concordance(time, event, shuffled, np.bool_(True)) if used else unshuffled
        )
    return losses


def permutation_importance(trees: Trees, data: Data, seed: int, n_jobs: int | None) -> NDArray[np.float64]:
    """Per feature, the mean loss of C-index over ensembles of ten trees. `data` is the training data."""

    def losses(block: slice) -> Floats:
        return _losses(trees, data, block.start, block.stop - block.start, seed)

    table = np.array(thread_map(losses, blocks(len(trees.bags), TREES_PER_ENSEMBLE), n_jobs, "Importance"))
    table = table[~np.isnan(table).any(axis=1)]
    return table.mean(axis=0) if len(table) else np.full(len(data.levels), np.nan)
