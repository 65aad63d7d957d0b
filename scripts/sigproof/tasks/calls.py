"""One model's predictions beside what happened, as plain arrays: a permutation test makes thousands of these."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats, Integers
from sigproof.data.cohort import Cohort
from sigproof.models.covariates import CovariateEncoder

# What a predicted probability rests on: the score alone, or with the covariates; or the arm that it is for.
Basis = Literal["alone", "combined", "control", "treated"]


@dataclass(frozen=True)
class Patients:
    columns: dict[str, NDArray]  # the outcome's roles, any `arm`, and a number for each `stratum`
    covariates: Floats  # coded, with none missing

    @classmethod
    def of(cls, cohort: Cohort) -> "Patients":
        roles = cohort.samples.filter(["time", "event", "competing", "response", "arm", "patient"])
        columns = {role: column.to_numpy() for role, column in roles.items()}
        coded = CovariateEncoder().fit(cohort.covariates).transform(cohort.covariates)
        return cls(columns | {"stratum": cohort.cells("stratum")}, coded)

    def __getitem__(self, role: str) -> NDArray:
        return self.columns[role]

    def __len__(self) -> int:
        return len(self.covariates)

    def take(self, rows: NDArray) -> "Patients":
        return Patients({role: column[rows] for role, column in self.columns.items()}, self.covariates[rows])

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.columns)


@dataclass(frozen=True)
class Calls:
    """From one repeat of the cross-validation, or from an external cohort."""

    patients: Patients
    fold: NDArray
    score: Floats  # a percentile of the fold's training scores
    high: NDArray[np.bool_]  # in the class of high scores
    confounded: bool = False  # the arms were not randomised
    clinical: Floats | None = None  # the score from the covariates, which this model should add to
    combined: Floats | None = None  # the score from both
    times: Floats = field(default_factory=lambda: np.empty(0))  # up to the horizon, which is the last
    risks: dict[Basis, Floats] = field(default_factory=dict)  # patients × times: the chance of the outcome
    cuts: dict[float, Floats] = field(
        default_factory=dict
    )  # each patient's threshold, by the cost of an error
    levels: dict[str, Integers] = field(default_factory=dict)  # the patients at each level of each covariate

    @cached_property
    def everyone(self) -> Integers:
        return np.arange(len(self.score))

    def by_fold(self, rows: Integers) -> list[Integers]:
        folds = self.fold[rows]
        return [rows[folds == fold] for fold in pd.unique(folds)]
