"""One gene set on one cut: prototypes from fold A, their number and radii from fold B, a score from fold C."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Singles
from sigproof.kernels.compiled import kernel
from sigproof.kernels.lanes import WIDTH, get_row, load, padded, spread, store, where
from sigproof.models.gesture.candidates import NestedClasses, fit_roughly, lowest_hazard
from sigproof.models.gesture.distances import distance_table, nearest, squared_distances
from sigproof.models.gesture.splits import (
    CONTROLS_IN_A,
    EVENT_RANK,
    IN_B,
    IN_C,
    NULL_MEAN,
    NULL_SD,
    RANK,
    TREATED_IN_A,
    Layout,
)
from sigproof.stats.arm_cox import ARM, PATIENT, exact_hazard

CHOICE = ("k", "radius_rank", "hr_b", "p_b", "share_b", "hr_c", "p_c", "share_c")
LARGEST_SHARE = 0.9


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
    line: Singles
    neighbour_time: NDArray[np.float64]  # by treated patient of fold A
    z: NDArray[np.float64]
    prototypes: NDArray[np.uint32]  # counted from the first treated patient
    prototype_z: NDArray[np.float64]
    radii: Singles  # prototypes × radius ranks, squared
    ranks: Singles  # 1, 2, 3, …
    sizes: NDArray[np.int32]  # prototypes × radius ranks


def room_for_a_set(layout: Layout, rules: GridRules) -> Scratch:
    patients = len(layout.time)
    return Scratch(
        distances=distance_table(patients - layout.controls, patients),
        tile=np.zeros((patients + 4, WIDTH), np.float32),
        top=np.zeros((max(rules.neighbours, rules.radii), WIDTH), np.float32),
        line=np.zeros(padded(patients), np.float32),
        neighbour_time=np.zeros(padded(patients)),
        z=np.zeros(padded(patients)),
        prototypes=np.zeros(rules.prototypes + 1, np.uint32),
        prototype_z=np.zeros(rules.prototypes + 1),
        radii=np.zeros((rules.prototypes, rules.radii), np.float32),
        ranks=np.arange(1, padded(rules.radii) + 1, dtype=np.float32),
        sizes=np.zeros((rules.prototypes, padded(rules.radii)), np.int32),
    )


@kernel(_nrt=False)
def _compare_with_neighbours(layout: Layout, cut: int, rules: GridRules, scratch: Scratch) -> None:
    """For fold A's treated patients: the mean time of the comparable ones among their nearest controls, and z."""
    count = layout.sizes[cut, TREATED_IN_A]
    controls = layout.control[cut, : layout.sizes[cut, CONTROLS_IN_A]]
    control_rank, control_event = layout.control_ranks[cut, RANK], layout.control_ranks[cut, EVENT_RANK]
    top = scratch.top[: rules.neighbours]
    zero = spread(np.float32(0))
    for first in range(0, count, WIDTH):
        nearest(
            scratch.distances,
            layout.treated[cut, first : min(first + WIDTH, count)],
            controls,
            scratch.tile,
            top,
        )
        farthest = get_row(top, len(top) - 1)
        places = zero  # for controls at exactly that distance, who take them in table order
        for rank in range(len(top)):
            places = where(get_row(top, rank) == farthest, places + 1, places)
        own_rank = load(layout.treated_ranks[cut, RANK], first)
        own_event = load(layout.treated_ranks[cut, EVENT_RANK], first)
        total = pairs = spread(0.0)
        for control in range(len(controls)):
            distance = get_row(scratch.tile, control)
            at_edge = distance == farthest
            near = (distance < farthest) | (at_edge & (places > 0))
            places = where(at_edge, places - 1, places)
            counts = near & ((own_rank > control_event[control]) | (own_event < control_rank[control]))
            total = where(counts, total + layout.time[controls[control]], total)
            pairs = where(counts, pairs + 1, pairs)
        store(scratch.neighbour_time, first, total / pairs)
        gain = load(layout.null[cut, NULL_MEAN], first) - total / pairs  # the patient's own time cancels
        store(scratch.z, first, gain / load(layout.null[cut, NULL_SD], first))


@kernel(_nrt=False)
def _rank_prototypes(layout: Layout, cut: int, rules: GridRules, scratch: Scratch) -> int:
    """Keep the patients with the highest z among those who outlived their neighbours. Returns how many."""
    found = 0
    for index in range(layout.sizes[cut, TREATED_IN_A]):
        patient, z = layout.treated[cut, index], np.rint(scratch.z[index] * 1e8)
        to_beat = scratch.prototype_z[found - 1] if found == rules.prototypes else -np.inf
        # The factor keeps a difference of exactly zero from passing through rounding error.
        if (z > to_beat) & (
            layout.time[layout.controls + patient] > scratch.neighbour_time[index] * (1 + 1e-12)
        ):
            place = found
            while place and scratch.prototype_z[place - 1] < z:
                scratch.prototypes[place] = scratch.prototypes[place - 1]
                scratch.prototype_z[place] = scratch.prototype_z[place - 1]
                place -= 1
            scratch.prototypes[place], scratch.prototype_z[place] = patient, z
            found = min(found + 1, rules.prototypes)
    return found


