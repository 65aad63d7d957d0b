"""How well predicted probabilities of an outcome agree with what happened, where some patients' fate is unknown."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from sigproof.arrays import Floats
from sigproof.stats.curves import censoring_curve

_MOST_STEPS, _LARGEST_STEP, _TOLERANCE = 50, 2.0, 1e-9
_SUREST = 1e-6


def status_at(
    time: Floats, event: NDArray[np.bool_], competing: NDArray[np.bool_], horizon: float
) -> tuple[NDArray[np.bool_], Floats]:
    """Who had the event by the horizon, and weights by which those whose fate is known stand in for the censored."""
    ended = event | competing
    uncensored = censoring_curve(time, ended).before(np.minimum(time, horizon))
    return event & (time <= horizon), (ended | (time >= horizon)) / uncensored


def calibration_slope(happened: NDArray[np.bool_], weights: Floats, risk: Floats) -> tuple[float, float]:
    """The slope of a weighted logistic regression on the predicted log odds, and its sandwich standard error.

    NaN if the likelihood has no maximum.
    """
    odds = logit(risk.clip(_SUREST, 1 - _SUREST))
    if (sd := odds.std()) < _TOLERANCE:
        return np.nan, np.nan
    design, coefs = np.column_stack([np.ones(len(odds)), (odds - odds.mean()) / sd]), np.zeros(2)
    for _ in range(_MOST_STEPS):
        chance = expit(design @ coefs)
        pulls = design * (weights * (happened - chance))[:, None]
        information = (design.T * weights * chance * (1 - chance)) @ design
        if np.linalg.det(information) < _TOLERANCE:
            break
        influence = np.linalg.solve(information, pulls.T)
        step = influence.sum(axis=1)
        if (size := np.abs(step).max()) < _TOLERANCE:
            return coefs[1] / sd, np.linalg.norm(influence[1]) / sd
        coefs += step / max(1, size / _LARGEST_STEP)
    return np.nan, np.nan


def weighted_roc(cases: Floats, controls: Floats, score: Floats, grid: Floats) -> Floats:
    """The mean sensitivity between each two false-positive rates of `grid`, which runs from 0 to 1.

    `cases` and `controls` are each patient's weight as either. The steps keep the area of the exact curve, so
    those of several folds can be averaged.
    """
    level = np.unique(-score, return_inverse=True)[1]
    true, false = (np.append(0, np.bincount(level, each).cumsum()) / each.sum() for each in (cases, controls))
    area = np.append(0, (np.diff(false) * (true[1:] + true[:-1]) / 2).cumsum())
    corner = false.searchsorted(grid, "right") - 1
    reached = area[corner] + (grid - false[corner]) * (true[corner] + np.interp(grid, false, true)) / 2
    return np.diff(reached) / np.diff(grid)
