"""One model's predictions beside what happened, as plain arrays: a permutation test makes thousands of these."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats, Integers
from sigproof.data.cohort import OUTCOME_ROLES, Cohort
from sigproof.models.covariates import CovariateEncoder
from sigproof.models.outlook import Basis


class Term(NamedTuple):
    covariate: str
    label: str
    step: float  # what its ratio is for


@dataclass(frozen=True)
class Patients:
    columns: dict[str, NDArray]  # the outcome's roles, any `arm`, and a number for each `stratum`
    covariates: Floats  # coded, with none missing

    @classmethod
    def of(cls, cohort: Cohort, encoder: CovariateEncoder | None = None) -> "Patients":
        columns = {
            role: column.to_numpy() for role, column in cohort.samples.filter([*OUTCOME_ROLES, "arm"]).items()
        }
        coded = (encoder or CovariateEncoder().fit(cohort.covariates)).transform(cohort.covariates)
        return cls(columns | {"stratum": cohort.cells("stratum")}, coded)

    def __getitem__(self, role: str) -> NDArray:
        return self.columns[role]

    def __len__(self) -> int:
        return len(self.covariates)

    @property
    def outcome(self) -> dict[str, NDArray]:
        return {role: column for role, column in self.columns.items() if role in OUTCOME_ROLES}

    @property
    def strata(self) -> Integers:
        """Numbered from 0 among these patients."""
        return np.unique(self["stratum"], return_inverse=True)[1]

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
    clinical: Floats | None = None  # the score from the covariates, which this model should add to
    combined: Floats | None = None  # the score from both
    times: Floats = field(default_factory=lambda: np.empty(0))  # up to the horizon, which is the last
    earlier_horizons: tuple[float, ...] = ()
    risks: dict[Basis, Floats] = field(default_factory=dict)  # patients × times: the chance of the outcome
    cuts: dict[float, Floats] = field(
        default_factory=dict
    )  # each patient's threshold, by the cost of an error
    levels: dict[str, Integers] = field(default_factory=dict)  # the patients at each level of each covariate
    terms: tuple[Term, ...] = ()  # the patients' coded covariates

    @cached_property
    def everyone(self) -> Integers:
        return np.arange(len(self.score))

    @cached_property
    def _fold_numbers(self) -> Integers:
        return pd.factorize(self.fold)[0]

    def take(self, chosen: NDArray[np.bool_]) -> "Calls":
        """Without the levels of the covariates, which would be small."""
        arrays = {name: getattr(self, name) for name in ("fold", "score", "high", "clinical", "combined")}
        return replace(
            self,
            patients=self.patients.take(chosen),
            **{name: values[chosen] for name, values in arrays.items() if values is not None},
            risks={basis: risks[chosen] for basis, risks in self.risks.items()},
            cuts={},
            levels={},
        )

    def by_fold(self, rows: Integers) -> list[Integers]:
        folds = self._fold_numbers[rows]
        return [rows[folds == fold] for fold in np.flatnonzero(np.bincount(folds))]
