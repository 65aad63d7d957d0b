"""A Cox model that is a sum of single effects, each averaged over the terms that could carry it.

The scheme is SuSiE's (Wang et al. 2020), applied to a quadratic expansion of the partial likelihood.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sigproof.arrays import Floats, Singles

EFFECTS = 10
EFFECT_SD = 0.3  # the prior's, of a log hazard ratio per standard deviation of a term
PATTERN_PRIOR = np.array(
    [0.4, 0.15, 0.15, 0.3]
)  # both arms alike, treated only, controls only, opposite ways

_MOST_SWEEPS, _TOLERANCE = 10, 0.02
_LARGEST_STEP = 0.7  # in the spread of log hazards. A full Newton step overshoots a strong effect.
_LARGEST_LOG_HAZARD = 6


class Fit(NamedTuple):
    slopes: Floats  # each term's posterior mean change in the log hazard ratio of treatment
    left_out: Floats  # each patient's sum of slope × term, less the pull of their own outcome


class RiskSets:
    def __init__(self, outcome: pd.DataFrame) -> None:
        time, stratum = outcome["time"].to_numpy(), outcome["stratum"].to_numpy()
        self.order = np.lexsort((time, stratum))
        self.event, layer = outcome["event"].to_numpy(float)[self.order], stratum[self.order]
        moment = layer * len(time) + np.unique(time, return_inverse=True)[1][self.order]
        self.first_tied, self.after_tied = moment.searchsorted(moment), moment.searchsorted(moment, "right")
        self.first_in_stratum, self.after_stratum = (
            layer.searchsorted(layer),
            layer.searchsorted(layer, "right"),
        )

    def expected_events(self, log_hazard: Floats) -> Floats:
        """Each patient's cumulative hazard, with Breslow's baseline in each stratum."""
        risk = np.exp((log_hazard - log_hazard.mean()).clip(-_LARGEST_LOG_HAZARD, _LARGEST_LOG_HAZARD))[
            self.order
        ]
        total = np.append(0, risk.cumsum())
        hazard = np.append(0, np.cumsum(self.event / (total[self.after_stratum] - total[self.first_tied])))
        expected = np.empty(len(risk))
        expected[self.order] = risk * (hazard[self.after_tied] - hazard[self.first_in_stratum])
        return expected


def _products(terms: Singles, vectors: Floats) -> Floats:
    """Vectors × terms inner products over the patients."""
    return (terms @ vectors.T.astype(np.float32)).T.astype(np.float64, order="C")


class SingleEffects:
    """log hazard = stratum's baseline + arm + adjusters + Σ term · (prognosis + slope · (arm − propensity)).

    Each effect in the sum picks one term and one pattern, which is a ratio of prognosis to slope.
    """

    def __init__(self, outcome: pd.DataFrame, propensity: Floats, adjusters: Floats) -> None:
        arm = outcome["arm"].to_numpy(float)
        share, centred = arm.mean(), arm - propensity
        self.event, self.risk_sets = outcome["event"].to_numpy(float), RiskSets(outcome)
        self.powers = centred ** np.arange(3)[:, None]
        self.patterns = np.array([[1, 0], [share, 1], [1 - share, -1], [0, 1]])
        self.adjusters = np.column_stack([np.ones(len(arm)), arm - share, centred, adjusters])
        self.log_hazard, self.parts = np.zeros(len(arm)), np.zeros((EFFECTS, len(arm)))
        self._expand()
        self._step()

    def _expand(self) -> None:
        """Martingale residuals and their variances, for a least-squares problem around the present fit."""
        self.weight = self.risk_sets.expected_events(self.log_hazard)
        information = (self.adjusters.T * self.weight) @ self.adjusters + np.eye(self.adjusters.shape[1])
        self.basis = self.adjusters @ np.linalg.inv(np.linalg.cholesky(information)).T
        self.residual = self._adjusted(self._working())

    def _working(self) -> Floats:
        return self.event + self.weight * (self.log_hazard - self.parts.sum(axis=0) - 1)

    def _adjusted(self, residual: Floats) -> Floats:
        return residual - self.weight * (self.basis @ (residual @ self.basis))

    def _step(self) -> float:
        """Move the log hazards to the effects and the adjusters' best fit. Returns the distance."""
        step = self.parts.sum(axis=0) + self.basis @ (self._working() @ self.basis) - self.log_hazard
        self.log_hazard += step / max(1, step.std() / _LARGEST_STEP)
        self._expand()
        return float(step.std())

    def _variances(self, information: Floats) -> Floats:
        """Patterns × terms posterior variances, from the information on prognosis, on both and on the slope."""
        main, slope = self.patterns.T
        along = np.column_stack([main**2, 2 * main * slope, slope**2]) @ information
        return 1 / (along.clip(0) + EFFECT_SD**-2)

    @staticmethod
    def _log_odds(scores: Floats, variances: Floats) -> Floats:
        return (variances * scores**2 + np.log(variances / EFFECT_SD**2)) / 2 + np.log(PATTERN_PRIOR)[:, None]

    @property
    def probes(self) -> Floats:
        """Two vectors, whose inner products with a term are its score statistics for prognosis and slope."""
        return self.powers[:2] * self.residual

    def screen(self, products: Floats) -> Floats:
        """Rough log Bayes factors for one more effect, from standardised terms × `probes` inner products."""
        variances = self._variances((self.powers @ self.weight)[:, None])
        return self._log_odds(self.patterns @ products.T, variances).max(axis=0)

    def _information(self, terms: Singles, squares: Singles) -> Floats:
        weighted = self.basis.T * self.weight
        main, slope = np.split(_products(terms, np.vstack([weighted, weighted * self.powers[1]])), 2)
        adjusted = [(a * b).sum(axis=0) for a, b in ((main, main), (main, slope), (slope, slope))]
        return _products(squares, self.powers * self.weight) - adjusted

    def fit(self, terms: Singles, log_prior: Floats) -> Fit:
        """Refit each effect in turn, on centred terms × patients, until the log hazards settle."""
        squares, gains = terms**2, np.zeros_like(self.parts)
        means, second_moments = np.zeros((2, EFFECTS, len(self.patterns), len(terms)))
        for _ in range(_MOST_SWEEPS):
            variances = self._variances(self._information(terms, squares))
            for effect, part in enumerate(self.parts):
                self.residual += self._adjusted(self.weight * part)
                scores = self.patterns @ _products(terms, self.probes)
                log_odds = self._log_odds(scores, variances) + log_prior
                largest = max(log_odds.max(), 0)
                chance = np.exp((log_odds - largest).clip(-40))  # smaller ones would be subnormal, and slow
                chance /= chance.sum() + np.exp(-largest)  # at even prior odds, the effect is absent
                sizes = variances * scores
                means[effect], second_moments[effect] = chance * sizes, chance * (sizes**2 + variances)
                prognosis, gains[effect] = (self.patterns.T @ means[effect]).astype(np.float32) @ terms
                part[:] = prognosis + gains[effect] * self.powers[1]
                self.residual -= self._adjusted(self.weight * part)
            if self._step() < _TOLERANCE:
                break
        # To first order, an outcome moves a posterior mean by its residual times a posterior covariance.
        moments = (self.patterns.T * self.patterns[:, 1]) @ second_moments.sum(axis=0)
        covariance = (moments.astype(np.float32) @ squares * self.powers[:2]).sum(axis=0)
        covariance -= (gains * self.parts).sum(axis=0)
        return Fit(self.patterns[:, 1] @ means.sum(axis=0), gains.sum(axis=0) - covariance * self.residual)
