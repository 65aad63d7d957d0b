"""Random folds that are alike."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

HR_TOLERANCE = 0.05
BATCHES, DRAWS_PER_BATCH = 10, 20  # a small cohort may have no balanced cut, so the search is bounded


def stratified_folds(
    cells: NDArray[np.int64], folds: int, rng: np.random.Generator, draws: int
) -> NDArray[np.int64]:
    """Draws × patients fold numbers, with the patients of each cell dealt evenly."""
    dealing_order = np.argsort(cells + rng.random((draws, len(cells))), axis=1)
    dealt = np.empty_like(dealing_order)
    np.put_along_axis(dealt, dealing_order, np.arange(len(cells)) % folds, axis=1)
    return dealt


def balanced_folds(
    outcome: pd.DataFrame, cells: NDArray[np.int64], folds: int, rng: np.random.Generator
) -> NDArray[np.int64]:
    """Stratified folds, redrawn until their HRs lie within 0.05 (Ubels 2018), or else the best draw."""
    from sigproof.stats.arm_cox import group_hazards, is_estimate, risk_order

    order = risk_order(outcome)
    best, best_spread = None, np.inf
    for _ in range(BATCHES):
        draws = stratified_folds(cells, folds, rng, DRAWS_PER_BATCH)
        hazards = group_hazards(order, draws, folds)[..., 0]
        spread = np.where(is_estimate(hazards).all(axis=1), np.ptp(hazards, axis=1), np.inf)
        if best is None or spread.min() < best_spread:
            best, best_spread = draws[spread.argmin()], spread.min()
        if best_spread <= HR_TOLERANCE:
            break
    assert best is not None
    return best
