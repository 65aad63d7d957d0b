"""Growing many trees, and averaging what they predict."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.kernels.compiled import inlined_kernel, kernel, lean_kernel
from sigproof.kernels.parallel import blocks, thread_map
from sigproof.models.forest.layout import (
    LEAF,
    LOG_RANK,
    NODE,
    STEP,
    Data,
    Rules,
    Work,
    workspace,
)
from sigproof.models.forest.tree import REACHED, SAMPLE, WALK_COLUMNS, descend, grow_tree

_TREES_PER_BLOCK = 25
_SAMPLES_PER_BLOCK = 1024


class Trees(NamedTuple):
    nodes: NDArray[np.void]
    roots: NDArray[np.int64]  # where each tree starts in `nodes`, and where the last one ends
    bags: NDArray[np.uint8]  # trees × one bit per training sample, set if the tree drew it
    steps: NDArray[np.void]


@inlined_kernel
def _in_bag(bags: NDArray[np.uint8], tree: int, sample: int) -> bool:
    return (bags[tree, sample >> 3] >> (sample & 7)) & 1 != 0


@lean_kernel
def _finish_survival_leaf(
    data: Data,
    work: Work,
    leaf: np.void,
    places: NDArray[np.int32],
    grid: int,
    steps: NDArray[np.void],
    used: int,
) -> int:
    """Give a leaf its mortality and append its steps. `places` counts the grid times before each sample's."""
    start, at_risk, survival = leaf["start"], leaf["stop"] - leaf["start"], 1.0
    leaf["start"] = used
    while at_risk:
        row, later, events = work.rows[start + at_risk - 1], at_risk, 0.0
        while later and data.target[work.rows[start + later - 1]] == data.target[row]:
            later -= 1
            events += data.weight[work.rows[start + later]]
        if events:
            hazard = events / at_risk
            leaf["value"] += hazard * (grid - places[row])
            steps[used]["time"], steps[used]["drop"] = places[row], survival * hazard
            survival *= 1 - hazard
            used += 1
        at_risk = later
    leaf["stop"] = used
    return used


@kernel
def _grow_block(
    data: Data, rules: Rules, seed: int, first: int, count: int, places: NDArray[np.int32], grid: int
) -> Trees:
    features, samples = data.values.shape
    work, no_query = workspace(features, samples), np.empty(0, np.float32)
    nodes, steps = np.empty(count * len(work.nodes), NODE), np.empty(count * len(places), STEP)
    roots, bags, used = (
        np.zeros(count + 1, np.int64),
        np.zeros((count, (samples + 7) // 8), np.uint8),
        np.int64(0),
    )
    for tree in range(count):
        size = grow_tree(data, rules, work, seed, first + tree, no_query)
        for index in range(size):
            if rules.criterion == LOG_RANK and work.nodes[index]["feature"] == LEAF:
                used = _finish_survival_leaf(data, work, work.nodes[index], places, grid, steps, used)
            nodes[roots[tree] + index] = work.nodes[index]
        roots[tree + 1] = roots[tree] + size
        for sample in range(samples):
            bags[tree, sample >> 3] |= (work.counts[sample] > 0) << (sample & 7)
    return Trees(nodes[: roots[count]], roots, bags, steps[:used])


def grow_forest(
    data: Data, rules: Rules, count: int, seed: int, n_jobs: int | None, grid: Floats | None = None
) -> Trees:
    """`count` trees. A survival leaf's value is its cumulative hazard summed over the times in `grid`."""
    places = np.empty(0, np.int32) if grid is None else grid.searchsorted(data.target).astype(np.int32)
    times = 0 if grid is None else len(grid)

    def grow(block: slice) -> list[NDArray]:
        part = _grow_block(data, rules, seed, block.start, block.stop - block.start, places, times)
        # Copies let go of the kernel's oversized buffers. numpy moves plain bytes far faster than records.
        return [
            part.nodes.view(np.uint8).copy(),
            np.diff(part.roots),
            part.bags,
            part.steps.view(np.uint8).copy(),
        ]

    parts = thread_map(grow, blocks(count, _TREES_PER_BLOCK), n_jobs, "Trees")
    node_bytes, sizes, bags, step_bytes = (np.concatenate(column) for column in zip(*parts, strict=True))
    nodes = node_bytes.view(NODE)
    if grid is not None:  # each block counted its steps from 0
        steps_before = np.cumsum([0] + [len(part[3]) // STEP.itemsize for part in parts[:-1]], dtype=np.int32)
        shift = np.repeat(steps_before, [part[1].sum() for part in parts])
        nodes["start"] += shift
        nodes["stop"] += shift
    return Trees(nodes, np.append(0, sizes.cumsum()), bags, step_bytes.view(STEP))


@kernel
def _average(
    trees: Trees,
    values: NDArray[np.float32],
    start: int,
    stop: int,
    out_of_bag: bool,
    columns: NDArray[np.int64],
    width: int,
) -> Floats:
    """Per sample, the mean leaf value, then the mean fall in survival gathered into `width` columns."""
    totals, voters = np.zeros((stop - start, 1 + width)), np.zeros(stop - start)
    walks = np.empty((stop - start + 1, WALK_COLUMNS), np.uint32)
    for tree in range(len(trees.roots) - 1):
        nodes, count = trees.nodes[trees.roots[tree] :], np.int64(0)
        for sample in range(start, stop):
            walks[count, SAMPLE] = sample
            count += not (out_of_bag and _in_bag(trees.bags, tree, sample))
        descend(nodes, values, np.int64(LEAF), walks, count)
        for walk in range(count):
            sample, leaf = walks[walk, SAMPLE], nodes[walks[walk, REACHED]]
            voters[sample - start] += 1
            totals[sample - start, 0] += leaf["value"]
            for index in range(leaf["start"], leaf["stop"] if width else 0):
                step = trees.steps[index]
                totals[sample - start, 1 + columns[step["time"]]] += step["drop"]
    for row in range(stop - start):
        for column in range(1 + width):
            totals[row, column] /= voters[row]
    return totals


def _in_blocks(
    trees: Trees,
    values: NDArray[np.float32],
    out_of_bag: bool,
    n_jobs: int | None,
    columns: NDArray[np.int64],
    width: int,
) -> Floats:
    result = np.empty((values.shape[1], 1 + width))

    def average(block: slice) -> None:
        result[block] = _average(trees, values, block.start, block.stop, out_of_bag, columns, width)

    thread_map(average, blocks(values.shape[1], _SAMPLES_PER_BLOCK), n_jobs)
    return result


def mean_values(trees: Trees, values: NDArray[np.float32], out_of_bag: bool, n_jobs: int | None) -> Floats:
    """The mean leaf value of each column of `values`. Out of bag, NaN for a sample that every tree drew."""
    return _in_blocks(trees, values, out_of_bag, n_jobs, np.empty(0, np.int64), 0)[:, 0]


def mean_curves(
    trees: Trees,
    values: NDArray[np.float32],
    out_of_bag: bool,
    n_jobs: int | None,
    grid: Floats,
    times: Floats,
) -> Floats:
    """The mean Kaplan-Meier curve of each sample's leaves, as samples × `times`."""
    distinct, position = np.unique(times, return_inverse=True)
    drops = _in_blocks(trees, values, out_of_bag, n_jobs, distinct.searchsorted(grid), len(distinct) + 1)[
        :, 1:
    ]
    curves = np.cumsum(drops, axis=1, out=drops)[:, position]
    return np.clip(np.subtract(1, curves, out=curves), 0, 1, out=curves)
