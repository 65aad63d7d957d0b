"""Finding the columns that are an outcome in another unit or order, and not merely good markers of it.

A column is a copy if nearly all patients lie on one rising or falling curve against the outcome, and no column
of the table could be expected to do that by chance. A marker, however strong, scatters around its curve.
"""

from bisect import bisect_right
from collections.abc import Iterator
from math import exp, lgamma, log

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
Rows = NDArray[np.intp]

_SCREENED = 128  # patients, however many there are
_MOST_CODES = 10  # that a two-valued outcome can be cut from, as response is from RECIST
_SAME = 0.995  # a correlation that only added noise keeps from 1
_FEWEST_TELLING = 10
_CHANCE, _CHANCE_IF_EXACT = 1e-3, 0.05


def _spread(rows: Rows, count: int) -> Rows:
    return rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).astype(int)]


def _tied(values: NDArray) -> Rows:
    return np.unique(values, return_counts=True)[1]


def _log_factorials(counts: Rows) -> float:
    return sum(lgamma(count + 1) for count in counts[counts > 1])


def _steps(table: Values, low: Rows, high: Rows) -> tuple[Rows, Rows, Rows]:
    """By column, in how many of these pairs it goes its usual way, the other way, and is known."""
    steps = table[high] - table[low]
    up, down = (steps > 0).sum(axis=0), (steps < 0).sum(axis=0)
    return np.maximum(up, down), np.minimum(up, down), (~np.isnan(steps)).sum(axis=0)


