"""Permutation importance for survival forests, as randomForestSRC's `vimp(importance = "permute")`."""

import numpy as np
from numpy.typing import NDArray

from sigproof.compiled import kernel
from sigproof.models.forest.draws import draw_next, start_stream
from sigproof.models.forest.ensemble import Floats, Trees, in_bag
from sigproof.models.forest.layout import LEAF, Data
from sigproof.models.forest.tree import descend
from sigproof.parallel import blocks, thread_map
from sigproof.stats.concordance import concordance

TREES_PER_ENSEMBLE = 10


@kernel
def _losses(trees: Trees, data: Data, first: int, count: int, seed: int) -> Floats:
    """How far shuffling each feature lowers the out-of-bag C-index of `count` trees. NaN without a C-index."""
    features, samples = data.values.shape
    splits_on = np.zeros((features, count), np.bool_)
    outside, sizes = np.empty((count, samples), np.int32), np.zeros(count, np.int64)
    leaves, scores, voters = np.empty((count, samples)), np.zeros(samples), np.zeros(samples)
    for tree in range(count):
        root = trees.roots[first + tree]
        for index in range(root, trees.roots[first + tree + 1]):
            if trees.nodes[index]["feature"] != LEAF:
                splits_on[trees.nodes[index]["feature"], tree] = True
        for sample in range(samples):
            if not in_bag(trees.bags, first + tree, sample):
                leaf = descend(trees.nodes, root, data.values, sample, np.int64(LEAF), sample)
                leaves[tree, sample], outside[tree, sizes[tree]] = trees.nodes[leaf]["value"], sample
                scores[sample] += leaves[tree, sample]
                voters[sample] += 1
                sizes[tree] += 1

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
                root, stand_ins = trees.roots[first + tree], outside[tree].copy()
                for position in range(sizes[tree]):
                    patient = np.int64(outside[tree, position])
                    stand_in = np.int64(draw_next(state, stand_ins, position, sizes[tree]))
                    leaf = descend(trees.nodes, root, data.values, patient, feature, stand_in)
                    shuffled[slots[patient]] += (trees.nodes[leaf]["value"] - leaves[tree, patient]) / voters[
                        patient
                    ]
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
