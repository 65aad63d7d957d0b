"""The Bayesian linear model behind `Profile`: small effects of all genes, and large effects of a few.

With the smoother S of the dense part, P = I - S turns outcomes into residuals. Leaving a patient out changes P by
one outer product, which is what makes honest scores cheap. docs/methods/profile.md has the model.
"""

from copy import copy
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Floats, Integers, Singles
from sigproof.models.profile.features import TrainingGenes, exact_products
from sigproof.models.profile.markers import fit_markers
from sigproof.stats.working_response import within_strata

SHARES = np.array(
    [0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95]
)  # variance explained
FACTOR_BOOSTS = np.array([0.0, 2.0, 8.0])  # extra prior variance along co-expression factors
SHARE_DECAY = 2.0  # a share's log prior falls by this much from 0 to 1
CANDIDATES = 24
_OWN_OUTCOME = 0.5
_LIKELY = 0.2


class DenseFit(NamedTuple):
    """One run's dense part, and its candidates for the sparse part."""

    response: Floats
    shrinkage: Singles  # by axis
    leverage: Singles  # the diagonal of S, without the intercepts
    residuals: Singles
    noise: float
    candidates: Integers
    along_axes: Singles  # the candidates, and then the response, × axes
    unexplained: Singles  # candidates × patients: P applied to each
    gram: Floats
    cross: Floats  # the candidates' products with the residuals


class Effects(NamedTuple):
    axes: Floats  # the weight of each of `gene_axes`
    markers: Integers
    marker_weights: Floats
    training_scores: Floats


