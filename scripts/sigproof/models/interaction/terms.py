"""The fitted score: a sum of simple curves, each of one candidate's z-score."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sigproof.arrays import Floats

# Each is bounded, so that no outlier dominates, and has a variance near 1 for a normal z.
CURVES = (
    lambda z: z.clip(-3, 3),
    lambda z: 1.3 * np.tanh(2.5 * (z + 0.6)),
    lambda z: 1.2 * np.tanh(2.5 * z),
    lambda z: 1.3 * np.tanh(2.5 * (z - 0.6)),
    lambda z: 3 * np.exp(-z * z),
)
CURVE_PRIOR = np.array([0.5, 0.1, 0.1, 0.1, 0.2])  # a line, three soft steps and a bump


def curves_of(scores: NDArray[Any]) -> NDArray[Any]:
    """Curves × candidates × patients."""
    return np.stack([curve(scores) for curve in CURVES])


@dataclass
class Terms:
    """`weights`, `columns` and `starts` are the compressed rows of a candidates × features matrix."""

    means: Floats
    weights: Floats
    columns: NDArray[np.integer]
    starts: NDArray[np.integer]
    coefs: Floats  # curves × candidates
    level: float

    def score(self, values: Floats) -> Floats:
        """For patients × features. Each patient's sums run in one order, whoever else is scored."""
        matrix = sparse.csr_array(
            (self.weights, self.columns, self.starts), (len(self.starts) - 1, len(self.means))
        )
        scores = np.ascontiguousarray((matrix @ np.subtract(values.T, self.means[:, None], order="C")).T)
        total = np.full(len(values), self.level)
        for curve, coefs in zip(CURVES, self.coefs, strict=True):
            total += np.multiply(curve(scores[:, coefs != 0]), coefs[coefs != 0], order="C").sum(axis=1)
        return total
