"""GuanRank (Huang 2017): censored survival times as one number per patient, for ordinary regression."""

import numpy as np
from numpy.typing import ArrayLike

from sigproof.arrays import Floats
from sigproof.data.outcomes import check_survival
from sigproof.errors import InputError
from sigproof.stats.curves import kaplan_meier


def guan_rank(time: ArrayLike, event: ArrayLike) -> Floats:
    """Each patient's expected number of others who fail later, scaled to 0 … 1. Higher means more risk.

    `time`, `event` and the result have one value for each patient. Where censoring hides the order of a pair, the
    Kaplan-Meier curve shares out its point. Compute the ranks from training patients alone, since each depends on
    everyone's outcome.

    Examples
    --------
    >>> guan_rank([2, 5, 9], [1, 1, 0]).tolist()
    [1.0, 0.5, 0.0]
    """
    time, event = check_survival(time, event)
    if len(time) < 2 or not event.any():
        raise InputError("GuanRank needs at least two patients and one event.")
    times, slot = np.unique(time, return_inverse=True)
    survival = kaplan_meier(time, event).at(times)
    inverse = 1 / np.where(survival > 0, survival, 1)  # the curve is never 0 where someone is censored
    patients, events = np.bincount(slot), np.bincount(slot, event)
    censored = patients - events

    def later(values: Floats) -> Floats:
        return np.append(values[:0:-1].cumsum()[::-1], 0)

    outliving = len(time) - patients.cumsum()
    from_earlier = survival * np.append(0, (censored * inverse).cumsum()[:-1])
    if_event = outliving + from_earlier + censored + (events - 1) / 2
    to_later = inverse * later(survival * (events + censored / 2))
    if_censored = outliving - to_later + from_earlier / 2 + (censored - 1) / 2
    points = np.where(event, if_event[slot], if_censored[slot])
    if np.ptp(points) < 1e-9:
        raise InputError("GuanRank cannot order these patients: their outcomes are all alike.")
    return (points - points.min()) / np.ptp(points)
