"""What the stages of a study ask of its task."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats, Integers
from sigproof.models.forecast import Forecast
from sigproof.models.reruns import Outcomes, Scores
from sigproof.stats.folds import stratified_folds
from sigproof.tasks.calls import Calls, Patients
from sigproof.tasks.endpoint import Concern, Endpoint, Tables
from sigproof.tasks.estimate import Estimate, Group, Measure
from sigproof.tasks.metrics import Metrics

Statistics = dict[tuple[Measure, Group], float]  # higher is stronger evidence


class Task(ABC):
    """Each design is a subclass, and works with any endpoint."""

    primary: Measure  # what the verdict rests on
    added: Measure  # what the score adds to the covariates
    compares_within_folds: bool
    has_own_classes: bool  # its models draw the line between the classes themselves
    design_roles: tuple[str, ...] = ()

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint

    def target(self, samples: pd.DataFrame, stratified: bool) -> Any:
        """`y` for a model, which may know about strata."""
        if not (stratified and "stratum" in samples) and not self.design_roles:
            return self.endpoint.target(samples)
        return samples.filter([*self.endpoint.roles, *self.design_roles, "stratum"])

    def needs(self, samples: pd.DataFrame, folds: int) -> dict[str, tuple[int, int]]:
        """What so many folds take: how many there are, and how many there must be."""
        what, count = self.endpoint.scarcest(samples)
        return {"patients": (len(samples), 2 * folds), what: (count, max(folds, 4))}

    def deal(self, patients: Patients, cells: NDArray, folds: int, rng: np.random.Generator) -> NDArray:
        """Each patient's fold as the papers draw it, with every cell dealt evenly."""
        return stratified_folds(cells, folds, rng, 1)[0]

    def to_balance(self, patients: Patients) -> Floats:
        """Patients × values in which the folds should be alike."""
        return np.column_stack([patients[self.endpoint.roles[-1]], self.endpoint.residuals(patients)])

    def expressed(self, signal: Floats, patients: Patients) -> Floats:
        """What the outcomes' residuals would follow, were this the true score."""
        return signal

    @abstractmethod
    def moves_covariates(self, scheme: str) -> bool:
        """Whether the covariates go with the outcomes in a shuffle."""

    @abstractmethod
    def forecasts(self, patients: Patients, term: Floats) -> dict[str, Forecast]:
        """Those of an `Outlook`, from the training patients and their scores."""

    def combined(self, training: Outcomes, strata: Integers, scores: Scores) -> tuple[Floats, Floats] | None:
        """The held-out patients' scores from their covariates alone and with the model's, if `added` needs them."""
        return None

    @abstractmethod
    def predicted(self, calls: Calls) -> Floats | None:
        """Patients × times: the chance of the outcome that each patient was given, under the arm that they had."""

    @abstractmethod
    def statistics(self, calls: Calls, scheme: str) -> Statistics:
        """What the permutations of a scheme test. What cannot be estimated counts as no evidence.

        Under the scheme "estimate", it is the `primary` measure itself, or its log.
        """

    @abstractmethod
    def pooled(self, statistics: Floats, sizes: Floats) -> float:
        """One statistic from those of several cohorts."""

    @abstractmethod
    def estimates(self, calls: Calls) -> list[Estimate]:
        """The rows of metrics.tsv."""

    @abstractmethod
    def explanation(self, repeats: list[Calls]) -> Tables:
        """The tables behind one model's figures."""

    @abstractmethod
    def concerns(self, patients: Patients, scores: Mapping[str, Floats]) -> Iterator[tuple[str, Concern]]:
        """Tests of what the task's measures assume, each with any model that it is about. `scores` are by model."""

    @abstractmethod
    def trial_size(self, repeats: list[Calls], metrics: Metrics, targeted: bool) -> tuple[float, float]:
        """The share of patients whom the next trial takes, and how many it must randomise."""


def enrolled(repeats: list[Calls], targeted: bool) -> tuple[float, pd.DataFrame]:
    """The share and the outcomes of the patients whom a trial would take, over all repeats."""
    taken = pd.concat([calls.patients.table()[calls.high | (not targeted)] for calls in repeats])
    return len(taken) / sum(len(calls.score) for calls in repeats), taken
