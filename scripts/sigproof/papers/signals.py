"""Whether a run shows any signal. Noise can land on a published value, so a claim of a signal needs this too.

The standard errors take the predictions as independent. Out of fold they are not, so this can only refuse a
claim: it is no significance test, and gives no p-value.
"""

from math import sqrt
from typing import NamedTuple

LEAST_ERRORS = 2.33  # which independent noise exceeds once in a hundred times


class Signal(NamedTuple):
    shown: bool | None  # None if it was not checked
    evidence: str  # a clause


def beyond_chance(what: str, errors: float, least: float = LEAST_ERRORS) -> Signal:
    """`errors` is how many standard errors the estimate lies on the good side of chance."""
    if errors != errors:
        return Signal(False, f"{what} cannot be estimated")
    place = f"{errors:.2f} standard errors better than chance" if errors > 0 else "no better than chance"
    return Signal(
        bool(errors >= least), f"{what} is {place}" + f", short of {least}" * bool(0 < errors < least)
    )


def of_auc(what: str, auc: float, responders: int, others: int) -> Signal:
    error = sqrt((responders + others + 1) / (12 * responders * others))  # Mann and Whitney's
    return beyond_chance(f"{what} ({auc:.2f})", (auc - 0.5) / error)


def of_c_index(what: str, c_index: float, events: int) -> Signal:
    """The variance under chance is 1 / (9 × events) without censoring, and less with it."""
    return beyond_chance(f"{what} ({c_index:.2f})", (c_index - 0.5) * sqrt(9 * events))
