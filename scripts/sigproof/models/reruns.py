"""Fitting one model to many outcomes for the same profiles, as a permutation test does."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

import pandas as pd
from numpy.typing import NDArray

from sigproof.arrays import Floats


@dataclass(frozen=True)
class Outcomes:
    """Runs × training patients. Strata and arms stay with the profiles, so they are the same in every run."""

    columns: dict[str, NDArray[Any]]  # `time` and `event`, or `response`
    covariates: Floats  # runs × patients × coded covariates, with none missing; the last axis may be empty
    new_covariates: Floats | None = None  # the same for the held-out patients


class Scores(NamedTuple):
    """Raw scores, with a row for each run. A run that finds no signature has a constant row."""

    training: Floats  # as if each patient had been left out
    held_out: Floats
    thresholds: Floats | None = None  # by run, where the model has classes of its own


Rerunner = Callable[[Outcomes], Scores]


@runtime_checkable
class Rerunnable(Protocol):
    def rerunner(self, X: pd.DataFrame, y: Any, X_new: pd.DataFrame, shared: dict[Any, Any]) -> Rerunner:
        """Do the work that no outcome affects, and return what does the rest.

        Each run scores as `fit` would with its outcome. Only the strata and arms of `y` may be read here, and
        X holds no covariates. Models that get the same X may keep common work in `shared`, where
        "lead" is the rerunner of the model that leads.
        """


def linear_scores(runs: Outcomes, slopes: Floats) -> Scores:
    """Those of a model on the covariates alone."""
    assert runs.new_covariates is not None
    return Scores(
        (runs.covariates * slopes[:, None]).sum(axis=2), (runs.new_covariates * slopes[:, None]).sum(axis=2)
    )


def remembering(rerunner: Rerunner) -> Rerunner:
    """Keeps each thread's last result, for a model that learns from this one."""
    last = threading.local()

    def rerun(outcomes: Outcomes) -> Scores:
        if getattr(last, "outcomes", None) is not outcomes:
            last.scores, last.outcomes = rerunner(outcomes), outcomes
        return last.scores

    return rerun
