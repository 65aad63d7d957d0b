"""Intervals for proportions, and for curves of them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.stats.curves import kaplan_meier, risk_table
from sigproof.stats.incidence import cumulative_incidence


def wilson(share: Any, margin: Any) -> tuple[Any, Any]:
    """Wilson's interval for a proportion that has this margin of error, which keeps it within 0 and 1."""
    pull = margin**2 / np.where((share > 0) & (share < 1), share * (1 - share), np.nan)
    centre, half = share + pull / 2, np.sqrt(margin**2 + pull**2 / 4)
    return (centre - half) / (1 + pull), (centre + half) / (1 + pull)


def incidence_errors(time: Floats, event: NDArray, competing: NDArray, times: Floats) -> Floats:
    """Standard errors of the cumulative incidence, by the delta method: Greenwood's, where no event competes."""
    ended, incidence = np.logical_or(event, competing), cumulative_incidence(time, event, competing)
    moments, endings, at_risk = risk_table(time, ended)
    free, then, now = kaplan_meier(time, ended).before(moments), incidence.at(moments), incidence.at(times)
    rise = np.diff(then, prepend=0)
    greenwood = np.divide(endings, at_risk * (at_risk - endings), out=0 * endings, where=at_risk > endings)

    def summed(terms: Floats) -> Floats:
        return np.append(0, terms.cumsum())[moments.searchsorted(times, "right")]

    variance = now**2 * summed(greenwood) - 2 * now * summed(greenwood * then + rise / at_risk)
    variance += summed(greenwood * then**2 + rise * (free - rise + 2 * then) / at_risk)
    return np.sqrt(variance.clip(0))
