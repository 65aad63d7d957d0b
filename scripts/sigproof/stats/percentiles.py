"""Putting scores from different fits on one scale."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def _steps(reference: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    values, counts = np.unique(reference, return_counts=True)
    return values, (np.cumsum(counts) - counts / 2) / len(reference)


def score_at(percentile: float, reference: NDArray[np.float64]) -> float:
    """The inverse of `percentiles`, within the range of the reference."""
    values, middles = _steps(reference)
    return float(np.interp(percentile, middles, values))


def percentiles(scores: ArrayLike, reference: NDArray[np.float64]) -> NDArray[np.float64]:
    """Where each score lies among the reference scores, between 0 and 1, with ties counting half.

    The map rises strictly, also between and beyond the reference scores, so it changes no C-index or AUC.
    """
    scores = np.asarray(scores, np.float64)
    values, middles = _steps(reference)
    beyond = (scores - np.clip(scores, values[0], values[-1])) / (np.ptp(values) or 1)
    room = np.where(beyond < 0, middles[0], 1 - middles[-1])
    return np.interp(scores, values, middles) + room * beyond / (1 + np.abs(beyond))
