"""Patients needed for the next trial, with and without the signature (Simon and Maitournam 2004)."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from sigproof.data.study import TASKS
from sigproof.stats.hazard_ratio import Z_95

_Z = Z_95 + NormalDist().inv_cdf(0.8)  # two-sided 5%, power 80%
_ASSUMED_HR, _ASSUMED_CONTROL_RESPONSE = 0.7, 0.5
_MOST_PATIENTS = 100_000  # beyond this, the figure only says that there is no effect to find

ASSUMPTIONS = {
    "benefit": "the hazard ratios and event rates seen here",
    "survival": f"a treatment with a hazard ratio of {_ASSUMED_HR} in every patient, and the event rates seen here",
    "response": "the response rates seen here, against a control that gives everyone half the overall rate",
}


def _for_survival(hazard_ratio: float, event_rate: float) -> float:
    """Schoenfeld's formula, for two equal arms."""
    return (
        4 * _Z**2 / np.log(hazard_ratio) ** 2 / event_rate if hazard_ratio < 1 and event_rate > 0 else np.nan
    )


def _for_response(rate: float, control: float) -> float:
    return (
        2 * _Z**2 * (rate * (1 - rate) + control * (1 - control)) / (rate - control) ** 2
        if rate > control
        else np.nan
    )


def trial_sizes(task: str, predictions: pd.DataFrame, metrics: pd.DataFrame) -> pd.DataFrame:
    """By model and design: patients to randomise and to screen. `predictions` has the outcomes beside the classes."""
    ratios, rows = metrics.query("metric == 'hr'").set_index(["model", "group"])["estimate"], []
    for model, everyone in predictions.groupby("model", sort=False):
        picked = everyone[everyone["class"] == TASKS[task].classes[1]]
        for design, group, patients in (("untargeted", "all", everyone), ("targeted", "benefit", picked)):
            if task == "response":
                size = _for_response(
                    patients["response"].mean(), everyone["response"].mean() * _ASSUMED_CONTROL_RESPONSE
                )
            else:
                size = _for_survival(
                    ratios[model, group] if task == "benefit" else _ASSUMED_HR, patients["event"].mean()
                )
            share = len(patients) / len(everyone)
            randomised = 2 * np.ceil(size / 2) if size <= _MOST_PATIENTS else np.nan
            rows.append((model, design, share, randomised, np.ceil(randomised / (share or np.nan))))
    return pd.DataFrame(rows, columns=["model", "design", "eligible_share", "randomised", "screened"])