@kernel(_nrt=False)
def _find_entries(
    patients: NDArray[np.uint32], prototypes: int, radii: int, scratch: Scratch, entries: Singles
) -> None:
    """`entries[k - 1, j]` is the first radius rank at which one of the top k prototypes reaches patient j."""
    top = scratch.top[:radii]
    for k in range(prototypes):
        lane = k % WIDTH
        if lane == 0:
            nearest(
                scratch.distances,
                scratch.prototypes[k : min(k + WIDTH, prototypes)],
                patients,
                scratch.tile,
                top,
            )
        for rank in range(radii):
            scratch.radii[k, rank] = top[rank, lane]
        for position in range(len(patients)):
            scratch.line[position] = scratch.tile[position, lane]
        for first in range(0, len(patients), WIDTH):
            distance, entry = load(scratch.line, first), spread(np.float32(1))
            for rank in range(radii):
                entry = where(distance > scratch.radii[k, rank], entry + 1, entry)
            store(entries[k], first, min(entry, load(entries[k - 1], first)) if k else entry)


@kernel(_nrt=False)
def _search_grid(
    layout: Layout, cut: int, prototypes: int, rules: GridRules, scratch: Scratch, candidates: NestedClasses
) -> tuple[int, float, float]:
    size = layout.sizes[cut, IN_B]
    order, radii = layout.order_b[cut, :size], min(rules.radii, size)
    _find_entries(layout.patients_b[cut, :size], prototypes, radii, scratch, candidates.entries)
    count = np.int64(0)
    for k in range(prototypes):
        entry = candidates.entries[k]
        for first in range(0, radii, WIDTH):
            ranks, inside = load(scratch.ranks, first), spread(np.int32(0))
            for position in range(size):
                inside = where(entry[position] <= ranks, inside + 1, inside)
            store(scratch.sizes[k], first, inside)
        start = count
        for rank in range(radii):
            share = scratch.sizes[k, rank] / size
            if share > rules.min_share:
                candidates.row[count], candidates.limit[count] = k, rank + 1
                candidates.precedence[count] = rank * rules.prototypes + k
                count += 1
            if share >= LARGEST_SHARE:
                break
        fit_roughly(order, candidates, start, count)
    best, hazard, p = lowest_hazard(order, candidates, count, rules.alpha, rules.critical)
    return (best, hazard, p) if best >= 0 else lowest_hazard(order, candidates, count, np.inf, 0.0)


@kernel(_nrt=False)
def _fit_cut(
    layout: Layout,
    cut: int,
    rules: GridRules,
    scratch: Scratch,
    candidates: NestedClasses,
    choice: NDArray[np.float64],
    inside: NDArray[np.bool_],
) -> None:
    _compare_with_neighbours(layout, cut, rules, scratch)
    prototypes = _rank_prototypes(layout, cut, rules, scratch)
    best, hazard, p = _search_grid(layout, cut, prototypes, rules, scratch, candidates)
    if best < 0:
        return
    k, rank = candidates.row[best] + 1, int(candidates.limit[best])
    choice[0], choice[1], choice[2], choice[3] = k, rank, hazard, p
    choice[4] = scratch.sizes[k - 1, rank - 1] / layout.sizes[cut, IN_B]
    for prototype in range(k):
        distances, radius = (
            scratch.distances[scratch.prototypes[prototype]],
            scratch.radii[prototype, rank - 1],
        )
        for patient in range(len(inside)):
            inside[patient] |= distances[patient] <= radius

    order = layout.order_c[cut, : layout.sizes[cut, IN_C]]
    members = groups_seen = 0
    for position in range(len(order)):
        member = 1 if inside[order[position, PATIENT]] else 0
        scratch.line[position] = 1 - member
        members += member
        groups_seen |= 1 << (2 * member + order[position, ARM])
    if groups_seen == 0b1111:  # both arms, inside and outside
        choice[5], choice[6] = exact_hazard(order, scratch.line, 0.0, candidates.shares)
        choice[7] = members / len(order)


@kernel(_nrt=False)
def fit_set(
    values: Singles,
    genes: NDArray[np.int64],
    layout: Layout,
    rules: GridRules,
    scratch: Scratch,
    candidates: NestedClasses,
    choices: NDArray[np.float64],
    inside: NDArray[np.bool_],
) -> None:
    """Fill `choices` (cuts × CHOICE, given as NaN) and `inside` (cuts × patients, given as False)."""
    squared_distances(values, layout.controls, values, genes, scratch.distances)
    for cut in range(len(choices)):
        _fit_cut(layout, cut, rules, scratch, candidates, choices[cut], inside[cut])
