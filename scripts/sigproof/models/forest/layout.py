"""The data, rules, nodes and scratch space that the tree kernels pass to each other."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sigproof.kernels.compiled import inlined_kernel, kernel
from sigproof.kernels.lanes import WIDTH

LOG_RANK, VARIANCE, GINI, ENTROPY = range(4)
BOOTSTRAP = 0
LEAF = -1
MAX_LEVELS = 62  # a set of levels is the bits of one integer
DIGITS = 256  # of the radix sort

NODE = np.dtype(
    [
        ("value", np.float64),  # a leaf's prediction, or a split's gain
        ("subset", np.int64),  # the levels that go left; 0 for a split on a number
        ("feature", np.int32),  # LEAF in a leaf
        ("cut", np.float32),  # values up to this go left
        ("left", np.int32),  # counted from the tree's root; the right child follows it
        ("start", np.int32),  # the node's stretch of `Work.rows`; in a finished survival forest, of its steps
        ("stop", np.int32),
        ("missing_left", np.int32),
    ]
)
# One event time in a survival leaf, and how far the leaf's Kaplan-Meier curve falls there.
STEP = np.dtype([("time", np.int32), ("drop", np.float32)])


class Data(NamedTuple):
    values: NDArray[np.float32]  # features × samples; NaN is missing
    levels: NDArray[np.int32]  # per feature: how many levels a factor has, 0 for a number
    target: NDArray[np.float64]  # time, number or 0/1 label
    weight: NDArray[np.float64]  # a sample's weight; for survival, its event
    order: NDArray[np.int32]  # the samples that a tree may draw; for survival, longest time first


class Rules(NamedTuple):
    criterion: int
    mtry: int
    nsplit: int = 0  # random cuts per feature; 0 tries all
    min_split: int = 2  # smaller nodes are leaves
    min_leaf: int = 1
    bag: int = BOOTSTRAP  # or the number of samples drawn without replacement


class Work(NamedTuple):
    """One thread's scratch space. `x`, `first` and `second` describe the node at hand, row by row."""

    state: NDArray[np.uint64]
    counts: NDArray[np.int32]  # how often the tree drew each sample
    rows: NDArray[np.int32]
    spare: NDArray[np.int32]
    ranked: NDArray[np.int32]
    tallies: NDArray[np.int32]
    features: NDArray[np.int32]
    pending: NDArray[np.int32]
    nodes: NDArray[np.void]
    x: NDArray[np.float32]
    first: NDArray[np.float32]
    second: NDArray[np.float32]
    cuts: NDArray[np.float32]
    sums: NDArray[np.float32]
    gains: NDArray[np.float32]
    totals: NDArray[np.float32]
    class_weights: NDArray[np.float32]


@kernel
def workspace(features: int, samples: int) -> Work:
    length = samples + WIDTH
    integers = np.zeros(6 * length + DIGITS + features, np.int32)
    floats = np.zeros(7 * length + 2 * WIDTH, np.float32)
    return Work(
        np.empty(1, np.uint64),
        integers[:samples],
        integers[length : 2 * length],
        integers[2 * length : 3 * length],
        integers[5 * length : 6 * length],
        integers[6 * length : 6 * length + DIGITS],
        integers[6 * length + DIGITS :],
        integers[3 * length : 5 * length],
        np.empty(2 * samples, NODE),
        floats[:length],
        floats[length : 2 * length],
        floats[2 * length : 3 * length],
        floats[3 * length : 4 * length],
        floats[4 * length : 7 * length],
        floats[7 * length : 7 * length + WIDTH],
        floats[-WIDTH:-2],
        floats[-2:],
    )


@inlined_kernel
def goes_left(node: np.void, value: float) -> bool:
    if np.isnan(value):
        return node["missing_left"] != 0
    if node["subset"]:
        return (node["subset"] >> int(value)) & 1 != 0
    return value <= node["cut"]
