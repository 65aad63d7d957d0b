"""Choosing the class with the lowest HR in a grid of nested ones.

Cell (k, rank) holds the patients within radius `rank` of any of the centres up to k. Every cell's HR is bounded in
single-precision lanes. Only the cells that could win are fitted, so the choice is that of exact fits throughout.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Singles
from sigproof.kernels.compiled import inner_kernel
from sigproof.kernels.lanes import (
    WIDTH,
    aligned_zeros,
    any_lane,
    as_floats,
    fused,
    load,
    padded,
    spread,
    store,
    where,
)
from sigproof.models.gesture.classes import FollowUp, Members, gather_class
from sigproof.models.gesture.distances import lowest
from sigproof.stats.arm_cox import (
    ARM,
    CLOSES_EVENTS,
    NO_CONTROL_EVENT,
    OPENS_STRATUM,
    PATIENT,
    RiskOrder,
    exact_hazard,
)

_PAIR = 2 * WIDTH  # two vectors of ranks are counted together, which hides the latency of each addition
_TREATED_BIT = 16  # one integer counts both arms: the controls below this bit, and the treated from it
_CONTROLS = (1 << _TREATED_BIT) - 1
MOST_IN_AN_ARM = _CONTROLS // 2
_SLACK_PER_EVENT, _SLACK = 2e-5, 1e-3  # for rounding error, in the score and in the bounds
_TIGHT, _MOST_PASSES = 0.95, 4  # looser bounds cost more exact fits, and change no result
_TIE = 1e-10
# The columns of Grid.moments: where in `counts` the stratum starts, and the events of one time start and end.
_STRATUM, _BEFORE, _AFTER = range(3)


class ClassRules(NamedTuple):
    min_share: float  # a class must hold more than this
    last_share: float  # a row of the grid ends with the first class that holds this much
    alpha: float
    critical: float  # the chi-square that goes with alpha
    significant_only: bool  # or else the lowest HR wins if none is significant
    ties_to_largest: bool  # radius, in place of the smallest; then to the fewest centres


class Grid(NamedTuple):
    """Scratch space. The caller gives `centres` and `radii`."""

    centres: NDArray[np.uint32]  # rows of the distance table
    radii: Singles  # centres × ranks, rising along each row
    sizes: NDArray[np.int32]
    least_hazard: Singles
    most_wald: Singles
    pending: NDArray[np.float64]
    trial_hazard: Singles
    counts: NDArray[np.int32]  # of the members before each position, for a pair of vectors
    steps: NDArray[np.int32]  # what each position adds to the counts
    moments: NDArray[np.uint32]
    ties: NDArray[np.uint32]  # a moment, and how many of its deaths went before
    members: Members
    order: RiskOrder
    everyone: NDArray[np.bool_]
    shares: NDArray[np.float64]


def room_for_a_grid(centres: int, ranks: int, patients: int) -> Grid:
    shape = centres, -(-ranks // _PAIR) * _PAIR
    return Grid(
        centres=np.zeros(padded(centres), np.uint32),
        radii=aligned_zeros(shape, np.float32),
        sizes=aligned_zeros(shape, np.int32),
        least_hazard=aligned_zeros(shape, np.float32),
        most_wald=aligned_zeros(shape, np.float32),
        pending=aligned_zeros((shape[0] * shape[1],), np.float64),
        trial_hazard=np.zeros(_PAIR, np.float32),
        counts=aligned_zeros((patients + 1, _PAIR), np.int32),
        steps=np.zeros(patients, np.int32),
        moments=np.zeros((patients + 1, 3), np.uint32),
        ties=np.zeros((patients, 2), np.uint32),
        members=np.zeros(padded(patients) // WIDTH, np.uint16),
        order=np.zeros((patients + 1, 4), np.int32),
        everyone=np.ones(patients, bool),
        shares=np.zeros(patients + 1),
    )


@inner_kernel(forceinline=True)
def _arms(counts: Any) -> tuple[Any, Any]:
    return as_floats(counts >> _TREATED_BIT, np.float32), as_floats(counts & _CONTROLS, np.float32)


@inner_kernel(forceinline=True)
def _bounds(
    counts: NDArray[np.int32], moments: NDArray[np.uint32], ties: NDArray[np.uint32], trial: Any, wanted: Any
) -> tuple[Any, Any, Any]:
    """From the score and information at a `trial` HR: the least HR, the most Wald chi-square, and a better trial.

    Each event has a chance p of being a treated patient's. At r times the trial HR, that is rp / (1 + (r − 1)p), whose
    third derivative in p is positive. So, given Σp and Σp², its sum is least if p takes one value besides 0, and most
    if one besides 1 (Markov and Krein). Both cases solve for r in closed form.
    """
    zero = spread(np.float32(0))
    for _ in range(_MOST_PASSES):
        expected, information, observed, weight = zero, zero, spread(np.int32(0)), 1 / trial
        for moment in range(len(moments)):
            so_far = load(counts, moments[moment, _AFTER])
            dying = so_far - load(counts, moments[moment, _BEFORE])
            treated, controls = _arms(so_far - load(counts, moments[moment, _STRATUM]))
            chance = where(dying > 0, treated / fused(controls, weight, treated), zero)
            expected, information = expected + chance, fused(chance, 1 - chance, information)
            observed += dying
        for tie in range(len(ties)):  # each further death at the same time, by Efron's rule
            moment = ties[tie, 0]
            so_far = load(counts, moments[moment, _AFTER])
            dying_treated, dying_controls = _arms(so_far - load(counts, moments[moment, _BEFORE]))
            treated, controls = _arms(so_far - load(counts, moments[moment, _STRATUM]))
            gone = ties[tie, 1] / (dying_treated + dying_controls)
            treated, controls = treated - gone * dying_treated, controls - gone * dying_controls
            chance = where(gone < 1, treated / fused(controls, weight, treated), zero)
            expected, information = expected + chance, fused(chance, 1 - chance, information)
        treated, controls = _arms(observed)
        events, score, informed = treated + controls, treated - expected, wanted & (information > 0)
        slack, used = events * _SLACK_PER_EVENT, trial
        ratio = 1 + (events - expected) * (score - slack) / (controls * information)
        inverse = 1 - expected * (score + slack) / (treated * information)
        ratio, inverse = max(ratio * (1 - _SLACK) - _SLACK, 0), max(inverse * (1 - _SLACK) - _SLACK, 0)
        step = where(informed, min(max(score / information, -1), 1), zero)
        trial = min(max(trial * (2 + step) / (2 - step), 0.01), 100)
        if not any_lane(informed & (ratio * inverse < _TIGHT)):
            break
    # At the estimate the chances sum to the treated events, and their spread has shrunk by no more than r or 1/r.
    shrunk = min(ratio, inverse)
    spread_of_chances = max(expected * (events - expected) / events - information, 0)
    most_information = treated * controls / events - spread_of_chances * shrunk * shrunk + slack
    farthest = max(min(ratio * used, inverse / used), 1e-9)
    gap = (1 - farthest) * (1 - farthest) / farthest
    log_squared = gap * (60 + 3 * gap) / (60 + 8 * gap)  # Padé's bound from above, as lanes have no logarithm
    least = where(informed, min(ratio * used, NO_CONTROL_EVENT * (1 - _SLACK)), np.inf)
    return least, log_squared * most_information * (1 + _SLACK), trial


@inner_kernel(forceinline=True)
def _bound_cells(
    distances: Singles,
    order: RiskOrder,
    patients: int,
    centres: int,
    ranks: int,
    min_share: float,
    grid: Grid,
) -> None:
    """Fill the grid's sizes and bounds. `order` holds those of the `patients` who are in some class."""
    counts, moments, ties, stratum = grid.counts, np.uint64(0), 0, 0
    for position in range(len(order)):
        grid.steps[position] = 1 + _CONTROLS * order[position, ARM]
        stratum = max(stratum, position * order[position, OPENS_STRATUM])
        tied = order[position, CLOSES_EVENTS]
        grid.moments[moments, _STRATUM] = stratum * _PAIR
        grid.moments[moments, _BEFORE] = (position + 1 - tied) * _PAIR
        grid.moments[moments, _AFTER] = (position + 1) * _PAIR
        for gone in range(1, tied):
            grid.ties[ties, 0], grid.ties[ties, 1] = moments, gone
            ties += 1
        moments += np.uint64(tied > 0)
    nobody = spread(np.int32(0))
    for half in range(0, _PAIR, WIDTH):
        store(grid.trial_hazard, half, spread(np.float32(1)))
    for first in range(0, ranks, _PAIR):
        for at in range(0, (len(order) + 1) * _PAIR, WIDTH):
            store(counts, at, nobody)
        for k in range(centres):
            reach, cell = distances[grid.centres[k]], k * grid.radii.shape[1] + first
            near, far = load(grid.radii, cell), load(grid.radii, cell + WIDTH)
            in_near = in_far = were_near = were_far = nobody
            for position in range(len(order)):  # the steps in the last row's counts tell who was in already
                distance, at = reach[np.uint32(order[position, PATIENT])], (position + 1) * _PAIR
                step = grid.steps[position]
                old_near, old_far = load(counts, at), load(counts, at + WIDTH)
                in_near += where(distance <= near, step, old_near - were_near)
                in_far += where(distance <= far, step, old_far - were_far)
                were_near, were_far = old_near, old_far
                store(counts, at, in_near)
                store(counts, at + WIDTH, in_far)
            for half in range(0, _PAIR, WIDTH):
                both = load(counts, len(order) * _PAIR + half)
                size = (both >> _TREATED_BIT) + (both & _CONTROLS)
                store(grid.sizes, cell + half, size)
                wanted, least = as_floats(size, np.float64) / patients > min_share, spread(np.float32(np.inf))
                if any_lane(wanted):
                    trial = load(grid.trial_hazard, half)
                    least, wald, trial = _bounds(
                        counts[0, half:], grid.moments[: np.int64(moments)], grid.ties[:ties], trial, wanted
                    )
                    store(grid.most_wald, cell + half, wald)
                    store(grid.trial_hazard, half, trial)
                store(grid.least_hazard, cell + half, least)


