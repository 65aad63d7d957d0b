"""Formulas on few genes that imitate any teacher's score. docs/methods/panel.md has the method.

imitator = Imitator(TrainingGenes(X, strata), X)
lessons = np.array([teacher.fit(X[rows], y[rows]).decision_function(X) for rows in imitator.kept])
panels, training_scores = imitator.nested(lessons, size=20)
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats, Integers, Singles
from sigproof.kernels.parallel import blocks
from sigproof.models.panel.formula import PanelFormula, rounded
from sigproof.models.panel.selection import select_forward
from sigproof.models.profile.features import TrainingGenes, exact_products
from sigproof.models.reruns import Scores
from sigproof.stats.working_response import within_strata

SIZES = (2, 3, 5, 10, 15, 20, 30, 50)
INNER_FOLDS = 5
WELL_EXPRESSED = 4.0  # log2, one standard deviation below the gene's mean
POOL, CANDIDATES, FACTORS = 4000, 256, 32
RIDGE, DEPTH_NOISE = 0.5, 0.3  # as shares of a typical gene's variance


def measurable(genes: TrainingGenes) -> NDArray[np.bool_]:
    """The genes that are well above zero in most patients, where values are levels and not ratios or z-scores."""
    low = np.sort((genes.mean - genes.sd)[genes.varies])
    if not len(low) or np.quantile(low, 0.9) < 1:
        return genes.varies
    # A small assay, or a unit in which all values are low, must still leave a choice.
    spared = min(max(len(low) // 5, 50), len(low))
    return genes.varies & (genes.mean - genes.sd >= min(WELL_EXPRESSED, low[-spared]))


class Imitator:
    """`kept` has a row of all patients, and then one without each inner fold.

    `lessons` are a teacher's scores of all patients, as fitted to each row of `kept`. `markers` (rows × any number,
    padded with -1) are genes that the teacher singles out: they are candidates even if they share nothing with others.
    """

    def __init__(self, genes: TrainingGenes, table: pd.DataFrame) -> None:
        self.genes, self._names = genes, table.columns.to_numpy(object)
        n, p = table.shape
        self._fold = np.empty(n, np.intp)
        self._fold[np.argsort(genes.strata, kind="stable")] = 1 + np.arange(n) % INNER_FOLDS
        self.kept = self._fold != np.arange(INNER_FOLDS + 1)[:, None]

        self._shares = (self.kept / self.kept.sum(axis=1, keepdims=True).clip(1)).astype(np.float32)

        # A row's covariances come from its own patients, or genes that are quiet in the others would win.
        self._depth = genes.typical_sd * genes.scale  # how far a change of depth moves each z-score
        self._loadings = np.empty((len(self.kept), p, FACTORS + 1), np.float32)
        factors = genes.scores @ np.hstack([self._factors(rows) for rows in self.kept])
        self._loadings[..., :-1] = factors.reshape(p, -1, FACTORS).swapaxes(0, 1)
        self._loadings[..., -1] = DEPTH_NOISE**0.5 * self._depth
        squares = np.vstack([genes.scores[block] ** 2 @ self._shares.T for block in blocks(p, 256)]).T
        unclipped = squares / squares[0].clip(
            1e-6
        )  # so a gene with outliers gets more variance than it shows
        ridge = RIDGE * p / (p + n) * self._depth.clip(0.25, 4)
        self._variances = np.maximum(unclipped, squares).clip(0.5) * (1 + ridge)
        self._diagonal = np.array(self._variances + DEPTH_NOISE * self._depth**2, np.float32, order="C")

        self._allowed = measurable(genes)
        allowed, common = np.flatnonzero(self._allowed), (factors[:, :FACTORS] ** 2).sum(axis=1)
        self._pool = np.sort(allowed[np.argsort(-(common / ridge)[allowed], kind="stable")[:POOL]])
        self._pool_scores = genes.scores[self._pool]
        self._merit = np.array(self._variances[:, self._pool] ** -0.5, np.float32, order="C")

    def _factors(self, rows: NDArray[np.bool_]) -> Singles:
        """Patients × `FACTORS`, whose product with z-scores gives loadings that are shrunk as far as they are noise."""
        genes, top = self.genes, slice(2 * FACTORS)
        components = within_strata(
            (genes.patient_axes[:, top] * genes.variances[top] ** 0.5).T, genes.strata, rows
        )
        _, singular, axes = (part[:FACTORS] for part in np.linalg.svd(components, full_matrices=False))
        reliable = singular**2 / (singular**2 + genes.total_variance / len(rows))
        factors = np.zeros((len(rows), FACTORS), np.float32)
        factors[:, : len(axes)] = axes.T * np.sqrt(reliable / max(rows.sum(), 1))
        return factors

    def nested(
        self, lessons: Floats, size: int, markers: Integers | None = None
    ) -> tuple[dict[int, PanelFormula], Floats]:
        """The panels of `size` and of `SIZES`, and each patient's score from a panel of `size` that left them out."""
        targets, sizes = self._targets(lessons[None]), sorted({*SIZES, size})
        chosen = self._choose(targets, sizes[-1], None if markers is None else markers[None])
        weights = {each: self._weigh(targets, chosen[..., :each])[0] for each in sizes}
        panels = {each: self._formula(chosen[0, 0, :each], weights[each][0])[0] for each in sizes}
        return panels, self._honest_scores(chosen[0, :, :size], weights[size])

    def rerun(self, lessons: Floats, size: int, new: NDArray[Any], markers: Integers | None = None) -> Scores:
        """The same for a first axis of runs, with the scores of `new` (samples × all genes)."""
        targets = self._targets(lessons)
        chosen = self._choose(targets, size, markers)
        weights = self._weigh(targets, chosen)
        held_out = [
            panel.scores(new[:, genes]) for panel, genes in map(self._formula, chosen[:, 0], weights[:, 0])
        ]
        return Scores(np.array(list(map(self._honest_scores, chosen, weights))), np.array(held_out))

    def _targets(self, lessons: Floats) -> Singles:
        """Scaled so that a product with a gene's z-scores is their covariance over the kept patients."""
        return (within_strata(lessons, self.genes.strata, self.kept) * self._shares).astype(np.float32)

    def _choose(self, targets: Singles, size: int, markers: Integers | None) -> Integers:
        """Runs × rows × `size` genes, best first and padded with -1. A smaller panel is the start of a larger one."""
        runs, rows, _ = targets.shape
        chosen = np.full((runs, rows, size), -1)
        if len(self._pool) < 2:
            return chosen
        crosses = exact_products(targets, self._pool_scores)
        for run, cross in enumerate(crosses):
            skipped = max(len(self._pool) - CANDIDATES, 0)
            best = np.argpartition(np.abs(cross) * self._merit, skipped)[:, skipped:]
            named = np.empty((rows, 0), np.intp) if markers is None else markers[run]
            named = np.where(self._allowed[named], named, -1)[:, (named >= 0).any(axis=0)]
            named_cross = np.vecdot(self.genes.scores[named], targets[run, :, None])
            candidates = np.hstack([self._pool[best], named])
            cross = np.hstack([np.take_along_axis(cross, best, axis=1), named_cross])
            select_forward(self._loadings, self._diagonal, candidates, cross, chosen[run])
        return chosen

    def _weigh(self, targets: Singles, chosen: Integers) -> Floats:
        """Ridge weights under the constraint, scaled to give the kept patients a variance of about 1."""
        genes, size = self.genes, chosen.shape[2]
        covariance, cross = np.empty((*chosen.shape, size)), np.empty(chosen.shape)
        for run, target in enumerate(targets):
            values = genes.scores[chosen[run]]
            covariance[run], cross[run] = (
                values * self._shares[:, None] @ values.mT,
                np.vecdot(values, target[:, None]),
            )
        present = (chosen >= 0) & (chosen[..., 1:2] >= 0)  # one gene alone cannot sum to zero
        covariance *= present[..., None] & present[..., None, :]
        system, depth = covariance.copy(), self._depth[chosen] * present
        system[..., range(size), range(size)] = np.take_along_axis(self._variances[None], chosen, axis=2)
        solved = np.linalg.solve(system, np.stack([cross * present, depth], axis=-1))
        free, towards = solved[..., 0], solved[..., 1]
        weights = (
            free - towards * (np.vecdot(depth, free) / np.vecdot(depth, towards).clip(1e-300))[..., None]
        )
        sd = np.sqrt(np.vecdot(weights, np.vecdot(covariance, weights[..., None, :])).clip(0))[..., None]
        return np.divide(weights * genes.scale[chosen], sd, out=np.zeros(weights.shape), where=sd > 1e-12)

    def _formula(self, chosen: Integers, weights: Floats) -> tuple[PanelFormula, Integers]:
        weights = rounded(weights)
        used, weights = chosen[weights != 0], weights[weights != 0]
        constant = round(0 - float(weights @ self.genes.mean[used]), 4)
        return PanelFormula(self._names[used], weights, constant, self.genes.sd[used]), used

    def _honest_scores(self, chosen: Integers, weights: Floats) -> Floats:
        genes, own = self.genes, chosen[self._fold]
        values = (
            genes.scores[own, np.arange(len(own))[:, None]] + genes.score_means[own, genes.strata[:, None]]
        )
        return np.vecdot(values, (weights * genes.sd[chosen])[self._fold])
