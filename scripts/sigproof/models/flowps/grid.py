"""The FloWPS grid: trimming features by m and samples by k, and choosing the cells to average."""

from fractions import Fraction
from math import isqrt

import numpy as np
from numpy.typing import NDArray

from sigproof.kernels.parallel import thread_map
from sigproof.models.flowps.learners import FastLearner, Learner, Windows
from sigproof.stats.markers import leave_one_out_margins
from sigproof.stats.markers import margins as column_margins

_DECIMALS = 4  # as in the authors' code; it decides which predictions tie


def depths(offsets: NDArray) -> NDArray[np.int64]:
    """Per feature, the training samples on the emptier side of the query, from features × samples offsets."""
    return np.minimum(np.count_nonzero(offsets > 0, axis=1), np.count_nonzero(offsets < 0, axis=1))


def deepest_margin(values: NDArray) -> int:
    """The largest m at which every sample keeps a feature, or 0."""
    deepest = np.zeros(len(values), np.int64)
    for column, ordered in zip(values.T, np.sort(values.T), strict=True):
        below, above = ordered.searchsorted(column), len(values) - ordered.searchsorted(column, "right")
        deepest = np.maximum(deepest, np.minimum(below, above))
    return max(int(deepest.min()) - 1, 0)


def _nearest_first(distances: NDArray) -> NDArray[np.intp]:
    """Ties keep their order. numpy's stable sort is several times slower, so it serves only where they occur."""
    order = distances.argsort()
    ordered = distances[order]
    return distances.argsort(kind="stable") if (ordered[1:] == ordered[:-1]).any() else order


def thinned(margins: NDArray, sizes: NDArray, max_cells: int) -> tuple[NDArray, NDArray]:
    """Evenly spaced values of m and k, which always include the baseline cell: the first m and the last k."""

    def spaced(values: NDArray, count: int) -> NDArray:
        return values[np.linspace(0, len(values) - 1, min(count, len(values))).round().astype(int)]

    sizes = np.sort(spaced(sizes[::-1], max_cells // min(len(margins), isqrt(max_cells))))
    return spaced(margins, max_cells // len(sizes)), sizes


def fit_seeds(seed: int, features: int, sizes: NDArray) -> NDArray:
    """One seed per fit. It depends on the cell's shape alone, and never on which row the query is."""
    return (seed + 1_000_003 * features + sizes) % 2**32


def cell_predictions(
    learner: Learner,
    training: NDArray,
    labels: NDArray,
    query: NDArray,
    margins: NDArray,
    sizes: NDArray,
    seed: int,
    wanted: NDArray | None = None,
) -> NDArray:
    """margins × sizes local predictions for one query. Cells outside the mask `wanted` may be NaN.

    Values of m that keep the same features share their fits. A query that would keep no feature keeps its
    deepest ones.
    """
    by_feature = np.ascontiguousarray(training.T)
    offsets = by_feature - query[:, None]
    depth = depths(offsets)
    kept = depth > np.minimum(margins, depth.max() - 1)[:, None]
    counts = kept.sum(axis=1)
    starts = np.flatnonzero(np.diff(counts, prepend=0)).tolist()
    squares = np.square(offsets, out=offsets)
    predictions = np.full((len(margins), len(sizes)), np.nan)
    for start, stop in zip(starts, [*starts[1:], len(margins)], strict=True):
        features = kept[start]
        columns = slice(None) if wanted is None else wanted[start:stop].any(axis=0)
        if not len(sizes[columns]):
            continue
        order = _nearest_first(squares[features].sum(axis=0))
        seeds = fit_seeds(seed, counts[start], sizes[columns])
        neighbours = by_feature[features].take(order, axis=1)
        windows = Windows(neighbours, labels[order], query[features], sizes[columns], seeds)
        predictions[start:stop, columns] = learner.predictions(windows)
    return predictions.round(_DECIMALS)


def fill_table(
    table: NDArray,
    learner: Learner,
    values: NDArray,
    labels: NDArray,
    margins: NDArray,
    sizes: NDArray,
    seed: int,
    wanted: NDArray | None,
    n_jobs: int | None,
    progress: str,
) -> None:
    """Write the `wanted` entries of `leave_one_out_table` (by default all), and any that share their fits."""
    by_feature = np.ascontiguousarray(values.T)

    def fill(sample: int) -> None:
        others, their_labels = np.delete(by_feature, sample, axis=1), np.delete(labels, sample)
        own = None if wanted is None else wanted[sample]
        found = cell_predictions(learner, others.T, their_labels, values[sample], margins, sizes, seed, own)
        np.copyto(table[sample], found, where=~np.isnan(found))

    samples = [sample for sample in range(len(labels)) if wanted is None or wanted[sample].any()]
    thread_map(fill, samples, n_jobs, progress)


def leave_one_out_table(
    learner: Learner,
    values: NDArray,
    labels: NDArray,
    margins: NDArray,
    sizes: NDArray,
    seed: int,
    n_jobs: int | None,
) -> NDArray:
    """samples × margins × sizes: each sample's local predictions from all the others."""
    table = np.full((len(labels), len(margins), len(sizes)), np.nan)
    fill_table(table, learner, values, labels, margins, sizes, seed, None, n_jobs, "FloWPS")
    return table


def untrimmed_scores(
    learner: Learner, values: NDArray, labels: NDArray, seed: int, n_jobs: int | None
) -> NDArray:
    """The learner's own continuous leave-one-out scores, from every feature and all the other samples."""
    sizes = np.array([len(labels) - 1])
    seeds = fit_seeds(seed, values.shape[1], sizes)
    by_feature, scores = np.ascontiguousarray(values.T), np.full(len(labels), np.nan)
    if isinstance(learner, FastLearner):
        scores = learner.quick_leave_one_out(by_feature, labels)

    def score(sample: int) -> float:
        others, their_labels = np.delete(by_feature, sample, axis=1), np.delete(labels, sample)
        return learner.decisions(Windows(others, their_labels, values[sample], sizes, seeds))[0]

    left = np.flatnonzero(np.isnan(scores)).tolist()
    scores[left] = thread_map(score, left, n_jobs, "Leave-one-out scores")
    return scores


def accountable(wins: NDArray, fraction: float, best: NDArray | None = None) -> NDArray[np.bool_]:
    """The cells (the last two axes) whose whole number of `wins` reaches the `best`, or is above `fraction` of it."""
    best = wins.max(axis=(-2, -1), keepdims=True) if best is None else best
    exact = Fraction(fraction).limit_denominator(10**6)
    return (wins * exact.denominator > best * exact.numerator) | (wins >= best)


def cell_wins(table: NDArray, labels: NDArray) -> NDArray[np.int64]:
    """margins × sizes: twice the correctly ordered pairs in each cell."""
    pairs = labels.sum() * (~labels).sum()
    return pairs + column_margins(table.reshape(len(labels), -1), labels).reshape(table.shape[1:])


def leave_one_out_wins(table: NDArray, labels: NDArray) -> NDArray[np.int64]:
    """Shaped like `table`: twice the correctly ordered pairs in each cell, without each sample."""
    responders, others = labels.sum(), (~labels).sum()
    pairs = responders * others - np.where(labels, others, responders)
    wins = np.empty(table.shape, np.int64)
    for row in range(table.shape[1]):  # one m at a time, to bound the memory that ranking takes
        wins[:, row] = pairs[:, None] + leave_one_out_margins(table[:, row], labels)
    return wins
