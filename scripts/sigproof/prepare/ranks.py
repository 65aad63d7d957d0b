"""Replacing the values of each sample by what stands at their rank."""

import numpy as np

from sigproof.arrays import Floats
from sigproof.prepare.block import Positions


def _in_order(values: Floats) -> tuple[Positions, Floats]:
    """The flat positions that sort each row, and the sorted rows.

    Sorting is several times quicker than argsort, so each value carries its column in its last bits.
    """
    count, width = values.shape
    last_bits = (1 << (width - 1).bit_length()) - 1
    bits = values.view(np.int64)
    order = bits ^ (bits >> 63 & np.iinfo(np.int64).max)  # whole numbers in the order of the floats
    order &= ~last_bits
    order |= np.arange(width)
    order.sort(axis=1)
    order &= last_bits
    order += np.arange(count)[:, None] * width
    ordered = values.take(order)
    for row in np.flatnonzero((ordered[:, 1:] < ordered[:, :-1]).any(axis=1)):  # the lost bits mattered
        mended = ordered[row].argsort(kind="stable")
        order[row], ordered[row] = order[row, mended], ordered[row, mended]
    return order, ordered


def with_halves(target: Floats) -> Floats:
    """Mean ranks are whole or half numbers, so a table with the halfway points serves every sample."""
    halves = np.empty(2 * len(target) - 1)
    halves[::2], halves[1::2] = target, np.diff(target) / 2 + target[:-1]
    return halves


def replace_by_rank(values: Floats, halves: Floats) -> None:
    """In each row, the value of rank r (from 0) becomes `halves[2r]`. Ties share their mean rank."""
    order, ordered = _in_order(values)
    width = values.shape[1]
    new = np.ones(values.shape, bool)
    np.not_equal(ordered[:, 1:], ordered[:, :-1], out=new[:, 1:])
    starts = np.flatnonzero(new)
    if len(starts) == values.size:
        values.reshape(-1)[order] = halves[::2]
        return
    lengths = np.diff(starts, append=values.size)
    starts -= starts // width * width
    values.reshape(-1)[order.reshape(-1)] = halves.take(2 * starts + lengths - 1).repeat(lengths)
