"""One gene set on one cut: prototypes from fold A, their number and radii from fold B, a score from fold C."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Singles
from sigproof.kernels.compiled import inner_kernel, lean_kernel
from sigproof.kernels.lanes import (
    WIDTH,
    aligned_zeros,
    any_lane,
    as_floats,
    as_mask,
    load,
    padded,
    prefetch,
    spread,
    store,
    where,
)
from sigproof.models.gesture.candidates import ClassRules, Grid, best_class
from sigproof.models.gesture.classes import Members, gather_class
from sigproof.models.gesture.distances import distance_table, lowest, nearest, squared_distances
from sigproof.models.gesture.splits import (
    CONTROL_TIME,
    CONTROLS_IN_A,
    IN_B,
    IN_C,
    NULL_MEAN,
    NULL_SD,
    TREATED_IN_A,
    TREATED_IN_C,
    TREATED_TIME,
    Layout,
)
from sigproof.stats.arm_cox import ARM, exact_hazard

CHOICE = ("k", "radius_rank", "hr_b", "p_b", "share_b", "hr_c", "p_c", "share_c")
LARGEST_SHARE = 0.9
_ROUNDER = 1.5 * 2.0**52  # a sum with it is a whole number, so that z ties at eight decimals


class GridRules(NamedTuple):
    neighbours: int
    prototypes: int
    radii: int
    min_share: float
    alpha: float
    critical: float  # the chi-square that goes with alpha


class Scratch(NamedTuple):
    """One thread's working arrays. After a fit they hold its intermediate results."""

    distances: Singles  # treated × everyone, squared
    tile: Singles
    top: Singles
    neighbour_time: NDArray[np.float64]  # by treated patient of fold A
    z: NDArray[np.float64]
    queue: NDArray[np.float64]  # the lowest is the next prototype


def room_for_a_set(patients: int, controls: int, rules: GridRules) -> Scratch:
    return Scratch(
        distances=distance_table(patients - controls, patients),
        tile=aligned_zeros((padded(patients + 1), WIDTH), np.float32),
        top=aligned_zeros((padded(max(rules.neighbours + 1, rules.radii)), WIDTH), np.float32),
        neighbour_time=np.zeros(padded(patients)),
        z=np.zeros(padded(patients)),
        queue=aligned_zeros((padded(patients),), np.float64),
    )


