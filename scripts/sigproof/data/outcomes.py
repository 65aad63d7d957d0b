"""Checks on the outcomes that Python callers pass to estimators and metrics."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from sigproof.errors import InputError, some, suggest


def check_survival(time: ArrayLike, event: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    times, events = np.array(time, dtype=np.float64), np.asarray(event)
    if times.ndim != 1 or times.shape != events.shape:
        raise InputError(f"time and event need one value per patient; got {times.shape} and {events.shape}.")
    if not (np.isfinite(times) & (times >= 0)).all():
        raise InputError("Every time must be a number of 0 or more. Remove the patients whose time is not.")
    if events.dtype != bool and not np.isin(events, (0, 1)).all():
        raise InputError(f"event must be 1 (event) or 0 (censored); found {some(pd.unique(events))}.")
    return times, events.astype(bool)


def survival_outcome(y: Any) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Time and event from a DataFrame with those columns, or from scikit-survival's structured array."""
    fields = y.dtype.names if isinstance(y, np.ndarray) else None
    if fields and not {"time", "event"} <= set(fields):
        return check_survival(y[fields[1]], y[fields[0]])
    if not fields and not (isinstance(y, pd.DataFrame) and {"time", "event"} <= set(y.columns)):
        raise InputError("y must be a DataFrame with the columns 'time' and 'event', or a structured array.")
    return check_survival(y["time"], y["event"])


def benefit_outcome(y: Any, treatment: object = None) -> pd.DataFrame:
    """`time`, `event`, `arm` (True for the treatment of interest) and integer `stratum`, by position."""
    time, event = survival_outcome(y)
    given = pd.DataFrame(y)
    if "arm" not in given or given["arm"].isna().any():
        raise InputError("y needs a column 'arm' that gives every patient's treatment.")
    arms = given["arm"].unique()
    if treatment is None and not set(arms) <= {0, 1}:
        raise InputError(f"Set treatment= to the arm of interest; the arms are {some(arms)}.")
    if treatment is not None and treatment not in set(arms):
        raise InputError(f"No patient is in the arm {treatment!r}. {suggest(treatment, arms)}")
    if len(arms) < 2:
        raise InputError(f"Every patient is in the arm {some(arms)}. Benefit needs two arms to compare.")
    if not event.any():
        raise InputError("No patient has an event, so the arms cannot be compared.")
    stratum = pd.factorize(given["stratum"], sort=True)[0] if "stratum" in given else np.zeros(len(time), int)
    if (stratum < 0).any():
        raise InputError("Some patients have no stratum. Give them one, or remove them.")
    arm = (given["arm"] == (1 if treatment is None else treatment)).to_numpy(bool)
    return pd.DataFrame({"time": time, "event": event, "arm": arm, "stratum": stratum})
