"""Choosing the class with the lowest HR among many nested ones.

All candidates are fitted roughly, in single-precision lanes. Only those that could win are fitted again exactly,
so the choice is that of exact fits throughout.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sigproof.kernels.compiled import kernel
from sigproof.kernels.lanes import WIDTH, load, store, where
from sigproof.stats.arm_cox import RiskOrder, exact_hazard, subgroup_hazard

_ROUGH_TOLERANCE = 0.02  # leaves an error under 2e-4 in a log HR, and under 2% in its information
_HR_MARGIN, _INFORMATION_MARGIN = 1.001, 1.03
_TIE = 1e-10


class NestedClasses(NamedTuple):
    """Scratch space. Candidate i holds the patients whose `entries[row[i]]` is at most `limit[i]`."""

    entries: NDArray[np.float32]  # rows × positions in a risk order
    row: NDArray[np.int64]
    limit: NDArray[np.float32]
    precedence: NDArray[np.int64]  # the lowest wins a tie
    hazard: NDArray[np.float32]
    wald_bound: NDArray[np.float32]  # no less than the Wald chi-square
    pending: NDArray[np.float32]
    rough_shares: NDArray[np.float32]
    shares: NDArray[np.float64]


def room_for_candidates(rows: int, count: int, patients: int) -> NestedClasses:
    def column(dtype: type) -> NDArray:
        return np.zeros(count + WIDTH, dtype)

    return NestedClasses(
        entries=np.zeros((rows, patients + WIDTH), np.float32),
        row=column(np.int64),
        limit=column(np.float32),
        precedence=column(np.int64),
        hazard=column(np.float32),
        wald_bound=column(np.float32),
        pending=column(np.float32),
        rough_shares=np.zeros((patients + 1, WIDTH), np.float32),
        shares=np.zeros(patients + 1),
    )


@kernel(_nrt=False)
def fit_roughly(order: RiskOrder, candidates: NestedClasses, start: int, stop: int) -> None:
    """Fit candidates start…stop, which share a row."""
    for spare in range(stop, stop + WIDTH):
        candidates.limit[spare] = -1  # an empty class costs no Newton steps
    for first in range(start, stop, WIDTH):
        entry, limits = candidates.entries[candidates.row[start]], load(candidates.limit, first)
        hazard, information = subgroup_hazard(order, entry, limits, candidates.rough_shares, _ROUGH_TOLERANCE)
        store(candidates.hazard, first, hazard)
        # log(h)² ≤ (h − 1)²/h, tightly near 1, and lanes have no logarithm.
        gap = max(hazard - 1, 1 - hazard) + hazard * (_HR_MARGIN - 1)
        bound = where(information > 0, gap * gap / hazard * information * _INFORMATION_MARGIN, 0)
        store(candidates.wald_bound, first, bound)


@kernel(_nrt=False)
def lowest_hazard(
    order: RiskOrder, candidates: NestedClasses, count: int, alpha: float, critical: float
) -> tuple[int, float, float]:
    """The candidate with the lowest HR whose p is under `alpha` (-1 if none), with that HR and p.

    `critical` is the chi-square that goes with `alpha`. Pass infinity and 0 to accept any p.
    """
    pending = candidates.pending
    for index in range(count):
        hazard = candidates.hazard[index]
        pending[index] = hazard if (candidates.wald_bound[index] >= critical) & (hazard > 0) else np.inf
    best, best_hazard, best_p = -1, np.inf, np.nan
    while True:
        index, rough = -1, np.float32(best_hazard * _HR_MARGIN)
        for other in range(count):
            if pending[other] < rough:
                index, rough = other, pending[other]
        if index < 0:
            return best, best_hazard, best_p
        pending[index] = np.inf
        entry = candidates.entries[candidates.row[index]]
        hazard, p = exact_hazard(order, entry, np.float64(candidates.limit[index]), candidates.shares)
        tied = abs(hazard - best_hazard) <= _TIE * hazard
        if p < alpha and (
            candidates.precedence[index] < candidates.precedence[best] if tied else hazard < best_hazard
        ):
            best, best_hazard, best_p = index, hazard, p
