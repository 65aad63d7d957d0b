"""One sentence on whether a paper's claim survives."""

import re

import pandas as pd

from sigproof.papers.signals import Signal
from sigproof.papers.status import BY_DESIGN, NO_SIGNAL, NOT_RUN, PASSES, STAND_IN, WITHIN_SPREAD, status_of


def verdict(claim: pd.Series, signal: Signal | None) -> tuple[str, str]:
    """The answer and its reason, for a row of the ledger and the evidence that a claim of a signal rests on."""
    published, status, leak_free = claim["published"], claim["status"], claim["leak_free"]
    if status == NOT_RUN:
        return "Not run", claim["data"].rstrip(".")
    if status in (STAND_IN, BY_DESIGN):
        cause = "these are not the paper's data" if status == STAND_IN else "we required this count"
        return "No verdict", cause + (f"; in them, {signal.evidence}" if signal else "")
    if signal and signal.shown is None:
        return "No verdict", signal.evidence
    if signal and not signal.shown:
        return "Does not survive", "the value matches, but " * (status == NO_SIGNAL) + signal.evidence
    is_estimate = bool(
        re.fullmatch(r"\d*\.\d+", published)
    )  # unlike a rank, a bound or a name, it can be nearly right
    if status not in PASSES:
        if signal and is_estimate:
            return "Survives in part", f"our value differs, but {signal.evidence}"
        return "Not reproduced", claim["note"] or "we find something else"
    if not signal:
        return (
            "Reproduced",
            "it lies within the spread of our seeds" if status == WITHIN_SPREAD else "we find the same",
        )
    if not leak_free or status_of(published, leak_free) in PASSES:
        return "Survives", f"we find the same, and {signal.evidence}"
    if is_estimate:
        return "Survives in part", f"we reach this value only with the leak, but {signal.evidence}"
    return "Does not survive", "it is true only with the leak"
