"""Survival curves, and the summaries and tests that follow from the numbers at risk."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from sigproof.arrays import Floats
from sigproof.data.outcomes import check_survival
from sigproof.errors import InputError
from sigproof.kernels.compiled import lean_kernel

_FEWEST_SHARING, _MOST_SHARED = 3, 200


@dataclass(frozen=True, eq=False)
class StepFunction:
    """`start` before the first of the increasing `times`, and `values[i]` from `times[i]` on."""

    times: Floats
    values: Floats
    start: float

    def at(self, t: ArrayLike) -> Any:
        return np.append(self.start, self.values)[self.times.searchsorted(np.asarray(t), "right")]

    def before(self, t: ArrayLike) -> Any:
        """The value just before t, which leaves out a step at t itself."""
        return np.append(self.start, self.values)[self.times.searchsorted(np.asarray(t), "left")]


class LogRank(NamedTuple):
    chisq: float
    df: int
    p: float


def per_patient(values: ArrayLike, time: Floats, name: str) -> Floats:
    """A float copy of `values`, which must hold one value for each time."""
    array = np.array(values, dtype=np.float64)
    if array.shape != time.shape:
        raise InputError(f"{name} needs one value for each of the {len(time)} patients; got {array.shape}.")
    return array


def group_codes(groups: ArrayLike | None, time: Floats, name: str) -> NDArray[np.intp]:
    """Each patient's group as a number from 0. None puts everyone in one group."""
    if groups is None:
        return np.zeros(len(time), np.intp)
    codes = pd.factorize(np.asarray(groups))[0]
    if len(codes) != len(time) or (codes < 0).any():
        raise InputError(f"{name} needs one value, not missing, for each of the {len(time)} patients.")
    return codes


def time_grid(times: ArrayLike) -> Floats:
    grid = np.array(times, dtype=np.float64, ndmin=1)
    if grid.ndim != 1 or not np.isfinite(grid).all() or (grid[1:] < grid[:-1]).any():
        raise InputError("times must be numbers in increasing order.")
    return grid


@lean_kernel
def _tally(
    order: NDArray[np.intp], time: Floats, event: NDArray[np.bool_], weights: Floats, table: Floats
) -> int:
    """Fills the table's last columns, and returns the first of them."""
    first, events, at_risk = len(order), 0.0, 0.0
    for position in range(len(order) - 1, -1, -1):
        patient = order[position]
        at_risk += weights[patient]
        events += weights[patient] * event[patient]
        if events > 0 and (position == 0 or time[order[position - 1]] < time[patient]):
            first -= 1
            table[0, first], table[1, first], table[2, first] = time[patient], events, at_risk
            events = 0.0
    return first


def risk_table(time: ArrayLike, event: ArrayLike, weights: ArrayLike | None = None) -> Floats:
    """Three rows: the distinct event times, and the (weighted) events and patients at risk at each."""
    time, event = check_survival(time, event)
    weights = np.ones(len(time)) if weights is None else per_patient(weights, time, "weights")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("Every weight must be a number of 0 or more.")
    table = np.empty((3, len(time)))
    return table[:, _tally(time.argsort(), time, event, weights, table) :]


def kaplan_meier(time: ArrayLike, event: ArrayLike, weights: ArrayLike | None = None) -> StepFunction:
    """Survival, with a step at each event time. Patients censored at an event time are still at risk."""
    times, events, at_risk = risk_table(time, event, weights)
    return StepFunction(times, (1 - events / at_risk).cumprod(), 1.0)


def nelson_aalen(time: ArrayLike, event: ArrayLike) -> StepFunction:
    """The cumulative hazard."""
    times, events, at_risk = risk_table(time, event)
    return StepFunction(times, (events / at_risk).cumsum(), 0.0)


def censoring_curve(time: ArrayLike, event: ArrayLike) -> StepFunction:
    """The chance of staying uncensored. At a tied time, events leave the risk set before censorings."""
    time, event = check_survival(time, event)
    return kaplan_meier(np.where(event, np.nextafter(time, 0), time), ~event, ~event | (time > 0))


