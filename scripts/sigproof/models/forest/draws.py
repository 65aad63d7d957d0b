"""Random draws for trees. Each tree has its own stream, so a forest is the same on any number of cores."""

import numpy as np
from numpy.typing import NDArray

from sigproof.kernels.compiled import inlined_kernel, lean_kernel
from sigproof.models.forest.layout import BOOTSTRAP, Data, Rules, Work


@inlined_kernel
def random_bits(state: NDArray[np.uint64]) -> np.uint64:
    """SplitMix64 (Steele, Lea and Flood 2014)."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined_kernel
def start_stream(state: NDArray[np.uint64], seed: int, stream: int) -> None:
    state[0] = np.uint64(seed)
    state[0] = random_bits(state) + np.uint64(stream)
    state[0] = random_bits(state)


@inlined_kernel
def below(state: NDArray[np.uint64], limit: int) -> np.int64:
    return np.int64(((random_bits(state) >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))


@inlined_kernel
def draw_next(state: NDArray[np.uint64], items: NDArray[np.int32], drawn: int, count: int) -> int:
    """One of `items[drawn:count]`, which moves to position `drawn`: a step of the Fisher-Yates shuffle."""
    chosen = drawn + below(state, count - drawn)
    items[drawn], items[chosen] = items[chosen], items[drawn]
    return items[drawn]


@lean_kernel
def draw_bag(data: Data, rules: Rules, work: Work) -> int:
    """Fill `work.counts`, list the drawn samples in `work.rows` in the data's order, and say how many."""
    samples = len(data.order)
    for row in range(len(work.counts)):
        work.counts[row] = 0
    if rules.bag == BOOTSTRAP:
        for _ in range(samples):
            work.counts[data.order[below(work.state, samples)]] += 1
    else:
        for position in range(samples):
            work.spare[position] = data.order[position]
        for drawn in range(rules.bag):
            work.counts[draw_next(work.state, work.spare, drawn, samples)] = 1
    size = 0
    for row in data.order:
        work.rows[size] = row
        size += work.counts[row] > 0
    return size
