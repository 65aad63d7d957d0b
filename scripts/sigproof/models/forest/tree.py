"""The tree builder."""

import numpy as np
from numpy.typing import NDArray

from sigproof.kernels.compiled import inlined_kernel, lean_kernel
from sigproof.models.forest.criteria import describe_node
from sigproof.models.forest.draws import draw_bag, start_stream
from sigproof.models.forest.layout import (
    LEAF,
    LOG_RANK,
    Data,
    Rules,
    Work,
    goes_left,
)
from sigproof.models.forest.splits import choose_split

SAMPLE, STAND_IN, REACHED, _MOVING, WALK_COLUMNS = range(5)


@inlined_kernel
def _make_leaf(node: np.void, start: int, stop: int) -> None:
    node["feature"], node["start"], node["stop"] = LEAF, start, stop
    node["value"], node["subset"], node["cut"], node["left"], node["missing_left"] = 0, 0, 0, 0, 0


@inlined_kernel
def _partition(data: Data, rules: Rules, work: Work, node: np.void) -> np.int64:
    """Put the node's left rows first, keeping each side's order, and say where the right rows begin."""
    column = data.values[node["feature"]]
    middle, moved, above = np.int64(node["start"]), 0, np.float32(np.inf)
    for position in range(node["start"], node["stop"]):
        row = work.rows[position]
        left = goes_left(node, column[row])
        work.rows[middle], work.spare[moved] = row, row
        middle += left
        moved += not left
        above = min(above, column[row] if column[row] > node["cut"] else above)
    for position in range(moved):
        work.rows[middle + position] = work.spare[position]
    midpoint = np.float32((np.float64(node["cut"]) + above) / 2)
    if rules.criterion != LOG_RANK and midpoint < above:  # randomForestSRC cuts at the value itself
        node["cut"] = midpoint
    return middle


@lean_kernel
def grow_tree(data: Data, rules: Rules, work: Work, seed: int, tree: int, query: NDArray[np.float32]) -> int:
    """Grow a forest's tree number `tree` into `work.nodes`, and say how many nodes it has.

    Given a `query` sample (else an empty array), grow only the branch that holds it; the last node is then
    its leaf. Branches are independent, so that leaf has the same distribution as in a whole tree.
    """
    start_stream(work.state, seed, tree)
    for feature in range(len(work.features)):
        work.features[feature] = feature
    _make_leaf(work.nodes[0], np.int64(0), draw_bag(data, rules, work))
    work.pending[0], work.pending[1] = 0, len(work.features)  # pairs of a node and its number of features
    count, waiting = 1, 2
    while waiting:
        waiting -= 2
        node, offered = work.nodes[work.pending[waiting]], np.int64(work.pending[waiting + 1])
        start, stop = np.int64(node["start"]), np.int64(node["stop"])
        node["value"], splittable = describe_node(data, rules, work, start, stop - start)
        if splittable:
            offered = choose_split(data, rules, work, node, offered)
        if node["feature"] == LEAF:
            continue
        middle = _partition(data, rules, work, node)
        node["left"] = count
        for left in (True, False):
            if len(query) == 0 or goes_left(node, query[node["feature"]]) == left:
                _make_leaf(work.nodes[count], start if left else middle, middle if left else stop)
                work.pending[waiting], work.pending[waiting + 1] = count, offered
                count += 1
                waiting += 2
    return count


@lean_kernel
def descend(
    nodes: NDArray[np.void], values: NDArray[np.float32], swapped: int, walks: NDArray[np.uint32], count: int
) -> None:
    """Set the leaf REACHED in one tree by each of the first `count` walks. `values` is features × samples.

    A walk reads the feature `swapped` (LEAF for none) from its STAND_IN, and the others from its SAMPLE.
    All take one step at a time, so that the processor can overlap them.
    """
    for walk in range(count):
        walks[walk, REACHED], walks[walk, _MOVING] = 0, walk
    count *= nodes[0]["feature"] != LEAF
    while count:
        moving = 0
        for position in range(count):
            walk = walks[np.uint64(position), _MOVING]
            node = nodes[walks[walk, REACHED]]
            sample = walks[walk, np.uint64(STAND_IN if node["feature"] == swapped else SAMPLE)]
            child = np.uint32(
                node["left"] + (not goes_left(node, values[np.uint32(node["feature"]), sample]))
            )
            walks[walk, REACHED], walks[np.uint64(moving), _MOVING] = child, walk
            moving += nodes[child]["feature"] != LEAF
        count = moving