def breslow_baseline(time: ArrayLike, event: ArrayLike, linear_predictor: ArrayLike) -> StepFunction:
    """The cumulative hazard at a linear predictor of 0, so that S(t) = exp(−H(t) · exp(predictor))."""
    times, events, _ = risk_table(time, event)
    at_risk = risk_table(time, event, np.exp(np.asarray(linear_predictor, dtype=np.float64)))[2]
    return StepFunction(times, (events / at_risk).cumsum(), 0.0)


def efron_baseline(
    time: ArrayLike, event: ArrayLike, linear_predictor: ArrayLike, competing: ArrayLike = False
) -> StepFunction:
    """Breslow's, but patients who end at one time leave the risk set one by one, whatever their cause.

    Where times are rounded to visits or years, Breslow's own is too low.
    """
    time, event = check_survival(time, event)
    ended, risk = event | np.asarray(competing, bool), np.exp(np.asarray(linear_predictor, dtype=np.float64))
    times, step, tied = np.unique(time[ended], return_inverse=True, return_counts=True)
    order = time.argsort()
    at_risk = risk[order][::-1].cumsum()[::-1][time[order].searchsorted(times)]
    leaving, own = (np.bincount(step, each[ended], len(times)) for each in (risk, event))
    step = np.sort(step)
    gone = (np.arange(len(step)) - step.searchsorted(step)) / tied[step]
    hazard = np.bincount(step, 1 / (at_risk[step] - gone * leaving[step]), len(times)) * own / tied
    return StepFunction(times[own > 0], hazard[own > 0].cumsum(), 0.0)


def baseline_grid(end: float, points: int, event_times: ArrayLike = ()) -> Floats:
    """Times at which a baseline can be kept without giving a patient's away, finest at the start.

    A time that many events share is nobody's own. The grid has it and the instant before, so that its step stays one.
    """
    times, counts = np.unique(np.asarray(event_times, np.float64), return_counts=True)
    shared = times[counts >= max(_FEWEST_SHARING, counts.sum() / _MOST_SHARED)]
    return np.union1d(end * np.linspace(0, 1, points) ** 2, [shared, np.nextafter(shared, 0)])


def restricted_mean(
    time: ArrayLike, event: ArrayLike, horizon: float, weights: ArrayLike | None = None
) -> float:
    """The area under the Kaplan-Meier curve up to `horizon`, or NaN without patients.

    As in R's survfit, the curve stays level after the last follow-up.
    """
    curve = kaplan_meier(time, event, weights)
    if not (np.size(time) if weights is None else np.any(weights)):
        return np.nan
    drops = np.append(1.0, curve.values)[:-1] - curve.values
    return float(horizon - drops @ np.maximum(horizon - curve.times, 0))


def log_rank(time: ArrayLike, event: ArrayLike, group: ArrayLike, strata: ArrayLike | None = None) -> LogRank:
    """The test that k groups share one survival curve, as R's survdiff. NaN if nothing can be compared."""
    from scipy.special import chdtrc

    time, event = check_survival(time, event)
    codes, layers = group_codes(group, time, "group"), group_codes(strata, time, "strata")
    k = codes.max(initial=0) + 1
    member = codes[:, None] == np.arange(k)
    excess, covariance = member[event].sum(axis=0, dtype=np.float64), np.zeros((k, k))
    for layer in range(layers.max(initial=0) + 1):
        rows = np.flatnonzero(layers == layer)
        rows = rows[time[rows].argsort()]
        _, events, at_risk = risk_table(time[rows], event[rows])
        share = member[rows[::-1]].cumsum(axis=0)[at_risk.astype(int) - 1] / at_risk[:, None]
        spread = events * (at_risk - events) / np.maximum(at_risk - 1, 1)
        excess -= events @ share
        covariance += np.diag(spread @ share) - (share.T * spread) @ share
    variances, directions = np.linalg.eigh(covariance)
    informative = variances > 1e-9
    if not informative.any():
        return LogRank(np.nan, 0, np.nan)
    chisq = float(((excess @ directions)[informative] ** 2 / variances[informative]).sum())
    return LogRank(chisq, int(informative.sum()), float(chdtrc(informative.sum(), chisq)))
