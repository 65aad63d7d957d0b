"""The compiled loops. Rows are padded with zeros to whole lanes.

Every sum runs in a fixed order, so a run's result does not depend on which others are fitted beside it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Floats, Singles
from sigproof.kernels.compiled import inner_kernel, lean_kernel
from sigproof.kernels.lane_math import exp
from sigproof.kernels.lanes import WIDTH, fused, lane_max, lane_sum, load, spread, store

_SMALLEST_LOG_CHANCE = -40.0  # smaller chances would be subnormal, and slow
_NEGLIGIBLE = 1e-6


def whole_lanes(count: int) -> int:
    return count + -count % WIDTH


def in_lanes(rows: NDArray[Any], dtype: type = np.float32, fill: float = 0) -> NDArray[Any]:
    """A copy with the last axis padded."""
    *others, count = rows.shape
    result: NDArray[Any] = np.empty((*others, whole_lanes(count)), dtype)
    result[..., :count], result[..., count:] = rows, fill
    return result


@lean_kernel
def paired_products(rows: Singles, probes: Singles, products: Floats) -> None:
    """For runs × 2 × patients `probes`, fill the runs × 2 × rows inner products. Each row is read once."""
    width = rows.shape[1]
    for row in range(len(rows)):
        for run in range(len(probes)):
            first = second = spread(np.float32(0))
            for at in range(0, width, WIDTH):
                values = load(rows, row * width + at)
                first = fused(values, load(probes, 2 * run * width + at), first)
                second = fused(values, load(probes, (2 * run + 1) * width + at), second)
            products[run, 0, row], products[run, 1, row] = lane_sum(first), lane_sum(second)


@inner_kernel
def _posterior(
    products: Floats, patterns: Floats, variances: Floats, offsets: Floats, means: Floats, squares: Floats
) -> None:
    """One effect's patterns × terms `means` and mean `squares`. Log odds are `offsets` + variance × score² / 2."""
    count, highest = means.shape[1], spread(0.0)
    for pattern in range(len(patterns)):
        for at in range(0, count, WIDTH):
            score = (
                load(products, at) * patterns[pattern, 0] + load(products, count + at) * patterns[pattern, 1]
            )
            place = pattern * count + at
            size = score * load(variances, place)
            log_odds = size * score * 0.5 + load(offsets, place)
            highest = max(highest, log_odds)
            store(means, place, size)
            store(squares, place, log_odds)
    largest, sums = lane_max(highest), spread(0.0)
    for place in range(0, means.size, WIDTH):
        odds = exp(max(load(squares, place) - largest, _SMALLEST_LOG_CHANCE))
        sums = sums + odds
        store(squares, place, odds)
    total = lane_sum(sums) + np.exp(-largest)  # at even prior odds, the effect is absent
    for place in range(0, means.size, WIDTH):
        chance, size = load(squares, place) * (1 / total), load(means, place)
        store(means, place, chance * size)
        store(squares, place, chance * (size * size + load(variances, place)))


@inner_kernel
def _combine(terms: Singles, patterns: Floats, means: Floats, fitted: Singles) -> None:
    """Fill in each patient's prognosis and slope."""
    width = terms.shape[1]
    for at in range(0, 2 * width, WIDTH):
        store(fitted, at, spread(np.float32(0)))
    for term in range(len(terms)):
        prognosis = slope = 0.0
        for pattern in range(len(patterns)):
            prognosis += patterns[pattern, 0] * means[pattern, term]
            slope += patterns[pattern, 1] * means[pattern, term]
        if abs(prognosis) + abs(slope) > _NEGLIGIBLE:
            for at in range(0, width, WIDTH):
                values = load(terms, term * width + at)
                store(fitted, at, fused(values, prognosis, load(fitted, at)))
                store(fitted, width + at, fused(values, slope, load(fitted, width + at)))


@inner_kernel
def _shift(residual: Floats, part: Floats, sign: float, weight: Floats, basis: Floats) -> None:
    """Add sign × weight × part to the residual, less what the adjusters, the rows of `basis`, would take up."""
    for patient in range(len(residual)):
        residual[patient] += sign * weight[patient] * part[patient]
    for row in range(len(basis)):
        taken = 0.0
        for patient in range(len(residual)):
            taken += sign * weight[patient] * part[patient] * basis[row, patient]
        for patient in range(len(residual)):
            residual[patient] -= taken * weight[patient] * basis[row, patient]


@lean_kernel
def sweep(
    terms: Singles,
    prior: tuple[Floats, Floats, Floats],
    problem: tuple[Floats, Floats, Floats, Floats],
    effects: tuple[Floats, Floats, Floats, Floats],
    scratch: tuple[Singles, Floats, Singles],
) -> None:
    """Refit each effect in turn to what the others leave, in a weighted least-squares problem."""
    patterns, variances, offsets = prior
    residual, weight, basis, centred_arm = problem
    means, squares, parts, gains = effects
    probes, products, fitted = scratch
    for effect in range(len(parts)):
        _shift(residual, parts[effect], 1.0, weight, basis)
        for patient in range(len(residual)):
            probes[0, 0, patient] = residual[patient]
            probes[0, 1, patient] = residual[patient] * centred_arm[patient]
        paired_products(terms, probes, products)
        _posterior(products, patterns, variances, offsets, means[effect], squares[effect])
        _combine(terms, patterns, means[effect], fitted)
        for patient in range(len(residual)):
            gains[effect, patient] = fitted[1, patient]
            parts[effect, patient] = fitted[0, patient] + fitted[1, patient] * centred_arm[patient]
        _shift(residual, parts[effect], -1.0, weight, basis)