@inner_kernel(forceinline=True)
def _compare_with_neighbours(layout: Layout, cut: int, neighbours: int, scratch: Scratch) -> None:
    """For fold A's treated patients: the mean time of the comparable ones among their nearest controls, and z."""
    controls, times, tile = layout.sizes[cut, CONTROLS_IN_A], layout.times[cut], scratch.tile
    top = scratch.top[: padded(neighbours + 1)]
    for first in range(0, layout.sizes[cut, TREATED_IN_A], WIDTH):
        comparable = layout.comparable[cut, first // WIDTH, :controls]
        prefetch(comparable)
        nearest(scratch.distances, layout.treated[cut, first:], layout.places_a[cut], controls, tile, top)
        farthest = load(top, (neighbours - 1) * WIDTH)
        if any_lane(load(top, neighbours * WIDTH) == farthest):
            # Controls at exactly that distance take the places left, in table order.
            places = spread(np.int32(0))
            for rank in range(neighbours):
                places = where(load(top, rank * WIDTH) == farthest, places + 1, places)
            for control in range(controls):
                distance = load(tile, control * WIDTH)
                places = where(distance == farthest, places - 1, places)
                store(tile, control * WIDTH, where((distance == farthest) & (places < 0), np.nan, distance))
        total, pairs = spread(0.0), spread(np.float32(0))
        for control in range(controls):
            counts = as_mask(comparable[control]) & (load(tile, control * WIDTH) <= farthest)
            total = where(counts, total + times[CONTROL_TIME, control], total)
            pairs = where(counts, pairs + 1, pairs)
        mean = total / as_floats(pairs, np.float64)
        gain = load(times[NULL_MEAN], first) - mean  # the patient's own time cancels
        z = gain / load(times[NULL_SD], first)
        # The factor keeps a difference of exactly zero from passing through rounding error.
        outlived = (load(times[TREATED_TIME], first) > mean * (1 + 1e-12)) & (z > -np.inf)
        store(scratch.neighbour_time, first, mean)
        store(scratch.z, first, z)
        store(scratch.queue, first, where(outlived, _ROUNDER - z * 1e8, np.inf))


@inner_kernel(forceinline=True)
def _choose_prototypes(layout: Layout, cut: int, most: int, queue: NDArray[np.float64], grid: Grid) -> int:
    """The patients with the highest z among those who outlived their neighbours. Returns how many."""
    count = layout.sizes[cut, TREATED_IN_A]
    for k in range(most):
        index = lowest(queue, padded(count))
        if index >= count or queue[index] == np.inf:
            return k
        grid.centres[k], queue[index] = layout.treated[cut, index], np.inf
    return most


@inner_kernel(forceinline=True)
def _prefetch_fold_a(layout: Layout, cut: int) -> None:
    treated, controls = layout.sizes[cut, TREATED_IN_A], layout.sizes[cut, CONTROLS_IN_A]
    prefetch(layout.treated[cut, :treated])
    prefetch(layout.places_a[cut])
    for row in range(layout.times.shape[1]):
        prefetch(layout.times[cut, row, : padded(max(treated, controls))])


@lean_kernel
def fit_sets(
    values: Singles,
    genes: NDArray[np.int64],
    ends: NDArray[np.int64],
    layout: Layout,
    rules: GridRules,
    scratch: Scratch,
    grid: Grid,
    choices: NDArray[np.float64],
    classes: Members,
) -> None:
    """Fill `choices` (sets × cuts × CHOICE, given as NaN) and `classes` (sets × cuts × words, given as 0).

    Set i is `genes[ends[i] : ends[i + 1]]`.
    """
    distances = scratch.distances
    class_rules = ClassRules(rules.min_share, LARGEST_SHARE, rules.alpha, rules.critical, False, False)
    for number in range(len(choices)):
        squared_distances(values, layout.controls, values, genes[ends[number] : ends[number + 1]], distances)
        for cut in range(choices.shape[1]):
            in_b, in_c = layout.sizes[cut, IN_B], layout.sizes[cut, IN_C]
            fold_b, fold_c = layout.order_b[cut, :in_b], layout.order_c[cut, :in_c]
            # The distances fill the cache, so each cut's layout is sent for ahead of its use.
            prefetch(layout.places_b[cut])
            prefetch(fold_b)
            _compare_with_neighbours(layout, cut, rules.neighbours, scratch)
            prefetch(fold_c)
            prototypes = _choose_prototypes(layout, cut, rules.prototypes, scratch.queue, grid)

            ranks = min(rules.radii, in_b)
            top = scratch.top[: padded(rules.radii)]
            for k in range(prototypes):
                if k % WIDTH == 0:
                    nearest(distances, grid.centres[k:], layout.places_b[cut], in_b, scratch.tile, top)
                for rank in range(ranks):
                    grid.radii[k, rank] = top[rank, k % WIDTH]
            _prefetch_fold_a(layout, (cut + 1) % choices.shape[1])
            k, rank, hazard, p = best_class(distances, fold_b, prototypes, ranks, class_rules, grid)
            if k < 0:
                continue
            choice = choices[number, cut]
            choice[0], choice[1], choice[2], choice[3] = k + 1, rank + 1, hazard, p
            choice[4] = grid.sizes[k, rank] / in_b

            centres, order = grid.centres[: k + 1], grid.order
            size = gather_class(distances, centres, grid.radii, rank, fold_c, classes[number, cut], order)
            treated, all_treated = 0, layout.sizes[cut, TREATED_IN_C]
            for position in range(size):
                treated += order[position, ARM]
            if 0 < treated < all_treated and 0 < size - treated < in_c - all_treated:  # both arms, in and out
                choice[5], choice[6] = exact_hazard(order[:size], grid.everyone, grid.shares)
                choice[7] = size / in_c
