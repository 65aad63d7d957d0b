"""Outcomes as one number per patient, on which least squares stands in for Cox or logistic regression."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from sigproof.arrays import Floats, Integers

_EDGE = 1e-3  # keeps normal scores finite


def within_strata(values: NDArray[Any], strata: Integers, kept: NDArray[np.bool_] | bool = True) -> Any:
    """Less the mean of the `kept` patients of the same stratum, and 0 for the others. Patients are last."""
    kept = np.broadcast_to(kept, np.shape(kept)[:-1] + strata.shape)
    centred = values * kept
    for stratum in range(strata.max() + 1):
        members = kept & (strata == stratum)
        count = np.maximum(members.sum(axis=-1, keepdims=True), 1)
        centred -= members * ((values * members).sum(axis=-1, keepdims=True) / count)
    return centred


def _survival_scores(time: Floats, event: NDArray[np.bool_]) -> Floats:
    """The martingale residual plus the expected normal score: between them, they suit early and late effects."""
    distinct, place, leaving = np.unique(time, return_inverse=True, return_counts=True)
    steps = np.bincount(place, event, len(distinct)) / leaving[::-1].cumsum()[::-1]
    hazard = steps.cumsum()[place]
    martingale = event - hazard
    if np.abs(martingale).max() < 1e-12:  # nobody is known to outlive another's event
        return np.zeros(len(time))
    surviving = np.exp(event * steps[place] / 2 - hazard).clip(_EDGE, 1 - _EDGE)
    quantile = ndtri(surviving)
    return martingale + np.where(
        event, quantile, -np.exp(-(quantile**2) / 2) / np.sqrt(2 * np.pi) / surviving
    )


def working_response(columns: dict[str, NDArray[Any]], strata: Integers) -> Floats:
    """Runs × patients, from `time` and `event` or from `response`. Higher is an earlier event, or a response.

    A run has mean 0 in each stratum and variance 1, or is all 0 if there is nothing to learn from it.
    """
    if "time" in columns:
        scores = np.empty(columns["time"].shape)
        for stratum in range(strata.max() + 1):
            members = np.flatnonzero(strata == stratum)
            for row, time, event in zip(scores, columns["time"], columns["event"], strict=True):
                row[members] = _survival_scores(time[members], event[members].astype(bool))
    else:
        scores = np.array(columns["response"], np.float64, order="C")
        responders = scores.sum(axis=1)
        scores[np.minimum(responders, len(strata) - responders) < 2] = 0
    scores = within_strata(scores, strata)
    sd = scores.std(axis=1, keepdims=True)
    return np.divide(scores, sd, out=np.zeros_like(scores), where=sd > 1e-12)
