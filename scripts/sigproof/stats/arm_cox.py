"""Cox regression on the treatment arm alone (Efron ties, strata), for searches that fit billions of subgroups.

With one binary covariate the likelihood needs only the treated share of each risk set. The same kernel fits one
subgroup in double precision, or WIDTH nested subgroups side by side in single precision.
"""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats, Singles
from sigproof.kernels.compiled import lean_kernel
from sigproof.kernels.lanes import any_lane, get_row, set_row, where

# Stand-ins for a monotone likelihood, as in the authors' GESTURE program. They order subgroups and estimate nothing.
NO_TREATED_EVENT, NO_CONTROL_EVENT = 1e-9, 1e9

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
def subgroup_hazard(
    order: RiskOrder, entry: Any, limit: Any, shares: Any, tolerance: float
) -> tuple[Any, Any]:
    """The HR, treated against control, among those whose `entry` ≤ `limit`, and the information on its log.

    `entry` follows `order`. `limit` is a float with flat scratch `shares`, or lanes with n × WIDTH scratch.
    Newton's method stops after a step under `tolerance`, which leaves an error of about half its square.
    """
    zero = limit * 0
    one = zero + 1
    treated = everyone = treated_events = up = down = zero
    events = 0
    for position in range(len(order)):
        if order[position, OPENS_STRATUM]:
            treated = everyone = zero
        inside = where(entry[position] <= limit, one, zero)
        everyone = everyone + inside
        treated = treated + inside * order[position, ARM]
        tied = order[position, CLOSES_EVENTS]
        if tied == 0:
            continue
        leaving = zero
        if tied > 1:
            dying = zero
            for other in range(position + 1 - tied, position + 1):
                inside = where(entry[other] <= limit, one, zero)
                dying = dying + inside
                leaving = leaving + inside * order[other, ARM]
            leaving = leaving / max(dying, one)
        gone = zero
        for other in range(position + 1 - tied, position + 1):
            mask = entry[other] <= limit
            inside = where(mask, one, zero)
            share = where(mask, (treated - gone * leaving) / (everyone - gone), zero)
            gone = gone + inside
            treated_event = inside * order[other, ARM]
            treated_events = treated_events + treated_event
            up = up + treated_event * (one - share)
            down = down + (inside - treated_event) * share
            set_row(shares, events, share)
            events += any_lane(mask)

    finite = (up > 0) & (down > 0)
    hazard = where(finite, up / down, one)  # Mantel and Haenszel's estimate is a close start
    information = zero
    for _ in range(100):
        expected = information = zero
        for index in range(events):
            share = get_row(shares, index)
            chance = share * hazard / (share * (hazard - 1) + 1)
            expected = expected + chance
            information = information + chance * (one - chance)
        step = where(finite, min(max((treated_events - expected) / information, zero - 1), one), zero)
        hazard = hazard * (step + 2) / (2 - step)  # exp(step) to second order, which keeps Newton's pace
        if not any_lane(step * step > tolerance * tolerance):
            break
    monotone = where(up > 0, zero + NO_CONTROL_EVENT, where(down > 0, zero + NO_TREATED_EVENT, zero + np.nan))
    return where(finite, hazard, monotone), where(finite, information, zero)


@lean_kernel
def exact_hazard(
    order: RiskOrder, entry: NDArray[np.float32], limit: float, shares: NDArray[np.float64]
) -> tuple[float, float]:
    """One subgroup's HR, to rounding error, and its Wald p."""
    hazard, information = subgroup_hazard(order, entry, np.float64(limit), shares, 1e-7)
    return hazard, math.erfc(abs(math.log(hazard)) * math.sqrt(information / 2))


@lean_kernel
def _fill_hazards(
    order: RiskOrder, groups: NDArray[np.int64], outside: Singles, shares: Floats, results: Floats
) -> None:
    for labelling in range(len(groups)):
        for group in range(results.shape[1]):
            for position in range(len(order)):
                outside[position] = groups[labelling, order[position, PATIENT]] != group
            results[labelling, group, 0], results[labelling, group, 1] = exact_hazard(
                order, outside, 0.0, shares
            )


def group_hazards(order: RiskOrder, groups: NDArray[np.int64], count: int) -> Floats:
    """Labellings × count × (HR, p), for labellings × patients `groups` that are numbered from 0."""
    results = np.empty((len(groups), count, 2))
    _fill_hazards(order, groups, np.empty(len(order), np.float32), np.empty(len(order)), results)
    return results


def is_estimate(hazard: Any) -> Any:
    return (hazard > NO_TREATED_EVENT) & (hazard < NO_CONTROL_EVENT)
