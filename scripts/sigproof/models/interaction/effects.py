"""A model of risk that is a sum of single effects, each averaged over the terms that could carry it.

The scheme is SuSiE's (Wang et al. 2020), applied to a quadratic expansion of the likelihood.
"""

from typing import NamedTuple

import numpy as np

from sigproof.arrays import Floats, Singles
from sigproof.models.interaction.likelihoods import Likelihood
from sigproof.models.interaction.sweeps import in_lanes, sweep, whole_lanes

EFFECTS = 10
EFFECT_SD = 0.3  # the prior's, of a log hazard ratio per standard deviation of a term
# Both arms alike, treated only, controls only, opposite ways.
PATTERN_PRIOR = np.array([0.4, 0.15, 0.15, 0.3])

_MOST_SWEEPS, _TOLERANCE = 10, 0.02
_LARGEST_STEP = 0.7  # in the spread of log hazards. A full Newton step overshoots a strong effect.


class Fit(NamedTuple):
    slopes: Floats  # each term's posterior mean change in the treatment's effect on risk
    left_out: Floats  # each patient's sum of slope × term, less the pull of their own outcome


class SingleEffects:
    """risk = arm + adjusters + Σ term · (prognosis + slope · (arm − propensity)).

    Each effect in the sum picks one term and one pattern, which is a ratio of prognosis to slope.
    """

    def __init__(self, likelihood: Likelihood, arm: Floats, propensity: Floats, adjusters: Floats) -> None:
        """`adjusters` has a column for each patient."""
        share, centred = arm.mean(), arm - propensity
        self.likelihood, self.prior_variance = likelihood, (EFFECT_SD * likelihood.unit) ** 2
        self.powers = np.array([np.ones(len(arm)), centred, centred**2])
        self.patterns = np.array([[1, 0], [share, 1], [1 - share, -1], [0, 1]])
        main, slope = self.patterns.T
        self._along = np.column_stack([main**2, 2 * main * slope, slope**2])
        self.adjusters = np.vstack([self.powers[:2], arm - share, adjusters]) * likelihood.unit
        self.risk, self.parts = np.zeros(len(arm)), np.zeros((EFFECTS, len(arm)))
        self._expand()
        self._step()

    def _expand(self) -> None:
        """Set up a weighted least-squares problem around the present fit."""
        self._gradient, self.weight = self.likelihood.expand(self.risk)
        information = (self.adjusters * self.weight) @ self.adjusters.T + np.eye(len(self.adjusters))
        self.basis = np.linalg.inv(np.linalg.cholesky(information)) @ self.adjusters
        working = self._working()
        self.residual = working - self.weight * (self.basis @ working @ self.basis)

    def _working(self) -> Floats:
        return self._gradient + self.weight * (self.risk - self.parts.sum(axis=0))

    def _step(self) -> float:
        """Move the risks to the effects and the adjusters' best fit. Returns the distance."""
        step = self.parts.sum(axis=0) + self.basis @ self._working() @ self.basis - self.risk
        distance = np.sqrt(step @ step / len(step)) / self.likelihood.unit
        self.risk += step / max(1, distance / _LARGEST_STEP)
        self._expand()
        return float(distance)

    def _posterior(self, information: Floats) -> tuple[Floats, Floats]:
        """Patterns × terms variances and base log odds, from the information on prognosis, both and slope."""
        shrinkage = 1 / ((self._along @ information).clip(0) * self.prior_variance + 1)
        return shrinkage * self.prior_variance, np.log(shrinkage) / 2 + np.log(PATTERN_PRIOR)[:, None]

    @property
    def probes(self) -> Singles:
        """Two vectors, whose inner products with a term are its score statistics for prognosis and slope."""
        return in_lanes(self.powers[:2] * self.residual)

    def screen(self, products: Floats) -> Floats:
        """Rough log Bayes factors for one more effect, from `probes` × standardised terms inner products."""
        variances, offsets = self._posterior((self.powers @ self.weight)[:, None])
        log_odds = (self.patterns * np.sqrt(variances / 2)) @ products
        log_odds *= log_odds
        log_odds += offsets
        return log_odds.max(axis=0)

    def _information(self, terms: Singles, squares: Singles) -> Floats:
        weighted = self.basis * self.weight
        products = (terms @ in_lanes(np.vstack([weighted, weighted * self.powers[1]])).T).T
        main, slope = products[: len(weighted)], products[len(weighted) :]
        adjusted = [(a * b).sum(axis=0) for a, b in ((main, main), (main, slope), (slope, slope))]
        return (squares @ in_lanes(self.powers * self.weight).T).T - adjusted

    def fit(self, terms: Singles, log_prior: Floats) -> Fit:
        """Refit each effect in turn, on centred and padded terms × patients, until the risks settle."""
        count, patients = len(terms), len(self.risk)
        squares, gains = terms**2, np.zeros_like(self.parts)
        means, second_moments = np.zeros((2, EFFECTS, len(self.patterns), whole_lanes(count)))
        probes, fitted = np.zeros((2, 2, terms.shape[1]), np.float32)
        scratch = probes[None], np.zeros((1, 2, whole_lanes(count))), fitted
        for _ in range(_MOST_SWEEPS):
            variances, offsets = self._posterior(self._information(terms, squares))
            prior = self.patterns, in_lanes(variances, float), in_lanes(offsets + log_prior, float, -np.inf)
            problem = self.residual, self.weight, self.basis, self.powers[1]
            sweep(terms, prior, problem, (means, second_moments, self.parts, gains), scratch)
            if self._step() < _TOLERANCE:
                break
        # To first order, an outcome moves a posterior mean by its residual times a posterior covariance.
        moments = (self.patterns.T * self.patterns[:, 1]) @ second_moments.sum(axis=0)[:, :count]
        covariance = ((moments.astype(np.float32) @ squares)[:, :patients] * self.powers[:2]).sum(axis=0)
        covariance -= (gains * self.parts).sum(axis=0)
        slopes = self.patterns[:, 1] @ means.sum(axis=0)[:, :count]
        return Fit(slopes, gains.sum(axis=0) - covariance * self.residual)
