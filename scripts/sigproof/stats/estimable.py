"""Which terms of a Cox or logistic regression have an estimate."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats, Integers

DIVERGED = 10  # the standard error of a log ratio per standard deviation


def independent_columns(design: Floats, strata: Integers) -> NDArray[np.bool_]:
    """Those that add something to the strata and to the columns before them."""
    centred = design - pd.DataFrame(design).groupby(strata).transform("mean").to_numpy()
    kept = np.zeros(design.shape[1], bool)
    for column in range(len(kept)):
        left = (
            centred[:, column] - centred[:, kept] @ np.linalg.lstsq(centred[:, kept], centred[:, column])[0]
        )
        kept[column] = np.linalg.norm(left) > 1e-8 * np.linalg.norm(design[:, column])
    return kept


def estimable(
    design: Floats, strata: Integers, fit: Callable[[Floats], tuple[Floats, Floats]]
) -> tuple[Floats, Floats, NDArray[np.bool_]]:
    """Each column's coefficient and standard error by `fit`, and whether it is independent.

    Both are NaN for a column that is not, or that separates the outcomes.
    """
    found, independent = np.full((2, design.shape[1]), np.nan), independent_columns(design, strata)
    if independent.any():
        found[:, independent] = fit(design[:, independent])
    found[:, ~(found[1] * design.std(axis=0) < DIVERGED)] = np.nan
    return found[0], found[1], independent