class Posterior:
    def __init__(self, genes: TrainingGenes) -> None:
        self.genes = genes
        n, p = len(genes.strata), max(int(np.count_nonzero(genes.flat_scale)), 1)
        variances = genes.variances
        noise_edge = (
            genes.total_variance * (n**-0.5 + p**-0.5) ** 2
        )  # the largest variance of unrelated genes
        priors = variances * (1 + FACTOR_BOOSTS[:, None] * np.maximum(1 - noise_edge / variances, 0))
        priors *= n / priors.sum(axis=1, keepdims=True).clip(1e-12)
        ratios = ((SHARES / (1 - SHARES))[:, None, None] * priors).reshape(len(SHARES) * len(priors), -1)
        self._priors, self._shrinkages = priors, ratios / (1 + ratios)
        self._log_priors = -np.log1p(ratios).sum(axis=1) / 2 - SHARE_DECAY * SHARES.repeat(len(priors))
        self._squared_axes = genes.patient_axes**2
        self._freedom = max(n - len(genes.stratum_sizes), 1)
        self._varying = int(genes.varies.sum())
        self._latest: tuple[Floats, list[DenseFit]] = np.empty(0), []

    def without_gene_axes(self) -> "Posterior":
        """A rerunner is kept for every fold, and has no use for this large array."""
        light = copy(self)
        light.genes = copy(self.genes)
        del light.genes.gene_axes
        return light

    def _smoothed(self, rows: NDArray[Any], shrinkage: Singles) -> Singles:
        axes = self.genes.patient_axes
        return (rows.astype(np.float32) @ axes * shrinkage) @ axes.T

    def _shrinkage(self, response: Floats) -> Singles:
        """By axis, for the posterior mean of the share and of the boost, with the noise variance integrated out."""
        explained = self._shrinkages @ (response.astype(np.float32) @ self.genes.patient_axes) ** 2
        evidence = self._log_priors - self._freedom / 2 * np.log(response @ response - explained + 1e-9)
        weights = np.exp(evidence - evidence.max()).reshape(len(SHARES), -1)
        weights /= weights.sum()
        share = weights.sum(axis=1) @ SHARES
        ratios = share / (1 - share) * (weights.sum(axis=0) @ self._priors)
        return (ratios / (1 + ratios)).astype(np.float32)

    def dense_fits(self, responses: Floats) -> list[DenseFit]:
        """For runs × patients. The last call's are kept, since a panel asks for the same as its teacher."""
        known, fits = self._latest
        if np.array_equal(known, responses):
            return fits
        shrinkages = list(map(self._shrinkage, responses))
        residuals = responses - list(map(self._smoothed, responses, shrinkages))
        candidates = [
            _strongest(np.abs(row), CANDIDATES) for row in exact_products(residuals, self.genes.scores)
        ]
        fits = [
            self._beside_markers(self._dense_fit(*run))
            for run in zip(responses, shrinkages, candidates, strict=True)
        ]
        self._latest = responses, fits
        return fits

    def _dense_fit(self, response: Floats, shrinkage: Singles, candidates: Integers) -> DenseFit:
        axes, values = self.genes.patient_axes, self.genes.scores[candidates]
        rows: NDArray[Any] = np.vstack([values, response], dtype=np.float32)
        along_axes = rows @ axes
        unexplained: Singles = rows - (along_axes * shrinkage) @ axes.T
        products = (unexplained @ rows.T).astype(np.float64)
        leverage, noise = self._squared_axes @ shrinkage, max(products[-1, -1] / self._freedom, 1e-6)
        return DenseFit(
            response, shrinkage, leverage, unexplained[-1], noise,
            candidates, along_axes, unexplained[:-1], products[:-1, :-1].copy(), products[:-1, -1],
        )  # fmt: skip

    def _beside_markers(self, fit: DenseFit) -> DenseFit:
        """What markers explain is no evidence for the dense part, so weigh it again without them."""
        cross = fit.cross[:, None]
        likely = self._markers(fit, np.ones(1), np.zeros(cross.shape), cross)[1][:, 0] > 0.5
        if not likely.any():
            return fit
        weights = np.linalg.solve(fit.gram[np.ix_(likely, likely)] + np.eye(likely.sum()), fit.cross[likely])
        rest = fit.response - weights @ self.genes.scores[fit.candidates[likely]]
        return self._dense_fit(fit.response, self._shrinkage(rest), fit.candidates)

    def _markers(
        self, fit: DenseFit, share: Floats, left_out: Floats, cross: Floats
    ) -> tuple[Floats, Floats]:
        effects, chances, sd = np.zeros(cross.shape), np.zeros(cross.shape), np.sqrt(fit.noise)
        genes = max(self._varying, len(cross))
        fit_markers(fit.gram, share, left_out, np.ascontiguousarray(cross / sd), genes, effects, chances)
        return effects * sd, chances

    def effects(self, fit: DenseFit) -> Effects:
        """The fit to all patients, and each patient's score from the fit to the others."""
        genes, n = self.genes, len(fit.response)
        peers = genes.stratum_sizes[genes.strata] - 1
        remaining = np.where(peers > 0, peers / (peers + 1) - fit.leverage, np.inf)  # the diagonal of P
        left_out = np.zeros((len(fit.candidates), n + 1))  # the last version leaves out nobody
        left_out[:, :n] = fit.unexplained / np.sqrt(remaining)
        cross = fit.cross[:, None] - left_out * np.append(fit.residuals / np.sqrt(remaining), 0)
        weights = self._markers(fit, np.ones(n + 1), left_out, cross)[0]
        errors = (fit.residuals - (fit.unexplained * weights[:, :n]).sum(axis=0)) / remaining
        # Without the intercept, which falls when a high outcome is left out and would turn noise into a reverse signal.
        honest = np.where(
            (peers > 0) & (self._varying > 0), fit.response * (peers + 1) / peers.clip(1) - errors, 0
        )
        rest = np.append(-weights[:, n], 1) @ fit.along_axes
        axes = fit.shrinkage * rest / np.sqrt(genes.variances)
        return Effects(axes, fit.candidates, weights[:, n], honest)

    def lessons(self, responses: Floats, kept: NDArray[np.bool_]) -> tuple[Floats, Integers]:
        """By run and row of `kept`: scores from those patients' outcomes alone, and the likely markers (or -1)."""
        scores, markers = within_strata(responses[:, None], self.genes.strata, kept), []
        shares = kept.mean(axis=1)
        for known, fit in zip(scores, self.dense_fits(responses), strict=True):
            # An outcome that is replaced by its prediction from the others is as good as left out.
            filled = np.where(kept, known, self._smoothed(known, fit.shrinkage) / shares.clip(0.5)[:, None])
            cross = fit.unexplained @ filled.T
            weights, chances = self._markers(fit, shares, np.zeros(cross.shape), cross)
            # A fitted score leans to its patient's own outcome, which is noise that a panel should not copy.
            known *= -_OWN_OUTCOME * fit.leverage
            known += self._smoothed(filled, fit.shrinkage) + weights.T @ fit.unexplained
            markers.append(np.where(chances.T > _LIKELY, fit.candidates, -1))
        return scores, np.array(markers)


def _strongest(values: NDArray[Any], count: int) -> Integers:
    """The places of the largest values, largest first."""
    places = np.argpartition(values, max(len(values) - count, 0))[-count:]
    return places[np.lexsort((places, -values[places]))]


def shared_posterior(table: Any, strata: Integers, shared: dict[Any, Any]) -> Posterior:
    key = ("posterior", strata.tobytes())
    if key not in shared:
        shared[key] = Posterior(TrainingGenes(table, strata))
    return shared[key]
