"""A model of risk that is a sum of single effects, each averaged over the terms that could carry it.

The scheme is SuSiE's (Wang et al. 2020), applied to a quadratic expansion of the likelihood.
"""

from typing import NamedTuple

import numpy as np

from sigproof.arrays import Floats, Singles
from sigproof.models.interaction.diffuse import Diffuse
from sigproof.models.interaction.likelihoods import Likelihood
from sigproof.models.interaction.sweeps import in_lanes, shift_residual, sweep, whole_lanes

EFFECTS = 10
EFFECT_SD = 0.3  # the prior's, of a log hazard ratio per standard deviation of a term
# Both arms alike, treated only, controls only, opposite ways.
PATTERN_PRIOR = np.array([0.4, 0.15, 0.15, 0.3])

_MOST_SWEEPS, _TOLERANCE = 10, 0.02
_LARGEST_STEP = 0.7  # in the spread of log hazards. A full Newton step overshoots a strong effect.


class Fit(NamedTuple):
    slopes: Floats  # each term's posterior mean change in the treatment's effect on risk
    diffuse_slopes: Floats  # the same for each principal component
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
        self.risk, self.parts = (
            np.zeros(len(arm)),
            np.zeros((EFFECTS + 1, len(arm))),
        )  # the last is the diffuse one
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
    def explained(self) -> float:
        """The spread of risk that the effects account for, on the scale of a log hazard."""
        return float(self.parts.sum(axis=0).std() / self.likelihood.unit)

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

    def _refit_diffuse(self, diffuse: Diffuse, information: Floats) -> tuple[Floats, Floats, Floats]:
        """Its means and mean squares for the patterns with a slope, and each patient's slope."""
        part, patterns = self.parts[-1], self.patterns[1:]
        shift_residual(self.residual, part, 1.0, self.weight, self.basis)
        scores = patterns @ (self.probes @ diffuse.components.T)
        means, second_moments = diffuse.posterior(scores, information[1:], self.likelihood.unit)
        prognosis, gain = (patterns.T @ means @ diffuse.components)[:, : len(part)]
        part[:] = prognosis + gain * self.powers[1]
        shift_residual(self.residual, part, -1.0, self.weight, self.basis)
        return means, second_moments, gain

    def fit(self, terms: Singles, log_prior: Floats, sizes: Floats, diffuse: Diffuse) -> Fit:
        """Refit each effect in turn, on centred and padded terms × patients, until the risks settle."""
        count, patients, rows = len(terms), len(self.risk), np.vstack([terms, diffuse.components])
        squares, gains = rows**2, np.zeros_like(self.parts)
        means, second_moments = np.zeros((2, EFFECTS, len(self.patterns), whole_lanes(count)))
        probes, fitted = np.zeros((2, 2, terms.shape[1]), np.float32)
        scratch = probes[None], np.zeros((1, 2, whole_lanes(count))), fitted
        for _ in range(_MOST_SWEEPS):
            information = self._information(rows, squares)
            variances, offsets = self._posterior(information[:, :count], sizes)
            prior = self.patterns, in_lanes(variances, float), in_lanes(offsets + log_prior, float, -np.inf)
            problem = self.residual, self.weight, self.basis, self.powers[1]
            sweep(rows[:count], prior, problem, (means, second_moments, self.parts[:-1], gains), scratch)
            diffuse_means, diffuse_moments, gains[-1] = self._refit_diffuse(diffuse, information[:, count:])
            if self._step() < _TOLERANCE:
                break
        # To first order, an outcome moves a posterior mean by its residual times a posterior covariance.
        slope = self.patterns[:, 1]
        with_slope = self.patterns.T * slope
        moments = np.hstack(
            [with_slope @ second_moments.sum(axis=0)[:, :count], with_slope[:, 1:] @ diffuse_moments]
        )
        covariance = ((moments.astype(np.float32) @ squares)[:, :patients] * self.powers[:2]).sum(axis=0)
        covariance -= (gains * self.parts).sum(axis=0)
        left_out = gains.sum(axis=0) - covariance * self.residual
        return Fit(slope @ means.sum(axis=0)[:, :count], slope[1:] @ diffuse_means, left_out)
