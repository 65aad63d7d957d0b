# numba's type hints give intrinsics one argument too many.
"""Finding a node's best split among random features."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from sigproof.kernels.compiled import inlined_kernel, lean_kernel
from sigproof.kernels.lanes import (
    WIDTH,
    any_lane,
    gather,
    lane_max,
    lane_min,
    load,
    padded,
    spread,
    store,
    where,
)
from sigproof.models.forest.criteria import NOT_ALLOWED, gains_at, gains_from_sums
from sigproof.models.forest.draws import below, draw_next, random_bits
from sigproof.models.forest.layout import (
    DIGITS,
    LEAF,
    LOG_RANK,
    Data,
    Rules,
    Work,
)

SORT_FROM = 250  # below this many rows, trying every cut on every row beats sorting
_SMALL_NODE = 512
_FEW_CUTS = 3 * WIDTH
_LANE = np.arange(WIDTH, dtype=np.int32)


@intrinsic
def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(start, [arguments[1]]), ir.IntType(8).as_pointer())
        option = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, option, option, option])
        read_data_into_all_caches = [option(0), option(3), option(1)]
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(function, [address, *read_data_into_all_caches])

    return types.void(array, types.intp), emit


@inlined_kernel
def _gather(data: Data, work: Work, feature: int, upcoming: int, start: int, size: int) -> tuple[Any, Any]:
    """Copy a feature to `work.x`. Gives its largest value (NaN if it is constant) and a donor's value.

    The donor is a random row with a value. Missing values take the donor's, now and in prediction.
    """
    column, rows = data.values[feature], work.rows[start : start + size]
    ahead = data.values[upcoming]  # with thousands of genes, waiting for memory would take half the time
    for index in range(0, min(len(ahead), WIDTH * size), WIDTH):
        _prefetch(ahead, index if len(ahead) <= WIDTH * size else rows[index // WIDTH])
    low, high, missing = spread(np.float32(np.inf)), spread(np.float32(-np.inf)), spread(False)
    for block in range(0, size, WIDTH):
        # The last vector is filled up with the first row's value.
        values = where(load(_LANE, 0) < np.int32(size - block), gather(column, rows, block), column[rows[0]])
        store(work.x, block, values)
        low, high, missing = min(values, low), max(values, high), missing | (values != values)
    lowest, highest = lane_min(low), lane_max(high)
    if not lowest < highest:
        return NOT_ALLOWED, NOT_ALLOWED
    donor = NOT_ALLOWED
    while np.isnan(donor):
        donor = work.x[below(work.state, size)]
    if any_lane(missing):
        for position in range(padded(size)):
            work.x[position] = donor if np.isnan(work.x[position]) else work.x[position]
    return highest, donor


@inlined_kernel
def _occurs_earlier(x: NDArray[np.float32], size: int, position: int) -> bool:
    """In a small node it looks at every row: a loop of steady length beats a shorter one of random length."""
    rows, found = load(_LANE, 0), spread(False)
    if size <= _SMALL_NODE:
        for block in range(0, size, WIDTH):
            found |= (load(x, block) == x[position]) & (rows < np.int32(position))
            rows += np.int32(WIDTH)
        return any_lane(found)
    for block in range(position // WIDTH * WIDTH, -1, -WIDTH):  # backwards, so that ties take linear time
        if any_lane((load(x, block) == x[position]) & (rows < np.int32(position - block))):
            return True
    return False


@lean_kernel
def _list_other_cuts(
    x: NDArray[np.float32], size: int, highest: float, cuts: NDArray[np.float32], count: int, most: int
) -> int:
    """Append the values that `cuts[:count]` lacks, the largest excepted, until it holds more than `most`."""
    for block in range(0, size, WIDTH):
        values = load(x, block)
        unlisted = values < highest
        for index in range(count):
            unlisted &= values != cuts[index]
        while any_lane(unlisted):
            cuts[count] = lane_min(where(unlisted, values, highest))
            unlisted &= values != cuts[count]
            count += 1
            if count > most:
                return count
    return count


@inlined_kernel
def _draw_cuts(work: Work, size: int, highest: float, wanted: int) -> int:
    """Distinct values, the largest excepted, each as likely: only a value's first row may put it forward."""
    count = 0
    for drawn in range(size):
        position = np.int64(draw_next(work.state, work.spare, drawn, size))
        if work.x[position] < highest and not _occurs_earlier(work.x, size, position):
            work.cuts[count] = work.x[position]
            count += 1
            if count == wanted:
                break
        elif drawn - count == 1:  # a second miss shows ties, and there may be too few values to draw from
            listed = _list_other_cuts(work.x, size, highest, work.cuts, np.int64(count), wanted)
            if listed <= wanted:
                return listed
    return count


