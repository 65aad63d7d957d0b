"""The paper's two metrics."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sigproof.stats.concordance import c_index
from sigproof.stats.time_auc import integrated_auc

DAYS_IN_MONTH = 30.5  # as in the authors' code


def accuracy(patients: pd.DataFrame, months: Sequence[float]) -> pd.Series:
    """`iauc` over those months and `c_index`, from `time` in days, `event` and `raw_score`."""
    columns = patients["time"], patients["event"], patients["raw_score"]
    return pd.Series(
        {"iauc": integrated_auc(*columns, DAYS_IN_MONTH * np.array(months)), "c_index": c_index(*columns)}
    )
