"""The genes and sets behind a fitted score."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.models.interaction.candidates import Candidates
from sigproof.models.interaction.search import Found

_LEADING, _SHOWN = 20, 200


def importance_table(
    candidates: Candidates, found: Found, among: NDArray[np.intp], names: NDArray, column: str
) -> pd.DataFrame:
    """Over the leading fitted candidates, Σ size of coefficient × squared correlation with the gene or set.

    So a gene or set gets credit for following a module, whichever of several like scores the fit chose.
    """
    if not len(among):
        return pd.DataFrame({column: names, "importance": np.empty(0)})
    sizes = np.abs(found.coefs).sum(axis=0)
    leading = np.argsort(-sizes)[:_LEADING]
    products = candidates.scores[among[0] : among[-1] + 1] @ candidates.scores[found.candidates[leading]].T
    importance = (products / candidates.patients) ** 2 @ sizes[leading]
    shown = np.argsort(-importance, kind="stable")[: min(_SHOWN, np.count_nonzero(importance))]
    return pd.DataFrame({column: names[shown], "importance": importance[shown]})
