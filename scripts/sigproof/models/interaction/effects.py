"""A Cox model that is a sum of single effects, each averaged over the candidates that could carry it.

The scheme is that of SuSiE (Wang et al. 2020), with score statistics of the partial likelihood.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.stats.curves import Floats

Singles = NDArray[np.float32]

EFFECTS = 8
EFFECT_SD = 0.4  # prior, of the log hazard ratio per standard deviation of a candidate
PATTERN_PRIOR = np.array([0.55, 0.15, 0.15, 0.15])  # both arms alike, treated only, controls only, opposite


class Evidence(NamedTuple):
    """Patterns × candidates."""

    log_factor: Any  # Bayes factor times the pattern's prior
    size: Any  # posterior mean


class SingleEffects:
    """log hazard = stratum's baseline + adjusters + Σ effects, each f(x) · (prognosis + slope · (arm − propensity))."""

    def __init__(self, outcome: pd.DataFrame, propensity: Floats, adjusters: Floats) -> None:
        time, stratum, arm = (outcome[name].to_numpy() for name in ("time", "stratum", "arm"))
        self.event, self.centred_arm = outcome["event"].to_numpy(float), arm - propensity
        self.risk_order = np.lexsort((time, stratum))
        key = (stratum * len(time) + np.unique(time, return_inverse=True)[1])[self.risk_order]
        self.tie_starts, self.tie_ends = key.searchsorted(key), key.searchsorted(key, "right")
        layer = stratum[self.risk_order]
        self.stratum_starts, self.stratum_ends = layer.searchsorted(layer), layer.searchsorted(layer, "right")
        share = arm.mean()
        self.patterns = np.array([[0.7, 0], [share, 1], [1 - share, -1], [0, 1]])
        self.adjusters = np.column_stack([np.ones(len(arm)), arm - share, self.centred_arm, adjusters])
        self.log_hazard = np.zeros(len(arm))
        self.parts = np.zeros((EFFECTS, len(arm)))

    def expected_events(self, log_hazard: Floats) -> Floats:
        """Each patient's cumulative hazard, with Breslow's baseline in each stratum."""
        risk = np.exp((log_hazard - log_hazard.mean()).clip(-6, 6))[self.risk_order]
        total = np.append(0, risk.cumsum())
        steps = self.event[self.risk_order] / (total[self.stratum_ends] - total[self.tie_starts])
        hazard, expected = np.append(0, steps.cumsum()), np.empty(len(risk))
        expected[self.risk_order] = risk * (hazard[self.tie_ends] - hazard[self.stratum_starts])
        return expected

    def linearise(self) -> None:
        """Martingale residuals and their variances at the present fit, less what the adjusters explain."""
        self.weight = self.expected_events(self.log_hazard)
        information = (self.adjusters.T * self.weight) @ self.adjusters + np.eye(self.adjusters.shape[1])
        self.basis = self.adjusters @ np.linalg.inv(np.linalg.cholesky(information)).T
        self.residual = self.unexplained(
            self.event + self.weight * (self.log_hazard - self.parts.sum(axis=0) - 1)
        )

    def unexplained(self, residual: Floats) -> Floats:
        return residual - self.weight * (self.basis @ (self.basis.T @ residual))

    def _evidence(self, scores: Any, information: Any) -> Evidence:
        main, slope = self.patterns.T
        score = self.patterns @ scores
        ratio = 1 + EFFECT_SD**2 * np.maximum(
            np.column_stack([main**2, 2 * main * slope, slope**2]) @ information, 0
        )
        size = EFFECT_SD**2 * score / ratio
        return Evidence((size * score - np.log(ratio)) / 2 + np.log(PATTERN_PRIOR)[:, None], size)

    def screen(self, candidates: Singles) -> Floats:
        """Rough log Bayes factors for one more effect, for candidates × patients of unit variance."""
        powers = self.centred_arm ** np.arange(3)[:, None]
        scores = candidates @ (powers[:2] * self.residual).T.astype(np.float32)
        return self._evidence(scores.T, (powers @ self.weight)[:, None]).log_factor.max(axis=0)

    def fit(self, candidates: Singles, log_prior: Floats, sweeps: int) -> Floats:
        """Refit every effect in turn. Returns each candidate's posterior mean change in log HR of treatment."""
        squares, powers = candidates**2, self.centred_arm ** np.arange(3)[:, None]
        coefs = np.zeros((EFFECTS, 2, len(candidates)))
        for _ in range(sweeps):
            self.linearise()
            vectors = self.basis.T * self.weight
            main, slope = np.split(
                (candidates @ np.vstack([vectors, vectors * powers[1]]).T.astype(np.float32)).T, 2
            )
            explained = [(a * b).sum(axis=0) for a, b in ((main, main), (main, slope), (slope, slope))]
            information = (squares @ (powers * self.weight).T.astype(np.float32)).T - explained
            for effect in range(EFFECTS):
                residual = self.residual + self.unexplained(self.weight * self.parts[effect])
                evidence = self._evidence(
                    (candidates @ (powers[:2] * residual).T.astype(np.float32)).T, information
                )
                log_odds = evidence.log_factor + log_prior
                largest = max(log_odds.max(), 0)
                chance = np.exp(np.maximum(log_odds - largest, -40))
                chance /= chance.sum() + np.exp(-largest)  # even prior odds that the effect is absent
                coefs[effect] = self.patterns.T @ (chance * evidence.size)
                self.parts[effect] = ((coefs[effect].astype(np.float32) @ candidates) * powers[:2]).sum(
                    axis=0
                )
                self.residual = residual - self.unexplained(self.weight * self.parts[effect])
            fitted = self.parts.sum(axis=0)
            working = self.event + self.weight * (self.log_hazard - fitted - 1)
            step = fitted + self.basis @ (self.basis.T @ working) - self.log_hazard
            self.log_hazard += step / max(
                1, step.std() / 0.7
            )  # a full Newton step overshoots a strong effect
        return coefs[:, 1].sum(axis=0)