@intrinsic
def _sort_key(_: Any, value: Any) -> Any:
    """The bits of a float32, as an unsigned number that sorts as it does."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], ir.IntType(32))
        return builder.xor(bits, builder.or_(builder.ashr(bits, bits.type(31)), bits.type(-(2**31))))

    return types.uint32(types.float32), emit


@lean_kernel
def _sum_in_order(work: Work, size: int) -> None:
    """Radix-sort the values into `work.cuts`, with the three sums left of each cut in `work.sums`."""
    order, other, tallies, stride = work.spare, work.ranked, work.tallies, len(work.x)
    for shift in range(0, 32, 8):
        for digit in range(DIGITS):
            tallies[digit] = 0
        for position in range(size):
            tallies[np.uint8(_sort_key(work.x[position]) >> shift)] += 1
        before = 0
        for digit in range(DIGITS):
            before, tallies[digit] = before + tallies[digit], before
        for position in range(size):
            byte = np.uint8(_sort_key(work.x[np.uint32(order[position])]) >> shift)
            other[np.uint32(tallies[byte])] = order[position]
            tallies[byte] += 1
        order, other = other, order
    first, second = 0.0, 0.0
    for rank in range(size):
        first += work.first[order[rank]]
        second += work.second[order[rank]]
        work.cuts[rank] = work.x[order[rank]]
        tied = rank + 1 < size and work.x[order[rank + 1]] == work.cuts[rank]
        work.sums[rank] = NOT_ALLOWED if tied else rank + 1
        work.sums[stride + rank], work.sums[2 * stride + rank] = first, second


@inlined_kernel
def _best_cut(rules: Rules, work: Work, size: int, highest: float, best: float) -> tuple[Any, Any]:
    """The gain and place of the best cut in `work.x`, if it beats `best`. The lowest cut wins a tie."""
    cuts, count, cut, stride, in_order = work.cuts, size, NOT_ALLOWED, len(work.x), False
    if 0 < rules.nsplit < size:
        count = _draw_cuts(work, size, highest, rules.nsplit)
    else:
        if size > _FEW_CUTS and _occurs_earlier(work.x, size, size - 1):
            count = _list_other_cuts(work.x, size, highest, cuts, np.int64(0), np.int64(_FEW_CUTS))
        if count > _FEW_CUTS or count == size:
            count, in_order = size, rules.nsplit == 0 and size >= SORT_FROM and rules.criterion != LOG_RANK
            if in_order:
                _sum_in_order(work, size)
            else:
                cuts = work.x
    for block in range(0, count, WIDTH):
        if in_order:
            first, second = load(work.sums, stride + block), load(work.sums, 2 * stride + block)
            gains = gains_from_sums(rules, work, size, load(work.sums, block), first, second)
        else:
            gains = gains_at(rules, work, size, load(cuts, block))
        if any_lane((gains >= best) & (load(_LANE, 0) < np.int32(count - block))):
            store(work.gains, 0, gains)
            for lane in range(min(WIDTH, count - block)):
                if work.gains[lane] > best or (work.gains[lane] == best and cuts[block + lane] < cut):
                    best, cut = work.gains[lane], cuts[block + lane]
    return best, cut


@lean_kernel
def _best_subset(rules: Rules, work: Work, size: int, donor: float, best: float) -> tuple[float, int]:
    """As `_best_cut`, for a factor: every way to halve its levels, or `nsplit` random ways if there are more."""
    codes, present, levels = work.cuts, 0, 0
    for position in range(size):
        codes[position] = work.x[position]
        levels += 1 - ((present >> int(codes[position])) & 1)
        present |= 1 << int(codes[position])
    free = present & (present - 1)  # the first level stays right, so that no partition comes twice
    partitions, limit = (1 << (levels - 1)) - 1, rules.nsplit if rules.nsplit else size
    subset, chosen = 0, 0
    for _ in range(min(partitions, limit)):
        subset = (subset - free) & free if partitions <= limit else 0
        while subset == 0:
            subset = int(np.int64(random_bits(work.state))) & free
        for position in range(size):
            work.x[position] = 1 - ((subset >> int(codes[position])) & 1)
        store(work.gains, 0, gains_at(rules, work, size, spread(np.float32(0))))
        if work.gains[0] > best:
            best, chosen = work.gains[0], subset
    # Levels that the node lacks go with the donor, as missing values do.
    return best, chosen | ~present if (chosen >> int(donor)) & 1 else chosen


@lean_kernel
def choose_split(data: Data, rules: Rules, work: Work, node: np.void, offered: int) -> int:
    """Write the best split into `node`, which stays a leaf if there is none.

    Features come from `work.features[:offered]`; the result is how many are still offered below. Survival
    trees retire a constant feature (randomForestSRC). Others draw on until one varies (scikit-learn).
    """
    start, size = np.int64(node["start"]), np.int64(node["stop"] - node["start"])
    for position in range(size):
        work.spare[position] = position
    survival = rules.criterion == LOG_RANK
    best, tried, varied = np.float32(-np.inf), np.int64(0), False
    upcoming = np.int64(draw_next(work.state, work.features, tried, offered)) if offered else 0
    while tried < offered and (tried < rules.mtry or not (survival or varied)):
        feature = upcoming
        tried += 1
        if tried < offered:
            upcoming = np.int64(draw_next(work.state, work.features, tried, offered))
        highest, donor = _gather(data, work, feature, upcoming, start, size)
        if np.isnan(highest):
            work.features[tried - 1] = ~feature if survival else feature  # marked for retirement
            continue
        varied = True
        if data.levels[feature]:
            gain, subset = _best_subset(rules, work, size, donor, best)
            cut, donor_left = np.float32(0), (subset >> int(donor)) & 1 != 0
        else:
            gain, cut = _best_cut(rules, work, size, highest, best)
            subset, donor_left = 0, donor <= cut
        if gain > best:
            best = gain
            node["feature"], node["cut"], node["subset"] = feature, cut, subset
            node["missing_left"] = donor_left
    if node["feature"] != LEAF:
        node["value"] = best
    for position in range(tried - 1, -1, -1):
        if work.features[position] < 0:
            offered -= 1
            work.features[position], work.features[offered] = work.features[offered], ~work.features[position]
    return offered