@inner_kernel(forceinline=True)
def best_class(
    distances: Singles, patients: FollowUp, centres: int, ranks: int, rules: ClassRules, grid: Grid
) -> tuple[int, int, float, float]:
    """The winning cell's row and rank, from 0, with its HR and p. The row is -1 if no cell qualifies."""
    best, best_rank, best_hazard, best_p = -1, 0, np.inf, np.nan
    if centres == 0 or ranks == 0:
        return best, best_rank, best_hazard, best_p
    radii, order, width = grid.radii, grid.order, grid.radii.shape[1]
    filled = (ranks + _PAIR - 1) // _PAIR * _PAIR
    for k in range(centres):
        for rank in range(ranks, filled):
            radii[k, rank] = -np.inf
    size = gather_class(distances, grid.centres[:centres], radii, ranks - 1, patients, grid.members, order)
    _bound_cells(distances, order[:size], len(patients), centres, ranks, rules.min_share, grid)
    for k in range(centres):
        for rank in range(ranks - 1, 0, -1):
            if grid.sizes[k, rank - 1] / len(patients) < rules.last_share:
                break
            grid.least_hazard[k, rank] = np.inf

    for attempt in range(1 if rules.significant_only else 2):
        critical = -np.inf if attempt else rules.critical
        for k in range(centres):
            for first in range(0, filled, WIDTH):
                least = as_floats(load(grid.least_hazard, k * width + first), np.float64)
                could_pass = load(grid.most_wald, k * width + first) >= critical
                store(grid.pending, k * filled + first, where(could_pass, least, np.inf))
        while True:
            cell = lowest(grid.pending, centres * filled)
            if grid.pending[cell] >= best_hazard:
                break
            grid.pending[cell] = np.inf
            k, rank = cell // filled, cell % filled
            size = gather_class(distances, grid.centres[: k + 1], radii, rank, patients, grid.members, order)
            hazard, p = exact_hazard(order[:size], grid.everyone, grid.shares)
            precedes = k < best if rank == best_rank else (rank > best_rank) == rules.ties_to_largest
            wins = precedes if abs(hazard - best_hazard) <= _TIE * hazard else hazard < best_hazard
            if wins and (attempt > 0 or p < rules.alpha):
                best, best_rank, best_hazard, best_p = k, rank, hazard, p
        if best >= 0:
            break
    return best, best_rank, best_hazard, best_p
