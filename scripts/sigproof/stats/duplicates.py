"""Finding samples that were measured, or deposited, twice."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

FEWEST_FEATURES, MOST_FEATURES = 30, 2000  # with fewer, only equal profiles count
_FEWEST_TO_BE_EQUAL = 4  # distinct values
LEAST_CORRELATION = 0.9
# A twin must also be this many times closer than the sample's fifth neighbour, or a tight subtype would count.
NEIGHBOUR, CLOSER = 5, 4


def _profiles(expression: pd.DataFrame) -> NDArray[np.float32]:
    """Ranks within each sample, less each feature's mean: any two samples share their genes' usual levels."""
    ranks = expression.rank(axis=1, pct=True)
    centred = (ranks - ranks.mean()).fillna(0).to_numpy(np.float32)
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)


def _equal(left: pd.DataFrame, right: pd.DataFrame) -> NDArray[np.bool_]:
    rows = np.vstack([left, right])
    keys = np.split(pd.factorize(np.array([row.tobytes() for row in rows], object))[0], [len(left)])
    return keys[0][:, None] == keys[1]


def _alike(left: pd.DataFrame, right: pd.DataFrame | None) -> NDArray[np.bool_]:
    profiles = _profiles(left)
    distance = 1 - profiles @ (profiles if right is None else _profiles(right)).T
    if right is None:
        np.fill_diagonal(distance, np.inf)
    usual = np.partition(distance, NEIGHBOUR - 1, axis=1)[:, [NEIGHBOUR - 1]]
    return (distance < 1 - LEAST_CORRELATION) & (distance * CLOSER < usual)


def _most_variable(expression: pd.DataFrame, other: pd.DataFrame) -> pd.Index:
    spread = expression.iloc[:: max(len(expression) // 200, 1)].var()
    return spread[expression.columns.intersection(other.columns)].fillna(0).nlargest(MOST_FEATURES).index


def closest_samples(expression: pd.DataFrame, other: pd.DataFrame) -> pd.Series:
    """For each sample, the most similar one in `other`."""
    features = _most_variable(expression, other)
    similarity = _profiles(expression[features]) @ _profiles(other[features]).T
    return pd.Series(other.index[similarity.argmax(axis=1)], expression.index)


def duplicate_pairs(expression: pd.DataFrame, other: pd.DataFrame | None = None) -> list[tuple[str, str]]:
    """Pairs within one samples × features table, or between two."""
    candidates = expression if other is None else other
    features = _most_variable(expression, candidates)
    if features.empty:
        return []
    left, right = expression[features], candidates[features]
    twins = _equal(left, right)
    if len(features) >= FEWEST_FEATURES and len(candidates) > NEIGHBOUR + 1:
        twins |= _alike(left, None if other is None else right)
    # Patients with few mutations, or none, have like profiles without being the same.
    for axis, table in enumerate((left, right)):
        distinct = 1 + (np.diff(np.sort(table.to_numpy(), axis=1)) > 0).sum(axis=1)
        twins &= np.expand_dims(distinct >= _FEWEST_TO_BE_EQUAL, 1 - axis)
    rows, columns = np.nonzero(np.triu(twins | twins.T, 1) if other is None else twins)
    return list(zip(expression.index[rows], candidates.index[columns], strict=True))
