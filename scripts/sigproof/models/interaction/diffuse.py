"""One more effect, spread thinly over all genes: a ridge regression on their leading principal components."""

import numpy as np

from sigproof.arrays import Floats, Singles

DIFFUSE_SDS = np.array([0.25, 0.5])  # of the log hazard ratio among patients. Each is as likely.
DIFFUSE_PRIOR = np.array([0.2, 0.075, 0.075, 0.15])  # for each pattern; otherwise the effect is absent

_RIDGE, _LEAST_VARIANCE = 0.01, 1e-4


class Diffuse:
    """The components are rebuilt from some `lines`: the modules', so that scoring need not read every gene.

    factors: patients × any number, whose product with their transpose is the covariance among patients.
    components: standardised and uncorrelated rows; shares: of the genes' variance; weights: lines × components.
    """

    def __init__(self, lines: Singles, factors: Singles, patients: int) -> None:
        rows = lines[:, :patients].astype(float)
        weights = np.linalg.solve(rows @ rows.T + _RIDGE * patients * np.eye(len(rows)), rows @ factors)
        rebuilt = weights.T @ rows
        variances, axes = np.linalg.eigh(rebuilt @ rebuilt.T / patients)
        kept = variances > _LEAST_VARIANCE
        self.weights: Floats = weights @ axes[:, kept] / np.sqrt(variances[kept])
        self.components: Singles = (self.weights.T @ lines).astype(np.float32)
        self.shares: Floats = variances[kept]

    def posterior(self, scores: Floats, information: Floats, unit: float) -> tuple[Floats, Floats]:
        """The patterns × components means and mean squares, from their score statistics and information."""
        prior = (DIFFUSE_SDS[:, None, None] * unit) ** 2 * self.shares
        shrinkage = 1 / (1 + information * prior)
        sizes = shrinkage * prior * scores
        log_odds = (np.log(shrinkage) + sizes * scores).sum(axis=2) / 2 + np.log(
            DIFFUSE_PRIOR / len(DIFFUSE_SDS)
        )
        largest = max(log_odds.max(), 0)
        chance = np.exp(log_odds - largest)[..., None]
        chance /= chance.sum() + (1 - DIFFUSE_PRIOR.sum()) * np.exp(-largest)
        return (chance * sizes).sum(axis=0), (chance * (sizes**2 + shrinkage * prior)).sum(axis=0)
