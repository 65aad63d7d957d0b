"""Narrowing every curve of every candidate down to the few hundred terms that are fitted together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sigproof.arrays import Floats, Integers, Singles
from sigproof.models.interaction.candidates import Candidates
from sigproof.models.interaction.effects import Fit, SingleEffects
from sigproof.models.interaction.sweeps import paired_products
from sigproof.models.interaction.terms import CURVE_PRIOR, CURVES, curves_of

ROUNDS, CANDIDATES_PER_ROUND, TERMS_PER_ROUND = 2, 200, 250

_NEGLIGIBLE = 1e-3  # of the largest coefficient


class Found(NamedTuple):
    """The candidates that change the treatment's effect. Signs are such that higher means more benefit."""

    candidates: Integers
    coefs: Floats  # curves × candidates
    level: float
    left_out: Floats

    def score(self, scores: Singles) -> Floats:
        """For all candidates × some patients."""
        total = np.full(scores.shape[1], self.level)
        for curve, coefs in zip(CURVES, self.coefs, strict=True):
            total += coefs[coefs != 0] @ curve(scores[self.candidates[coefs != 0]])
        return total


class Curves(NamedTuple):
    """Every curve of some candidates, one curve after another."""

    candidates: Integers
    terms: Singles  # centred and padded
    centres: Singles
    log_prior: Floats


def _products(rows: Singles, models: Sequence[SingleEffects]) -> Floats:
    products = np.empty((len(models), 2, len(rows)))
    paired_products(rows, np.array([model.probes for model in models]), products)
    return products


def _highest(values: Floats, count: int) -> Integers:
    return np.arange(len(values)) if count >= len(values) else np.argpartition(values, -count)[-count:]


class TermSearch:
    """Each round adds the terms that best fit what is left, so that strong prognosis cannot hide an effect.

    Every module has its curves ready. Genes and sets, unless they are few, are first screened as lines.
    """

    def __init__(self, candidates: Candidates) -> None:
        self.candidates, count = candidates, len(candidates.scores)
        few = count - len(candidates.modules) <= ROUNDS * CANDIDATES_PER_ROUND
        self.ready = self._curves(np.arange(count) if few else candidates.modules)
        self.screened = count - len(self.ready.candidates)

    def _curves(self, chosen: Integers) -> Curves:
        patients, scores = self.candidates.patients, self.candidates.scores
        terms = curves_of(scores[chosen]).reshape(-1, scores.shape[1])
        centres = terms[:, :patients].mean(axis=1)
        terms -= centres[:, None]
        terms[:, patients:] = 0
        return Curves(
            chosen, terms, centres, (np.log(CURVE_PRIOR)[:, None] + self.candidates.log_prior[chosen]).ravel()
        )

    def __call__(self, models: Sequence[SingleEffects]) -> list[Found]:
        """Fit the models side by side, so that a round reads the whole matrix once."""
        pools = [[self.ready] for _ in models]
        kept = [np.empty(0, np.intp) for _ in models]
        for _ in range(ROUNDS):
            fits = []
            lines = _products(self.candidates.scores[: self.screened], models)
            for run, (model, pool) in enumerate(zip(models, pools, strict=True)):
                if self.screened:
                    log_odds = model.screen(lines[run]) + self.candidates.log_prior[: self.screened]
                    for curves in pool[1:]:
                        log_odds[curves.candidates] = -np.inf
                    pool.append(self._curves(_highest(log_odds, CANDIDATES_PER_ROUND)))
                log_prior = np.concatenate([curves.log_prior for curves in pool])
                log_odds = (
                    model.screen(np.hstack([_products(curves.terms, [model])[0] for curves in pool]))
                    + log_prior
                )
                kept[run] = np.union1d(kept[run], _highest(log_odds, TERMS_PER_ROUND))
                fits.append(model.fit(_rows(pool, kept[run]), log_prior[kept[run]]))
        return [self._found(*parts) for parts in zip(pools, kept, fits, strict=True)]

    def _found(self, pool: list[Curves], kept: Integers, fit: Fit) -> Found:
        slopes = np.zeros(sum(len(curves.terms) for curves in pool))
        slopes[kept] = np.where(np.abs(fit.slopes) > _NEGLIGIBLE * np.abs(fit.slopes).max(), -fit.slopes, 0)
        level = -float(slopes @ np.concatenate([curves.centres for curves in pool]))
        parts = np.split(slopes, np.cumsum([len(curves.terms) for curves in pool[:-1]], dtype=int))
        coefs = np.hstack([part.reshape(len(CURVES), -1) for part in parts])
        chosen, used = np.concatenate([curves.candidates for curves in pool]), coefs.any(axis=0)
        return Found(chosen[used], coefs[:, used], level, -fit.left_out)


def _rows(pool: list[Curves], kept: Integers) -> Singles:
    rows, start = [], 0
    for curves in pool:
        rows.append(curves.terms[kept[(kept >= start) & (kept < start + len(curves.terms))] - start])
        start += len(curves.terms)
    return np.vstack(rows)
