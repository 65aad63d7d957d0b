"""Tables as the features × samples numbers that trees read."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.data.outcomes import survival_outcome
from sigproof.errors import InputError, some
from sigproof.models.forest.layout import MAX_LEVELS, Data


def find_levels(table: pd.DataFrame) -> dict[Any, pd.Categorical]:
    """The levels of each column of categories or text. Unordered ones are those that occur."""
    levels = {}
    plain = [dtype for dtype in set(table.dtypes) if pd.api.types.is_numeric_dtype(dtype)]
    for name in table.columns[~table.dtypes.isin(plain).to_numpy()]:
        column = pd.Categorical(table[name])
        column = column if column.ordered else column.remove_unused_categories()
        if len(column.categories) > MAX_LEVELS and not column.ordered:
            raise InputError(
                f"{name!r} has {len(column.categories)} levels, and a forest takes up to {MAX_LEVELS}. "
                "Merge rare levels, or make the column numeric."
            )
        levels[name] = column[:0]
    return levels


def encode(table: pd.DataFrame, levels: dict[Any, pd.Categorical]) -> NDArray[np.float32]:
    """Numbers as float32 and levels by their position. Missing values and unknown levels become NaN."""
    coded = table.copy(deep=False)
    for name in levels.keys() & set(table.columns if levels else ()):
        codes = levels[name].categories.get_indexer(table[name].astype(object))
        coded[name] = np.where(codes < 0, np.nan, codes)
    try:
        with np.errstate(over="ignore"):
            values = np.array(coded.to_numpy(np.float32).T, order="C", copy=None)
    except (TypeError, ValueError):
        numbers = coded.apply(pd.to_numeric, errors="coerce").astype(np.float64)
        text = (numbers.isna() & coded.notna()).any()
        if text.any():
            raise InputError(
                f"X has text in {some(text.index[text])}, which held numbers in training."
            ) from None
        return encode(numbers, {})
    infinite = np.isinf(values).any(axis=1)
    if infinite.any():
        raise InputError(f"X has infinite or huge values in {some(table.columns[infinite])}. Replace them.")
    return np.require(values, requirements="W")


def forest_data(
    table: pd.DataFrame, levels: dict[Any, pd.Categorical], target: NDArray, weight: NDArray, order: NDArray
) -> Data:
    counts = np.zeros(table.shape[1], np.int32)
    for name, column in levels.items():
        counts[table.columns.get_loc(name)] = 0 if column.ordered else len(column.categories)
    return Data(
        encode(table, levels),
        counts,
        target.astype(np.float64),
        weight.astype(np.float64),
        order.astype(np.int32),
    )


def survival_data(X: Any, y: Any, levels: dict[Any, pd.Categorical] | None = None) -> Data:
    """Samples × features and a survival outcome, ready for the functions of `forest.tuning`."""
    table, (time, event) = pd.DataFrame(X), survival_outcome(y)
    if len(table) != len(time) or not len(time):
        raise InputError(f"X has {len(table)} rows and y has {len(time)}. They need the same patients.")
    levels = find_levels(table) if levels is None else levels
    return forest_data(table, levels, time, event, np.argsort(-time, kind="stable"))


def with_features(data: Data, features: NDArray[np.intp]) -> Data:
    if len(features) == len(data.levels):
        return data
    return data._replace(values=data.values[features], levels=data.levels[features])
