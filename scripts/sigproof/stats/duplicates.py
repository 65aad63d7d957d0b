"""Finding samples that were measured, or deposited, twice."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

FEWEST_FEATURES, MOST_FEATURES = 30, 2000
LEAST_CORRELATION = 0.9
# A twin must also be this many times closer than the sample's fifth neighbour, or a tight subtype would count.
NEIGHBOUR, CLOSER = 5, 4


def _profiles(expression: pd.DataFrame) -> NDArray[np.float32]:
    """Ranks within each sample, less each feature's mean: any two samples share their genes' usual levels."""
    ranks = expression.rank(axis=1, pct=True)
    centred = (ranks - ranks.mean()).fillna(0).to_numpy(np.float32)
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)


def duplicate_pairs(expression: pd.DataFrame, other: pd.DataFrame | None = None) -> list[tuple[str, str]]:
    """Pairs within one samples × features table, or between two. Empty where there are too few features to tell."""
    shared = expression.columns if other is None else expression.columns.intersection(other.columns)
    candidates = expression if other is None else other
    if len(shared) < FEWEST_FEATURES or len(candidates) <= NEIGHBOUR + 1:
        return []
    spread = expression.iloc[:: max(len(expression) // 200, 1)].var()
    features = spread[shared].nlargest(MOST_FEATURES).index
    profiles = _profiles(expression[features])
    distance = 1 - profiles @ (profiles if other is None else _profiles(other[features])).T
    if other is None:
        np.fill_diagonal(distance, np.inf)
    usual = np.partition(distance, NEIGHBOUR - 1, axis=1)[:, [NEIGHBOUR - 1]]
    twins = (distance < 1e-5) | ((distance < 1 - LEAST_CORRELATION) & (distance * CLOSER < usual))
    rows, columns = np.nonzero(np.triu(twins | twins.T) if other is None else twins)
    return list(zip(expression.index[rows], candidates.index[columns], strict=True))
