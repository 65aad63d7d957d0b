"""Narrowing every curve of every candidate down to the few hundred terms that are fitted together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sigproof.arrays import Floats, Integers, Singles
from sigproof.models.interaction.candidates import Candidates
from sigproof.models.interaction.diffuse import Diffuse
from sigproof.models.interaction.effects import Fit, SingleEffects
from sigproof.models.interaction.sweeps import paired_products
from sigproof.models.interaction.terms import CURVE_PRIOR, CURVES, curves_of

MOST_ROUNDS, CANDIDATES_PER_ROUND, TERMS_PER_ROUND = 4, 200, 500

_FEW = 400  # genes and sets
_LITTLE_CHANGE = 0.1  # a spread of log hazards that would hardly change the next round's choice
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


class TermRows(NamedTuple):
    """Terms, each one curve of one candidate."""

    candidate: Integers
    curve: Integers
    centre: Singles
    values: Singles  # terms × patients, centred and padded

    @property
    def ids(self) -> Integers:
        return self.candidate * len(CURVES) + self.curve

    def take(self, rows: Integers | slice) -> "TermRows":
        return TermRows(self.candidate[rows], self.curve[rows], self.centre[rows], self.values[rows])


def _joined(parts: Sequence[TermRows]) -> TermRows:
    return TermRows(*map(np.concatenate, zip(*parts, strict=True)))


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
        self.candidates, others = candidates, len(candidates.genes) + len(candidates.sets)
        self.screened = others if others > _FEW else 0
        self.ready = self._terms(np.arange(self.screened, len(candidates.scores)))
        # Few genes are their own factors, and need no modules to stand in for them.
        self.lines = self.ready.take(slice(len(candidates.modules if self.screened else candidates.genes)))
        lines = self.lines.values
        factors = (
            candidates.factors if self.screened else lines[:, : candidates.patients].T / np.sqrt(len(lines))
        )
        self.diffuse = Diffuse(lines, factors, candidates.patients)

    def _terms(self, chosen: Integers) -> TermRows:
        patients, scores = self.candidates.patients, self.candidates.scores
        values = curves_of(scores[chosen]).reshape(-1, scores.shape[1])
        centres = values[:, :patients].mean(axis=1)
        values -= centres[:, None]
        values[:, patients:] = 0
        return TermRows(
            np.tile(chosen, len(CURVES)), np.arange(len(CURVES)).repeat(len(chosen)), centres, values
        )

    def _log_prior(self, terms: TermRows) -> Floats:
        return self.candidates.log_prior[terms.candidate] + np.log(CURVE_PRIOR)[terms.curve]

    def _extended(self, kept: TermRows, model: SingleEffects, line_products: Floats) -> TermRows:
        offers = [self.ready]
        if self.screened:
            log_odds = model.screen(line_products) + self.candidates.log_prior[: self.screened]
            offers.append(self._terms(_highest(log_odds, CANDIDATES_PER_ROUND)))
        odds = [
            model.screen(_products(terms.values, [model])[0]) + self._log_prior(terms) for terms in offers
        ]
        best = np.zeros(sum(map(len, odds)), bool)
        best[_highest(np.concatenate(odds), TERMS_PER_ROUND)] = True
        new = [
            terms.take(np.flatnonzero(chosen & ~np.isin(terms.ids, kept.ids, kind="table")))
            for terms, chosen in zip(offers, np.split(best, [len(odds[0])]), strict=False)
        ]
        return _joined([kept, *new])

    def __call__(self, models: Sequence[SingleEffects]) -> list[Found]:
        """Fit the models side by side, so that a round reads the whole matrix once."""
        kept, fits = [self.ready.take(slice(0))] * len(models), {}
        going = list(range(len(models)))
        for _ in range(MOST_ROUNDS):
            if not going:
                break
            products = _products(self.candidates.scores[: self.screened], [models[run] for run in going])
            for run, line_products in zip(going, products, strict=True):
                kept[run] = terms = self._extended(kept[run], models[run], line_products)
                sizes = self.candidates.sizes[terms.candidate]
                fits[run] = models[run].fit(terms.values, self._log_prior(terms), sizes)
            going = [
                run
                for run in going
                if models[run].moved > _LITTLE_CHANGE
                and len(kept[run].curve) < len(CURVES) * len(self.candidates.scores)
            ]
        return [self._found(kept[run], fit, models[run].fit_rest(self.diffuse)) for run, fit in fits.items()]

    def _found(self, kept: TermRows, fit: Fit, rest: Fit) -> Found:
        terms = _joined([part._replace(values=part.values[:0]) for part in (kept, self.lines)])
        slopes = -np.append(fit.slopes, self.diffuse.weights @ rest.slopes)
        used = np.abs(slopes) > _NEGLIGIBLE * np.abs(slopes).max()
        chosen, column = np.unique(terms.candidate[used], return_inverse=True)
        coefs = np.zeros((len(CURVES), len(chosen)))
        np.add.at(coefs, (terms.curve[used], column), slopes[used])
        return Found(chosen, coefs, -float(slopes[used] @ terms.centre[used]), -fit.left_out - rest.left_out)
