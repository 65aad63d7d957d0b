"""Harrell's C-index in O(n log n)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sigproof.arrays import Floats, Integers
from sigproof.data.outcomes import check_survival
from sigproof.kernels.compiled import inner_kernel, lean_kernel
from sigproof.stats.curves import per_patient


@inner_kernel
def _count_up_to(tree: NDArray[np.int64], rank: int) -> int:
    count = 0
    while rank > 0:
        count += tree[rank]
        rank &= rank - 1
    return count


@inner_kernel
def _insert(tree: NDArray[np.int64], rank: int) -> None:
    while rank < len(tree):
        tree[rank] += 1
        rank += rank & -rank


@lean_kernel
def _concordance(
    time: Floats,
    event: NDArray[np.bool_],
    by_time: Integers,
    risk: Floats,
    by_risk: Integers,
    forest_ties: bool,
    zeros: NDArray[np.int64],
) -> float:
    count, rank = len(time), zeros[0]
    if count and np.isnan(risk[by_risk[-1]]):
        return np.nan
    ranks = 0
    for position in range(count):
        ranks += position == 0 or risk[by_risk[position]] > risk[by_risk[position - 1]]
        rank[by_risk[position]] = ranks

    # A Fenwick tree counts, by rank, the patients known to outlive the current time.
    tree, with_rank = zeros[1, : ranks + 1], zeros[2]
    half_points = pairs = outliving = 0
    stop = count
    while stop > 0:
        start = stop - 1
        while start > 0 and time[by_time[start - 1]] == time[by_time[start]]:
            start -= 1
        tied = by_time[start:stop]
        for patient in tied:
            if not event[patient]:
                _insert(tree, rank[patient])
                with_rank[rank[patient]] += 1
                outliving += 1
        events = 0
        for patient in tied:
            if event[patient]:
                half_points += 2 * _count_up_to(tree, rank[patient] - 1) + with_rank[rank[patient]]
                pairs += outliving
                if forest_ties:
                    half_points += events - with_rank[rank[patient]]
                    pairs += events
                events += 1
        for patient in tied:
            if event[patient]:
                if forest_ties:  # less what was taken off above, this counts the earlier equal scores
                    half_points += with_rank[rank[patient]]
                _insert(tree, rank[patient])
                with_rank[rank[patient]] += 1
        outliving += events
        stop = start
    return half_points / (2 * pairs) if pairs else np.nan


def c_indices(time: Floats, event: NDArray[np.bool_], risks: Floats, forest_ties: bool) -> Floats:
    """`c_index` for each row of `risks`, on contiguous arrays that it does not check."""
    by_time, found = time.argsort(), np.empty(len(risks))
    for row, risk in enumerate(risks):
        zeros = np.zeros((3, len(time) + 1), np.int64)
        found[row] = _concordance(time, event, by_time, risk, risk.argsort(), forest_ties, zeros)
    return found


def c_index(time: ArrayLike, event: ArrayLike, risk: ArrayLike, forest_ties: bool = False) -> float:
    """The share of comparable pairs in which the earlier event has the higher risk, as survival::concordance.

    An event precedes a censoring at the same time, and tied risks count one half. With `forest_ties`, two
    events at one time also form a pair, as in randomForestSRC: worth 1 if their risks tie, and otherwise 1/2.
    NaN if no pair is comparable or a risk is missing.
    """
    time, event = check_survival(time, event)
    return float(c_indices(time, event, per_patient(risk, time, "risk")[None], bool(forest_ties))[0])
