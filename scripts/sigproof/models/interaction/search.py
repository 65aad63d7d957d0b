"""Narrowing every curve of every candidate down to the few hundred terms that are fitted together."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Floats, Singles
from sigproof.models.interaction.candidates import Candidates
from sigproof.models.interaction.effects import SingleEffects
from sigproof.models.interaction.terms import CURVE_PRIOR, curves_of

ROUNDS, CANDIDATES_PER_ROUND, TERMS_PER_ROUND = 2, 200, 250

_NEGLIGIBLE = 1e-3  # of the largest coefficient


class Found(NamedTuple):
    """The candidates that change the treatment's effect. Signs are such that higher means more benefit."""

    candidates: NDArray[np.intp]
    scores: Singles  # candidates × patients
    scales: Singles
    coefs: Floats  # curves × candidates
    level: float
    left_out: Floats


def search(candidates: Candidates, model: SingleEffects) -> Found:
    """Each round adds the terms that best fit what is left, so that strong prognosis cannot hide an effect.

    Genes and sets are screened as lines before they get their curves. Every module gets them.
    """
    chosen = candidates.modules
    scores, scales = candidates.scores(chosen)
    kept = np.zeros((len(CURVE_PRIOR), len(chosen)), bool)
    for _ in range(ROUNDS):
        log_odds = model.screen(candidates.rough_products(model.probes)) + candidates.log_prior
        log_odds[chosen] = -np.inf
        if len(new := np.argsort(-log_odds)[: min(CANDIDATES_PER_ROUND, len(log_odds) - len(chosen))]):
            more, more_scales = candidates.scores(new)
            chosen, scores, scales = (
                np.append(chosen, new),
                np.vstack([scores, more]),
                np.append(scales, more_scales),
            )
            kept = np.pad(kept, ((0, 0), (0, len(new))))
        terms = curves_of(scores)
        centres = terms.mean(axis=2)
        terms -= centres[..., None]
        log_prior = np.log(CURVE_PRIOR)[:, None] + candidates.log_prior[chosen]
        log_odds = (
            model.screen(terms.reshape(kept.size, -1) @ model.probes.T.astype(np.float32)) + log_prior.ravel()
        )
        kept.flat[np.argsort(-log_odds)[:TERMS_PER_ROUND]] = True
        fit = model.fit(terms[kept], log_prior[kept])
    coefs = np.zeros(kept.shape)
    coefs[kept] = np.where(np.abs(fit.slopes) > _NEGLIGIBLE * np.abs(fit.slopes).max(), -fit.slopes, 0)
    used = coefs.any(axis=0) & (scales > 0)
    level = -float((coefs * centres)[:, used].sum())
    return Found(chosen[used], scores[used], scales[used], coefs[:, used], level, -fit.left_out)
