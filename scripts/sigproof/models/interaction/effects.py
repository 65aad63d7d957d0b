"""A model of risk that is a sum of single effects, each averaged over the terms that could carry it.

The scheme is SuSiE's (Wang et al. 2020), applied to a quadratic expansion of the likelihood.
"""

from typing import NamedTuple

import numpy as np

from sigproof.arrays import Floats, Singles
from sigproof.models.interaction.diffuse import Diffuse
from sigproof.models.interaction.likelihoods import Likelihood
from sigproof.models.interaction.sweeps import in_lanes, sweep, whole_lanes

# In a large cohort, prognosis alone can take many effects.
FEWEST_EFFECTS, MOST_EFFECTS, PATIENTS_PER_EFFECT = 10, 40, 100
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
        self.likelihood = likelihood
        self.powers = np.array([np.ones(len(arm)), centred, centred**2])
        self.patterns = np.array([[1, 0], [share, 1], [1 - share, -1], [0, 1]])
        main, slope = self.patterns.T
        self._along = np.column_stack([main**2, 2 * main * slope, slope**2])
        self.adjusters = np.vstack([self.powers[:2], arm - share, adjusters]) * likelihood.unit
        effects = np.clip(len(arm) // PATIENTS_PER_EFFECT, FEWEST_EFFECTS, MOST_EFFECTS)
        self.risk, self.parts = np.zeros(len(arm)), np.zeros((effects, len(arm)))
        self.moved = np.inf  # the spread of the last fit's change in risk, on the scale of a log hazard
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

    def _posterior(self, information: Floats, sizes: Floats | float = 1) -> tuple[Floats, Floats]:
        """Patterns × terms variances, and log odds at a score of 0."""
        prior = (EFFECT_SD * self.likelihood.unit * sizes) ** 2
        shrinkage = 1 / (information * prior + 1)
        return shrinkage * prior, np.log(shrinkage) / 2 + np.log(PATTERN_PRIOR)[:, None]

    @property
    def probes(self) -> Singles:
        """Two vectors, whose inner products with a term are its score statistics for prognosis and slope."""
        return in_lanes(self.powers[:2] * self.residual)

    def screen(self, products: Floats) -> Floats:
        """Rough log Bayes factors for one more effect, from `probes` × standardised terms inner products."""
        variances, offsets = self._posterior((self._along @ self.powers @ self.weight)[:, None])
        log_odds = (self.patterns * np.sqrt(variances / 2)) @ products
        log_odds *= log_odds
        log_odds += offsets
        return log_odds.max(axis=0)

    def _information(self, terms: Singles, squares: Singles) -> Floats:
        """Patterns × terms, less what the adjusters take."""
        weighted = self.basis * self.weight
        products = (terms @ in_lanes(np.vstack([weighted, weighted * self.powers[1]])).T).T
        main, slope = products[: len(weighted)], products[len(weighted) :]
        adjusted = [(a * b).sum(axis=0) for a, b in ((main, main), (main, slope), (slope, slope))]
        return (self._along @ ((squares @ in_lanes(self.powers * self.weight).T).T - adjusted)).clip(0)

    def _gains_left_out(
        self, gains: Floats, parts: Floats, second_moments: Floats, squares: Singles
    ) -> Floats:
        """To first order, an outcome moves a posterior mean by its residual times a posterior covariance."""
        moments = (self.patterns.T * self.patterns[:, 1]) @ second_moments
        own = (moments.astype(np.float32) @ squares)[:, : len(self.risk)]
        covariance = (own * self.powers[:2]).sum(axis=0) - (gains * parts).sum(axis=0)
        return gains.sum(axis=0) - covariance * self.residual

    def fit(self, terms: Singles, log_prior: Floats, sizes: Floats) -> Fit:
        """Refit each effect in turn, on centred and padded terms × patients, until the risks settle."""
        count, before = len(terms), self.risk.copy()
        squares, gains = terms**2, np.zeros_like(self.parts)
        means, second_moments = np.zeros((2, len(self.parts), len(self.patterns), whole_lanes(count)))
        probes, fitted = np.zeros((2, 2, terms.shape[1]), np.float32)
        scratch = probes[None], np.zeros((1, 2, whole_lanes(count))), fitted
        for _ in range(_MOST_SWEEPS):
            variances, offsets = self._posterior(self._information(terms, squares), sizes)
            prior = self.patterns, in_lanes(variances, float), in_lanes(offsets + log_prior, float, -np.inf)
            problem = self.residual, self.weight, self.basis, self.powers[1]
            sweep(terms, prior, problem, (means, second_moments, self.parts, gains), scratch)
            if self._step() < _TOLERANCE:
                break
        self.moved = float((self.risk - before).std() / self.likelihood.unit)
        left_out = self._gains_left_out(gains, self.parts, second_moments.sum(axis=0)[:, :count], squares)
        return Fit(self.patterns[:, 1] @ means.sum(axis=0)[:, :count], left_out)

    def fit_rest(self, diffuse: Diffuse) -> Fit:
        """The diffuse effect on what the single ones leave. Any earlier, it would hide them from the screening."""
        rows, squares = diffuse.components, diffuse.components**2
        scores = self.patterns @ (self.probes @ rows.T)
        means, second_moments = diffuse.posterior(
            scores, self._information(rows, squares), self.likelihood.unit
        )
        prognosis, gain = (self.patterns.T @ means @ rows)[:, None, : len(self.risk)]
        part = prognosis + gain * self.powers[1]
        self.residual -= self.weight * part[0]
        return Fit(self.patterns[:, 1] @ means, self._gains_left_out(gain, part, second_moments, squares))
