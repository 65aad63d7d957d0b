"""What a signature expects to happen to a patient."""

from typing import Any

import numpy as np
import pandas as pd

from sigproof.arrays import Floats
from sigproof.models.outlook import Basis, Outlook


def risks_of(
    estimator: Any,
    outlook: Outlook | None,
    X: pd.DataFrame,
    scores: Floats,
    covariates: pd.DataFrame | None,
    times: Floats,
) -> dict[Basis, Floats]:
    """Patients × times, for prepared values. A model's own curves serve where no event competes."""
    risks = outlook.risks(scores, covariates, times) if outlook else {}
    if not outlook or ("alone" in risks and outlook.quantity == "survival"):
        curves = getattr(estimator, "predict_survival", None)
        risks |= {"alone": 1 - np.asarray(curves(X, times))} if curves else {}
    return risks


def as_columns(risks: dict[Basis, Floats], quantity: str, times: Floats) -> dict[str, Floats]:
    """As `predict` names them, such as `survival_at_12_treated`. A benefit above 0 favours the treatment."""
    endings = {"alone": "", "combined": "_with_covariates", "control": "_control", "treated": "_treated"}
    names = [
        "response_probability" if quantity == "response" else f"{quantity}_at_{time:g}" for time in times
    ]
    values = {endings[basis]: 1 - risk if quantity == "survival" else risk for basis, risk in risks.items()}
    if "treated" in risks:
        more = risks["treated"] - risks["control"]
        values["_benefit"] = more if quantity == "response" else 0 - more
    return {name + end: table[:, step] for end, table in values.items() for step, name in enumerate(names)}
