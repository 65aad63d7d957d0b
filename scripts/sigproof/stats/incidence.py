"""The chance of an event where other events can come first."""

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.stats.curves import StepFunction, kaplan_meier, risk_table


def cumulative_incidence(
    time: Floats, event: NDArray, competing: NDArray, weights: Floats | None = None
) -> StepFunction:
    """Aalen and Johansen's estimate, as in R's cmprsk. Without competing events it is 1 − Kaplan–Meier."""
    times, events, at_risk = risk_table(time, event, weights)
    free = kaplan_meier(time, np.logical_or(event, competing), weights).before(times)
    return StepFunction(times, (free * events / at_risk).cumsum(), 0.0)
