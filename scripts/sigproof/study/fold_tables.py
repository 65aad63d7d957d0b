"""The tables that folds produce, each with the columns `model`, `repeat` and `fold`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

Tables = dict[str, pd.DataFrame]
PREDICTION_COLUMNS = ["model", "repeat", "fold", "sample", "score", "class"]


def _in_order(table: pd.DataFrame) -> pd.DataFrame:
    """By model as first listed, repeat and fold, so that the way jobs were cut leaves no trace."""
    keys = [pd.factorize(table["model"])[0], table["repeat"], table["fold"].str.len(), table["fold"]]
    order = pd.DataFrame(dict(enumerate(keys))).sort_values([0, 1, 2, 3], kind="stable").index
    return table.loc[order].reset_index(drop=True)


def join_tables(parts: Sequence[Tables]) -> Tables:
    joined = {}
    for name in dict.fromkeys(name for part in parts for name in part):
        tables = [part[name] for part in parts if name in part]
        filled = [table for table in tables if len(table)]
        joined[name] = _in_order(pd.concat(filled, ignore_index=True)) if filled else tables[0]
    return joined


def survival_table(estimator: Any, X: pd.DataFrame, times: np.ndarray) -> pd.DataFrame:
    """Predicted `survival` by `sample` and `time`."""
    curves = pd.DataFrame(np.asarray(estimator.predict_survival(X, times)), X.index, times)
    return curves.rename_axis(index="sample", columns="time").stack().reset_index(name="survival")
