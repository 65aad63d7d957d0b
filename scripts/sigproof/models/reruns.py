"""Fitting one model to many outcomes for the same profiles, as a permutation test does."""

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


class Scores(NamedTuple):
    """Raw scores, with a row for each run. A run that finds no signature has a constant row."""

    training: Floats  # as if each patient had been left out
    held_out: Floats
    thresholds: Floats | None = None  # by run, where the model has classes of its own


Rerunner = Callable[[Outcomes], Scores]


@runtime_checkable
class Reruns(Protocol):
    def rerunner(self, X: pd.DataFrame, y: Any, X_new: pd.DataFrame, shared: dict[Any, Any]) -> Rerunner:
        """Do the work that no outcome affects, and return what does the rest.

        Each run scores as `fit` would with its outcome. Only the strata and arms of `y` may be read here, and
        X holds no covariates. Models that get the same X may keep common work in `shared`.
        """
