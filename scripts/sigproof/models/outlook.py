"""What a patient can expect, given their score: alone, with their covariates, or under each arm."""

from typing import Literal

import numpy as np
import pandas as pd

from sigproof.arrays import Floats
from sigproof.models.covariates import CovariateEncoder
from sigproof.models.forecast import Forecast

# What a predicted probability rests on: the score alone, or with the covariates; or the arm that it is for.
Basis = Literal["alone", "combined", "control", "treated"]


def arm_design(score: Floats, arm: Floats, covariates: Floats) -> Floats:
    return np.column_stack([(arm - 0.5) * score, score, arm, covariates])


class Outlook:
    """Fitted on scores that the training patients got from models that never saw them."""

    def __init__(self, scores: Floats, encoder: CovariateEncoder, quantity: str) -> None:
        self.lowest, self.mean, self.highest = float(scores.min()), float(scores.mean()), float(scores.max())
        self.encoder = encoder
        self.forecasts: dict[str, Forecast] = {}  # by "alone", "clinical", "combined" or "arms"
        self.quantity = quantity  # "response", "survival" or, with competing events, "incidence"

    def term(self, scores: Floats) -> Floats:
        """An outlying score is taken as the most extreme one that training saw."""
        return np.clip(scores, self.lowest, self.highest) - self.mean

    def with_covariates(self, scores: Floats, covariates: pd.DataFrame) -> dict[str, Floats]:
        """The `clinical` score from the covariates alone, and the one `combined` with the model's."""
        coded = self.encoder.transform(covariates)
        designs = {"clinical": coded, "combined": np.column_stack([self.term(scores), coded])}
        return {
            name: self.forecasts[name].linear(design)
            for name, design in designs.items()
            if name in self.forecasts
        }

    def risks(self, scores: Floats, covariates: pd.DataFrame | None, times: Floats) -> dict[Basis, Floats]:
        """Patients × times. Without `covariates`, the arms are compared at training's average ones."""
        term = self.term(scores)
        found: dict[Basis, Floats] = {}
        average = np.tile(self.encoder.means_, (len(term), 1))
        coded = average if covariates is None else self.encoder.transform(covariates)
        designs: dict[Basis, tuple[str, Floats]] = {
            "alone": ("alone", term[:, None]),
            "combined": ("combined", np.column_stack([term, coded])),
            "control": ("arms", arm_design(term, np.zeros(len(term)), coded)),
            "treated": ("arms", arm_design(term, np.ones(len(term)), coded)),
        }
        for basis, (name, design) in designs.items():
            if name in self.forecasts and not (basis == "combined" and covariates is None):
                found[basis] = self.forecasts[name].risks(design, times)
        return found
