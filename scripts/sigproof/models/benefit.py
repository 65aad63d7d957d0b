"""What the benefit models share: a trial's outcome under either endpoint, and how well a score orders benefit."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sigproof.data.outcomes import benefit_outcome
from sigproof.errors import InputError, some
from sigproof.stats.cox import cox_fit
from sigproof.stats.ridge import ridge_logistic

_WEAK_PRIOR = 0.01  # keeps log odds finite where a group's responses are all alike


def allocation(y: Any, treatment: object = None) -> pd.DataFrame:
    """`arm` (True for the treatment of interest) and integer `stratum`, by position. No outcome is read."""
    return benefit_outcome(pd.DataFrame(y).assign(time=1.0, event=True), treatment)[["arm", "stratum"]]


def trial_outcome(y: Any, treatment: object = None) -> pd.DataFrame:
    """The `allocation` with `time` and `event` or, where y has no times, with `response`."""
    if not isinstance(y, pd.DataFrame) or "time" in y:
        return benefit_outcome(y, treatment)
    if "response" not in y:
        raise InputError("y needs the columns 'time' and 'event', or the column 'response'.")
    response = y["response"]
    if not response.astype(object).isin([0, 1]).all():
        raise InputError(f"response must be 1 (responded) or 0 (did not); found {some(response.unique())}.")
    if response.nunique() < 2:
        raise InputError("Every patient has the same response, so the arms cannot be compared.")
    return allocation(y, treatment).assign(response=response.to_numpy(bool))


def benefit_gradient(scores: ArrayLike, y: Any, treatment: object = None) -> float:
    """How much more the highest-scored patient gains than the lowest, as a log hazard ratio or log odds ratio.

    It is the coefficient of arm × the score's percentile, beside the arm, the percentile and the strata.
    Higher is better. A score that tells nothing gives about 0, and so does one that cannot be estimated.
    """
    outcome = trial_outcome(y, treatment)
    rank = (pd.Series(np.asarray(scores)).rank().to_numpy() - 0.5) / len(outcome) - 0.5
    arm, stratum = (outcome["arm"] - outcome["arm"].mean()).to_numpy(), outcome["stratum"].to_numpy()
    design = np.column_stack([arm, rank, arm * rank])
    if "time" in outcome:
        return float(np.nan_to_num(-cox_fit(outcome["time"], outcome["event"], design, stratum).coef[2]))
    design = np.column_stack([design, stratum[:, None] == np.unique(stratum)])
    response = outcome["response"].to_numpy(float)
    return float(ridge_logistic(design, response, np.full(design.shape[1], _WEAK_PRIOR))[0][2])
