"""How far predicted survival probabilities lie from what happened (Graf 1999)."""

import numpy as np
from numpy.typing import ArrayLike

from sigproof.arrays import Floats
from sigproof.data.outcomes import check_survival
from sigproof.errors import InputError
from sigproof.stats.curves import censoring_curve, nelson_aalen, time_grid


def brier_score(
    time: ArrayLike,
    event: ArrayLike,
    survival: ArrayLike,
    times: ArrayLike,
    forest_weights: bool = False,
    competing: ArrayLike = False,
) -> Floats:
    """The mean squared error at each of `times`, for `survival` of shape patients × times.

    Patients are weighted by the inverse chance of staying uncensored, from the Kaplan-Meier curve of these
    same patients or, with `forest_weights`, from their Nelson-Aalen hazard as in randomForestSRC.
    A patient with a `competing` event is known never to have the event.
    NaN once follow-up has ended with survivors left.
    """
    time, event = check_survival(time, event)
    times, survival = time_grid(times), np.asarray(survival, dtype=np.float64)
    if survival.shape != (len(time), len(times)):
        raise InputError(f"survival must be {len(time)} patients × {len(times)} times; got {survival.shape}.")
    if not len(time):
        return np.full(len(times), np.nan)
    ended = event | np.asarray(competing, bool)
    censoring = censoring_curve(time, ended)
    at_event, at_times = censoring.before(time), censoring.at(times)
    followed = at_times > 0
    if forest_weights:
        hazard = nelson_aalen(time, ~ended)
        at_event, at_times = np.exp(-hazard.at(time)), np.exp(-hazard.at(times))
    alive = time[:, None] > times
    errors = ((alive | ~event[:, None]) - survival) ** 2
    of_living = (errors * alive).sum(axis=0) / np.where(followed | forest_weights, at_times, np.nan)
    total = (ended / at_event) @ (errors * ~alive) + of_living
    return np.where(followed | (times <= time.max()), total / len(time), np.nan)


def running_crps(times: ArrayLike, brier: ArrayLike) -> Floats:
    """The mean Brier score from the first of `times` up to each, by the trapezoid rule."""
    times, brier = time_grid(times), np.asarray(brier, dtype=np.float64)
    areas = np.append(0, (np.diff(times) * (brier[1:] + brier[:-1]) / 2).cumsum())
    return np.divide(areas, times - times[0], out=brier.copy(), where=times > times[0])


def crps(
    time: ArrayLike, event: ArrayLike, survival: ArrayLike, times: ArrayLike, forest_weights: bool = False
) -> float:
    """The continuous ranked probability score, or integrated Brier score: its mean over the span of `times`."""
    return float(running_crps(times, brier_score(time, event, survival, times, forest_weights))[-1])
