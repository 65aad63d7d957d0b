"""From a score to probabilities, by a Cox or logistic model on scores that were not fitted to their patients.

Baselines have a row for all patients together, and then one for each stratum.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from sigproof.arrays import Floats, Integers
from sigproof.stats.curves import baseline_grid, efron_baseline, time_grid

_SLOPE_SD, _STEEPEST = 4.0, 12.0  # per standard deviation of the score; they matter only under separation
_EVEN_CHI_SQUARE = 4.0  # the evidence at which a slope is halved
_GRID_STEPS = 50
_MAX_LOG_HAZARD = 300


def _groups(strata: Integers) -> list[NDArray[np.bool_]]:
    return [strata >= 0, *(strata == stratum for stratum in range(strata.max() + 1))]


def _slope(scores: Floats, loglik: Callable[[Floats], float]) -> float:
    """Never negative, and drawn to 0 where the evidence is no more than noise gives."""
    from scipy.optimize import minimize_scalar

    if not (sd := scores.std()):
        return 0.0
    unit = (scores - scores.mean()) / sd
    best = minimize_scalar(
        lambda slope: (slope / _SLOPE_SD) ** 2 / 2 - loglik(slope * unit), bounds=(0, _STEEPEST)
    )
    chi_square = max(-2 * (best.fun + loglik(0 * unit)), 0)
    return float(best.x / sd * chi_square**2 / (chi_square**2 + _EVEN_CHI_SQUARE**2))


def _partial_loglik(rows: Integers, time: Floats, event: NDArray[np.bool_]) -> Callable[[Floats], float]:
    """Cox's for one stratum, with Efron's rule for ties."""
    order = rows[np.argsort(-time[rows])]
    ended = order[event[order]]
    last_tied = np.searchsorted(-time[order], -time[ended], "right") - 1
    gone = (np.arange(len(ended)) - last_tied.searchsorted(last_tied)) / np.bincount(last_tied)[last_tied]

    def loglik(predictor: Floats) -> float:
        log_shares = predictor[ended] - np.logaddexp.accumulate(predictor[order])[last_tied]
        tied_share = np.bincount(last_tied, np.exp(log_shares))[last_tied]
        return float((log_shares - np.log1p(-gone * tied_share)).sum())

    return loglik


class HazardCalibration:
    """Keeps the baseline hazard on a grid of round length, so that it holds nobody's time."""

    def __init__(self, scores: Floats, time: Floats, event: NDArray[np.bool_], strata: Integers) -> None:
        groups = _groups(strata)
        parts = [_partial_loglik(np.flatnonzero(members), time, event) for members in groups[1:]]
        self.slope = _slope(scores, lambda predictor: sum(part(predictor) for part in parts))
        longest = time.max() or 1.0
        unit = 10 ** np.floor(np.log10(longest))
        self.times = baseline_grid((longest // unit + 1) * unit, _GRID_STEPS + 1, time[event])
        predictor = self._predictor(scores)
        self.baselines = np.array(
            [efron_baseline(time[rows], event[rows], predictor[rows]).at(self.times) for rows in groups]
        )

    def _predictor(self, scores: Floats) -> Floats:
        return np.clip(self.slope * scores, -_MAX_LOG_HAZARD, _MAX_LOG_HAZARD)

    def survival(self, scores: Floats, times: ArrayLike, baseline: int = 0) -> Floats:
        hazard = np.interp(time_grid(times), self.times, self.baselines[baseline])
        return np.exp(-np.outer(np.exp(self._predictor(scores)), hazard))


def _intercept(predictor: Floats, response: NDArray[np.bool_]) -> float:
    """Makes the mean probability the share of responders, taken as half a patient from 0 and 1 at least."""
    from scipy.optimize import brentq

    share = (np.clip(response.sum(), 0.5, len(response) - 0.5)) / len(response)
    reach = np.abs(predictor).max() + 30
    return brentq(lambda intercept: expit(intercept + predictor).mean() - share, -reach, reach)


class OddsCalibration:
    def __init__(self, scores: Floats, response: NDArray[np.bool_], strata: Integers) -> None:
        groups = _groups(strata)

        def loglik(predictor: Floats) -> float:
            intercepts = np.array([_intercept(predictor[rows], response[rows]) for rows in groups[1:]])
            return -np.logaddexp(0, np.where(response, -1, 1) * (predictor + intercepts[strata])).sum()

        self.slope = _slope(scores, loglik)
        self.baselines = np.array([_intercept(self.slope * scores[rows], response[rows]) for rows in groups])

    def probability(self, scores: Floats, baseline: int = 0) -> Floats:
        return expit(self.baselines[baseline] + self.slope * scores)
