"""A score that a spreadsheet can compute."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats

CONSTANT = "(constant)"
_DIGITS = 3


def rounded(weights: Floats) -> Floats:
    """To three digits of the largest. Those that lose most by rounding down go up, until the sum is 0 again."""
    if not weights.any():
        return weights
    decimals = _DIGITS - 1 - int(np.floor(np.log10(np.abs(weights).max())))
    units = weights * 10.0**decimals
    whole = np.floor(units)
    whole[np.argsort(whole - units, kind="stable")[: round(-whole.sum())]] += 1
    return np.round(whole / 10.0**decimals, decimals)


@dataclass(frozen=True, eq=False)
class PanelFormula:
    features: NDArray[Any]
    weights: Floats
    constant: float  # gives the average training patient the score 0
    sd: Floats  # of each feature in the training patients

    def scores(self, values: NDArray[Any]) -> Floats:
        """For samples × `features`."""
        return self.constant + np.multiply(values, self.weights, order="C").sum(axis=1)

    def table(self) -> pd.DataFrame:
        return pd.DataFrame({"feature": [*self.features, CONSTANT], "weight": [*self.weights, self.constant]})