def _candidates(table: Values, outcome: Values) -> NDArray[np.bool_]:
    """The columns that deserve a closer look, judged by a few patients in the order of their outcomes."""
    if len(ties := _tied(outcome)) == 2:
        low, high = (np.resize(part, ties.max()) for part in np.split(np.arange(len(outcome)), ties[:1]))
        usual, _, known = _steps(table, low, high)
        return usual > 0.75 * known
    low, high = np.triu_indices(len(outcome), max(len(outcome) // 8, 1))
    far = np.random.default_rng(0).permutation(np.flatnonzero(outcome[low] < outcome[high]))[:_SCREENED]
    usual, contrary, _ = _steps(table, low[far], high[far])
    near = np.flatnonzero(np.diff(outcome))
    _, wobbles, known = _steps(table, near, near + 1)
    return (usual > 50 * contrary) | ((usual > 3 * contrary) & (wobbles <= known / 5))


def _longest_rising(x: Values, y: Values) -> Rows:
    """The most patients among whom x never falls as y rises."""
    order = np.lexsort((x, y))
    ends: list[float] = []
    lengths = []
    for value in x[order].tolist():
        lengths.append(length := bisect_right(ends, value))
        ends[length : length + 1] = [value]
    kept, wanted = [], len(ends) - 1
    for position in reversed(range(len(order))):
        if lengths[position] == wanted:
            kept.append(position)
            wanted -= 1
    return order[kept]


def _follows(flag: Values, other: Values) -> NDArray[np.bool_]:
    """Who has the flag that is usual at their value of `other`. A marker that only responders carry is no copy."""
    high, group = flag == flag.max(), np.unique(other, return_inverse=True)[1]
    return high == (2 * np.bincount(group, high) > np.bincount(group))[group]


def _ranks(values: Values) -> Values:
    _, group, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[group]


def _is_copy(x: Values, y: Values, rivals: int, orders: float) -> bool:
    """`rivals` columns have as few values as x, and `orders` is the log of the ways in which x could be ordered."""
    known = np.isfinite(x)
    x, y = x[known], y[known]
    x_ties, y_ties = _tied(x), _tied(y)
    if min(len(x_ties), len(y_ties)) < 2:
        return False
    telling = len(x) - int(np.r_[x_ties, y_ties].max())  # the patients who do not share the commonest value
    if len(y_ties) > 2 and len(x_ties) <= _MOST_CODES and telling < _FEWEST_TELLING:
        return False  # a rare marker may well be carried by just the first to die
    if len(y_ties) == 2 and len(x_ties) > min(_MOST_CODES, max(len(x) // 4, 2)):
        if abs(np.corrcoef(x, y)[0, 1]) < _SAME:
            return False
        x = (x > (x.min() + x.max()) / 2).astype(float)
    agreement = np.corrcoef(_ranks(x), _ranks(y))[0, 1]
    if abs(agreement) > _SAME and telling >= 2 * _FEWEST_TELLING and not orders:
        return True
    kept = _longest_rising(x if agreement > 0 else -x, y)
    if two_valued := min(len(x_ties), len(y_ties)) == 2:
        kept = kept[_follows(y[kept], x[kept]) if len(y_ties) == 2 else _follows(x[kept], y[kept])]
    n, off = len(kept), len(x) - len(kept)
    if off > telling * (0.05 if two_valued else 0.1):
        return False
    # The chance of this table of counts, given its margins, times the ways to choose the patients set aside.
    margins = _log_factorials(_tied(x[kept])) + _log_factorials(_tied(y[kept]))
    chance = margins - _log_factorials(_tied(x[kept] + 1j * y[kept])) - lgamma(n + 1)
    chance += lgamma(n + off + 1) - lgamma(n + 1) - lgamma(off + 1) + orders + log(2 * max(rivals, 1))
    exact = not off and len(x_ties) == len(y_ties) == 2
    return chance < log(_CHANCE_IF_EXACT if exact else _CHANCE)


def copies(table: Values, outcome: Values, orders: float = 0) -> Iterator[int]:
    """The columns of `table` that copy the outcome, among the patients for whom it is not NaN."""
    rows = np.flatnonzero(np.isfinite(outcome))
    rows = rows[np.argsort(outcome[rows], kind="stable")]
    if len(ties := _tied(outcome[rows])) < 2:
        return
    parts = np.split(rows, ties[:1]) if len(ties) == 2 else [rows]
    screened = np.concatenate([_spread(part, _SCREENED // len(parts)) for part in parts])
    few = table[screened]
    if not len(candidates := np.flatnonzero(_candidates(few, outcome[screened]))):
        return
    steps = np.diff(np.sort(few, axis=0), axis=0)
    levels = 1 + (steps > 0).sum(axis=0)
    rivals = np.searchsorted(np.sort(levels[levels > 1]), levels, side="right")
    # In a tiny cohort, even a perfect fit is no more than chance.
    luck = 2 * exp(_log_factorials(ties) - lgamma(len(rows) + 1))
    candidates = candidates[luck * rivals[candidates] < _CHANCE_IF_EXACT]
    if (
        len(ties) == 2
    ):  # thousands of genes may mark a class, but few have a handful of values or hardly scatter
        tight = np.fmax.reduce(steps[:, candidates]) > np.nansum(steps[:, candidates], axis=0) / 2
        candidates = candidates[(levels[candidates] <= _MOST_CODES) | tight]
    for column in candidates:
        if _is_copy(table[rows, column], outcome[rows], int(rivals[column]), orders):
            yield int(column)


def other_times(table: Values, time: Values) -> Rows:
    """The columns that equal the time for many patients and otherwise lie on one side of it, as PFS does with OS."""
    rows = _spread(np.unique(time, return_index=True)[1], _SCREENED)
    rows = rows[time[rows] > 0]
    excess = table[rows] - time[rows, None]
    equal, above, below = ((test).sum(axis=0) for test in (excess == 0, excess > 0, excess < 0))
    return np.flatnonzero((equal >= max(6, len(rows) / 10)) & (np.minimum(above, below) <= len(rows) / 20))


def other_events(table: Values, event: Values) -> Rows:
    """The two-valued columns that mark everyone with an event, or nobody without, as progression does with death."""
    first = table[_spread(np.arange(len(event)), _SCREENED // 2)]
    few = np.flatnonzero((np.diff(np.sort(first, axis=0), axis=0) > 0).sum(axis=0) <= 1)

    def nested(x: Values) -> bool:
        known = np.isfinite(x)
        sides = [x[known & (event == side)] for side in (0, 1)]
        luck = [(x[known] == side[0]).mean() ** len(side) for side in sides if len(_tied(side)) == 1]
        return len(_tied(x[known])) == 2 and min(luck, default=1) * len(few) < _CHANCE_IF_EXACT

    return few[[nested(table[:, column]) for column in few]] if len(few) else few
