"""What the stages of a study ask of its task."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats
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
    shuffles_outcomes: bool

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint

    @abstractmethod
    def target(self, samples: pd.DataFrame) -> Any:
        """`y` for the task's models."""

    def needs(self, samples: pd.DataFrame, folds: int) -> dict[str, tuple[int, int]]:
        """What so many folds take: how many there are, and how many there must be."""
        what, count = self.endpoint.scarcest(samples)
        return {"patients": (len(samples), 2 * folds), what: (count, max(folds, 4))}

    @abstractmethod
    def deal(self, patients: Patients, cells: NDArray, folds: int, rng: np.random.Generator) -> NDArray:
        """Each patient's fold, with every cell dealt evenly."""

    @abstractmethod
    def threshold(self, y: Any, percentiles: Floats) -> float | None:
        """Where the high class starts, or None if the models have classes of their own."""

    def cuts(self, y: Any, percentiles: Floats) -> dict[float, float]:
        return {}

    @abstractmethod
    def statistics(self, calls: Calls, scheme: str) -> Statistics:
        """What the permutations of a scheme test. What cannot be estimated counts as no evidence."""

    @abstractmethod
    def estimates(self, calls: Calls) -> list[Estimate]:
        """The rows of metrics.tsv."""

    @abstractmethod
    def explanation(self, repeats: list[Calls]) -> Tables:
        """The tables behind one model's figures."""

    @abstractmethod
    def concerns(self, patients: Patients, scores: Mapping[str, Floats]) -> Iterator[Concern]:
        """Tests of what the task's measures assume. `scores` are by model."""

    @abstractmethod
    def trial_size(self, repeats: list[Calls], metrics: Metrics, targeted: bool) -> tuple[float, float]:
        """The share of patients whom the next trial takes, and how many it must randomise."""


def enrolled(repeats: list[Calls], targeted: bool) -> tuple[float, pd.DataFrame]:
    """The share and the outcomes of the patients whom a trial would take, over all repeats."""
    taken = pd.concat([calls.patients.table()[calls.high | (not targeted)] for calls in repeats])
    return len(taken) / sum(len(calls.score) for calls in repeats), taken
