"""What a design needs to know about the kind of outcome."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import partial
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats
from sigproof.data.study import Study
from sigproof.models.forecast import Forecast
from sigproof.stats.estimable import estimable
from sigproof.tasks.calls import Calls, Patients
from sigproof.tasks.estimate import Estimate, Measure, Statistic

Tables = dict[str, pd.DataFrame]  # by the name of their file in tables/

PLANNING_Z = NormalDist().inv_cdf(0.975) + NormalDist().inv_cdf(0.8)  # two-sided 5%, power 80%


class Effect(NamedTuple):
    """The log of a hazard or odds ratio. NaN, with a reason, where it cannot be estimated."""

    value: float
    se: float
    n: int
    reason: str = ""


class Concern(NamedTuple):
    """A test of something that would make the result mislead."""

    name: str
    p: float
    worry: str


class Endpoint(ABC):
    name: str
    roles: tuple[str, ...]
    ranking: Measure  # how well a score orders patients
    ratio: Measure  # of one group against another
    mean: Measure  # what a patient gains, on average
    outcome: str  # what a risk is the chance of
    forecast: type[Forecast]

    def target(self, samples: pd.DataFrame) -> Any:
        """`y` for a one-arm model that knows no strata."""
        return samples[list(self.roles)].squeeze(axis=1)

    @abstractmethod
    def scarcest(self, samples: pd.DataFrame) -> tuple[str, int]:
        """What limits the number of folds, and how many of them there are."""

    @abstractmethod
    def times(self, study: Study, samples: pd.DataFrame) -> Floats:
        """When predicted probabilities are judged. The last is the horizon."""

    @abstractmethod
    def residuals(self, patients: Patients) -> Floats:
        """Each patient's outcome, less what a model without predictors expects."""

    @abstractmethod
    def concordance(self, patients: Patients, score: Floats) -> Statistic:
        """The `ranking` measure."""

    @abstractmethod
    def pairs(self, patients: Patients) -> Statistic:
        """How many pairs of patients the outcome puts in order."""

    @abstractmethod
    def observed(self, patients: Patients, weights: Floats | None, time: float) -> float:
        """The chance of the outcome by this time."""

    @abstractmethod
    def status(self, patients: Patients, time: float) -> tuple[NDArray, Floats]:
        """Who had the outcome by this time, and weights that make up for those of whom that is unknown."""

    @abstractmethod
    def quantity(self, patients: Patients) -> str:
        """What a signature's `predict` calls that chance: "response", "incidence", or "survival" for its opposite."""

    @abstractmethod
    def in_words(self, patients: Patients, risk: float, time: float, unit: str | None) -> tuple[str, float]:
        """That chance as a reader expects it: its name and its value."""

    @abstractmethod
    def regression(self, patients: Patients, design: Floats) -> Effect:
        """The effect of the first column given the others and the strata, quickly enough for loops."""

    @abstractmethod
    def coefficients(self, patients: Patients, design: Floats) -> tuple[Floats, Floats]:
        """The log ratios of all the columns, unpenalised, and their standard errors."""

    @abstractmethod
    def unbounded(self, patients: Patients) -> str:
        """Why a ratio has no finite estimate."""

    def effect(self, patients: Patients, design: Floats) -> Effect:
        """The first column's, as it is reported. Another column that separates the outcomes does not spoil it."""
        if not (count := len(patients)):
            return Effect(np.nan, np.nan, 0, "no patients")
        values, errors, independent = estimable(design, patients.strata, partial(self.coefficients, patients))
        if not np.isnan(values[0]):
            return Effect(values[0], errors[0], count)
        return Effect(
            np.nan, np.nan, count, self.unbounded(patients) if independent[0] else "a compared group is empty"
        )

    def settled(self, patients: Patients, time: float) -> NDArray[np.bool_]:
        """Those whose outcome by this time is known."""
        return self.status(patients, time)[1] > 0 if len(patients) else np.zeros(0, bool)

    def reaches(self, patients: Patients, time: float) -> bool:
        """Whether those whose outcome by this time is known can stand in for the rest. If not, a curve ends earlier."""
        return not len(patients) or bool(np.isclose(self.status(patients, time)[1].mean(), 1))

    @abstractmethod
    def difference_between(self, patients: Patients, groups: NDArray) -> float:
        """The p-value of a test that the groups share one outcome."""

    def concerns(self, patients: Patients, term: Floats, name: str) -> Iterator[Concern]:
        """Tests of what a regression on this term assumes."""
        yield from ()

    @abstractmethod
    def threshold(self, patients: Patients, scores: Floats) -> float:
        """The percentile at which the high class starts, from the training patients' raw scores."""

    def cuts(self, patients: Patients, scores: Floats) -> dict[float, float]:
        """Other thresholds, by the cost of a false positive."""
        return {}

    @abstractmethod
    def accuracy(self, calls: Calls) -> list[Estimate]:
        """What one arm is measured by, beside `ranking`."""

    @abstractmethod
    def explanation(self, repeats: list[Calls]) -> Tables:
        """The tables behind one arm's figures."""

    @abstractmethod
    def mean_outcome(self, patients: Patients, weights: Floats, horizon: float) -> float:
        """The `mean` measure, in which more is better."""

    @abstractmethod
    def size_for_two_arms(self, picked: pd.DataFrame, ratio: float) -> float:
        """Patients for a trial that is to confirm this effect among those picked."""

    @abstractmethod
    def size_for_one_arm(self, picked: pd.DataFrame, everyone: pd.DataFrame) -> float:
        """Patients for a trial of a new treatment among those picked."""
