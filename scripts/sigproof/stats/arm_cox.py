"""Cox regression on the treatment arm alone (Efron ties, strata), for searches that fit billions of subgroups.

With one binary covariate the likelihood needs only the treated share of each risk set.
"""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.kernels.compiled import lean_kernel

# Stand-ins for a monotone likelihood, as in the authors' GESTURE program. They order subgroups and estimate nothing.
NO_TREATED_EVENT, NO_CONTROL_EVENT = 1e-9, 1e9

_LAST_STEP = 1e-7  # leaves an error of about half its square

# The columns of a risk order.
PATIENT, ARM, OPENS_STRATUM, CLOSES_EVENTS = range(4)
RiskOrder = NDArray[np.int32]


def risk_order(outcome: pd.DataFrame, patients: NDArray[np.intp] | None = None) -> RiskOrder:
    """The patients (row numbers) by stratum and falling time, so that risk sets only grow.

    CLOSES_EVENTS is the number of events at that time on the last of them, and 0 elsewhere.
    """
    rows = np.arange(len(outcome)) if patients is None else patients
    time, event, stratum, arm = (
        outcome[name].to_numpy()[rows] for name in ("time", "event", "stratum", "arm")
    )
    order = np.lexsort((event, -time, stratum))
    time, event, stratum = time[order], event[order], stratum[order]
    opens_stratum = np.diff(stratum, prepend=-1) != 0
    moment = np.cumsum(opens_stratum | (np.diff(time, prepend=-1) != 0))
    closes_moment = np.diff(moment, append=-1) != 0
    events = np.bincount(moment, event)[moment] * closes_moment
    return np.column_stack([rows[order], arm[order], opens_stratum, events]).astype(np.int32)


@lean_kernel
def exact_hazard(order: RiskOrder, inside: NDArray[np.bool_], shares: Floats) -> tuple[float, float]:
    """The HR, treated against control, among those `inside`, and its Wald p.

    `inside` follows `order`, and `shares` is scratch of that length.
    """
    treated = everyone = treated_events = up = down = 0.0
    events = 0
    for position in range(len(order)):
        if order[position, OPENS_STRATUM]:
            treated = everyone = 0.0
        everyone += inside[position]
        treated += inside[position] * order[position, ARM]
        tied, dying, leaving, gone = order[position, CLOSES_EVENTS], 0.0, 0.0, 0.0
        for other in range(position + 1 - tied, position + 1):
            if inside[other]:
                dying += 1
                leaving += order[other, ARM]
        for other in range(position + 1 - tied, position + 1):
            if inside[other]:
                shares[events] = share = (treated - gone * (leaving / dying)) / (everyone - gone)
                up += order[other, ARM] * (1 - share)
                down += (1 - order[other, ARM]) * share
                gone += 1
                events += 1
        treated_events += leaving
    if not (up > 0 and down > 0):
        return (
            (NO_CONTROL_EVENT, 1.0) if up > 0 else (NO_TREATED_EVENT, 1.0) if down > 0 else (np.nan, np.nan)
        )

    hazard, information = up / down, 0.0  # Mantel and Haenszel's estimate is a close start
    for _ in range(100):
        expected = information = 0.0
        for index in range(events):
            chance = shares[index] * hazard / (shares[index] * (hazard - 1) + 1)
            expected += chance
            information += chance * (1 - chance)
        step = min(max((treated_events - expected) / information, -1.0), 1.0)
        hazard = hazard * (step + 2) / (2 - step)  # exp(step) to second order, which keeps Newton's pace
        if abs(step) <= _LAST_STEP:
            break
    return hazard, math.erfc(abs(math.log(hazard)) * math.sqrt(information / 2))


@lean_kernel
def _fill_hazards(
    order: RiskOrder, groups: NDArray[np.int64], inside: NDArray[np.bool_], shares: Floats, results: Floats
) -> None:
    for labelling in range(len(groups)):
        for group in range(results.shape[1]):
            for position in range(len(order)):
                inside[position] = groups[labelling, order[position, PATIENT]] == group
            results[labelling, group, 0], results[labelling, group, 1] = exact_hazard(order, inside, shares)


def group_hazards(order: RiskOrder, groups: NDArray[np.int64], count: int) -> Floats:
    """Labellings × count × (HR, p), for labellings × patients `groups` that are numbered from 0."""
    results = np.empty((len(groups), count, 2))
    _fill_hazards(order, groups, np.empty(len(order), bool), np.empty(len(order)), results)
    return results


def is_estimate(hazard: Any) -> Any:
    return (hazard > NO_TREATED_EVENT) & (hazard < NO_CONTROL_EVENT)
