"""Cumulative/dynamic AUC as in timeROC (Blanche 2013), and its mean over time as in risksetROC."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sigproof.arrays import Floats
from sigproof.data.outcomes import check_survival
from sigproof.kernels.compiled import lean_kernel
from sigproof.stats.curves import censoring_curve, kaplan_meier, per_patient, time_grid


@lean_kernel
def _fill_areas(
    by_risk: NDArray[np.intp], time: Floats, risk: Floats, weight: Floats, times: Floats, areas: Floats
) -> None:
    for index, horizon in enumerate(times):
        area = cases = controls = tied_cases = tied_controls = 0.0
        for position, patient in enumerate(by_risk):
            tied_cases += weight[patient] * (time[patient] < horizon)
            tied_controls += time[patient] > horizon
            if position + 1 == len(by_risk) or risk[by_risk[position + 1]] > risk[patient]:
                area += tied_cases * (controls + tied_controls / 2)
                cases, controls = cases + tied_cases, controls + tied_controls
                tied_cases = tied_controls = 0.0
        areas[index] = area / (cases * controls)


def time_auc(
    time: ArrayLike, event: ArrayLike, risk: ArrayLike, times: ArrayLike, competing: ArrayLike = False
) -> Floats:
    """Per t in `times`, the chance that a patient with an event before t outranks one followed beyond t.

    Events are weighted by the inverse chance of staying uncensored, estimated from these same patients.
    NaN where either group is empty, or if a risk is missing.
    """
    time, event = check_survival(time, event)
    risk, times = per_patient(risk, time, "risk"), time_grid(times)
    if np.isnan(risk).any():
        return np.full(len(times), np.nan)
    uncensored = censoring_curve(time, event | np.asarray(competing, bool)).before(time)
    areas = np.empty(len(times))
    _fill_areas(risk.argsort(), time, risk, event / uncensored, times, areas)
    return areas


def integration_weights(time: ArrayLike, event: ArrayLike, times: ArrayLike) -> Floats:
    """Survival times its drop since the previous time (Heagerty 2005), summing to 1. NaN if nobody has an event."""
    survival = kaplan_meier(time, event).at(time_grid(times))
    weights = (np.append(1.0, survival[:-1]) - survival) * survival
    return weights / (weights.sum() or np.nan)


def integrated_auc(time: ArrayLike, event: ArrayLike, risk: ArrayLike, times: ArrayLike) -> float:
    """The mean of `time_auc` under the `integration_weights`. NaN if any AUC is."""
    return float(integration_weights(time, event, times) @ time_auc(time, event, risk, times))
