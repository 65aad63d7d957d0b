"""What a task's figures and sentences are made from, and what each task provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.figures.estimates import forest_plot
from sigproof.figures.style import Plot
from sigproof.tasks.endpoint import Tables
from sigproof.tasks.metrics import Metric, Metrics


class Figure(NamedTuple):
    name: str
    plot: Plot
    caption: str


@dataclass(frozen=True)
class View:
    study: Study
    cohort: Cohort
    metrics: Metrics
    tables: Tables
    horizon: float | None
    panels: dict[str, pd.DataFrame]  # by title: the scores and outcomes of one model in one cohort


def forest_of(rows: Iterable[Metric], axis_label: str) -> Plot:
    metrics = Metrics(rows)
    table, measure = metrics.table().drop(columns="p"), metrics[0].measure
    table["label"] = table["model"] + ": " + table["group"]
    return forest_plot(table, axis_label, measure.chance, ratios=measure.scale == "log")


class Shown(ABC):
    question: str  # completes "Expression predicts …"
    scale: str  # how to read the primary measure
    trial_assumption: str

    @abstractmethod
    def counts(self, cohort: Cohort) -> str:
        """The outcomes, as in "60 events"."""

    def claim(self, metrics: Metrics, confounded: bool) -> str:
        """What a positive verdict may say, from one model's metrics in the cohort that decides."""
        return f"predicts {self.question}"

    def sentences(self, metrics: Metrics) -> Iterator[str]:
        """What else the answer says, from one model's metrics in the cross-validation."""
        yield from ()

    @abstractmethod
    def methods(self, study: Study, cohort: Cohort) -> str:
        """How the task is measured."""

    @abstractmethod
    def figures(self, view: View) -> Iterator[Figure]:
        """The main one first."""
