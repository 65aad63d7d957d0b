"""Cohorts in which expression says nothing about the outcome, and all else is as it was."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.data.cohort import OUTCOME_ROLES, Cohort
from sigproof.data.study import Study
from sigproof.study.balance import acceptance, imbalance, scaled
from sigproof.study.splits import fold_numbers
from sigproof.tasks.calls import Patients
from sigproof.tasks.lookup import task_of
from sigproof.tasks.task import Task

_SMALLEST_LEVEL, _MOST_ROUNDS = 5, 100
_LEAST_WEIGHT = 0.05  # a covariate without a linear effect may still have another kind


def _weighted_covariates(task: Task, patients: Patients) -> NDArray[np.float64]:
    """Scores for the outcome and the arm, then each covariate scaled by how much it matters to either."""
    targets = [task.endpoint.residuals(patients), *(patients[role] for role in task.design_roles)]
    design, wanted = scaled(patients.covariates), scaled(np.column_stack(targets))
    slopes = np.linalg.solve(design.T @ design + np.eye(design.shape[1]), design.T @ wanted)
    return np.column_stack(
        [design @ slopes, design * np.maximum(np.abs(slopes).max(axis=1, initial=0), _LEAST_WEIGHT)]
    )


def covariate_levels(task: Task, patients: Patients, cells: NDArray[np.int64]) -> NDArray[np.int64]:
    """Divide each cell into patients with like covariates, as finely as leaves five to shuffle in each part.

    Each cut removes the most variance from one weighted covariate or score, so those that matter are matched best.
    """
    values, levels = _weighted_covariates(task, patients).round(9), np.empty(len(cells), np.int64)
    pending = [np.flatnonzero(cells == cell) for cell in np.unique(cells)]
    while pending:
        rows = pending.pop()
        ordered, below = np.sort(values[rows], axis=0), np.arange(1, len(rows))[:, None]
        removed = (ordered - ordered.mean(axis=0)).cumsum(axis=0)[:-1] ** 2 / (below * (len(rows) - below))
        removed *= (ordered[1:] > ordered[:-1]) & (np.minimum(below, len(rows) - below) >= _SMALLEST_LEVEL)
        if removed.any():
            position, column = np.unravel_index(removed.argmax(), removed.shape)
            low = values[rows, column] <= ordered[position, column]
            pending += [rows[low], rows[~low]]
        else:
            levels[rows] = rows[0]
    return levels


def exchanges(cells: NDArray[np.int64], rng: np.random.Generator, count: int) -> NDArray[np.intp]:
    """Draws × patients: random orders of the rows that keep each in its cell."""
    orders = np.empty((count, len(cells)), np.intp)
    orders[:, cells.argsort(kind="stable")] = np.argsort(cells + rng.random(orders.shape), axis=1)
    return orders


def cells_of(task: Task, cohort: Cohort, scheme: str) -> NDArray[np.int64]:
    """Patients change places only within a stratum, batch and arm, and under "covariates" with their like."""
    cells = cohort.cells("stratum", "batch", "arm")
    return covariate_levels(task, Patients.of(cohort), cells) if scheme == "covariates" else cells


class Shuffles:
    """Numbered orders of the outcomes, for profiles that stay where they are."""

    def __init__(self, study: Study, cohort: Cohort, scheme: str) -> None:
        task, folds = task_of(study, cohort), fold_numbers(cohort)
        self.seed, self.cells = [study.seed, scheme == "covariates"], cells_of(task, cohort, scheme)
        self.folds, self.values, self.limit = (
            folds,
            scaled(task.to_balance(Patients.of(cohort))),
            cohort.imbalance_limit,
        )
        self.keep_folds = self.limit is not None
        # Given folds may have been made from the outcomes, which can then move only within a fold. With repeats,
        # inner folds or covariates that would leave too little to shuffle, so the folds have to move too.
        if (
            self.limit is None
            and len(folds) == 1
            and scheme == "plain"
            and (cohort.splits["stage"] == "validation").all()
        ):
            self.keep_folds, self.cells = True, self.cells * (folds.max() + 1) + folds[0]

    def order(self, number: int) -> NDArray[np.intp]:
        rng = np.random.default_rng([*self.seed, number])
        if self.limit in (None, np.inf):
            return exchanges(self.cells, rng, 1)[0]
        for _ in range(_MOST_ROUNDS):
            orders = exchanges(self.cells, rng, int(1 / acceptance(len(self.cells))))
            balanced = sum(imbalance(folds, self.values[orders]) for folds in self.folds) <= self.limit
            if np.any(balanced):
                return orders[np.argmax(balanced)]
        return np.arange(len(self.cells))  # which counts against the signature


def with_outcomes_of(cohort: Cohort, order: NDArray[np.intp], and_covariates: bool) -> Cohort:
    outcomes = {
        role: column.to_numpy()[order] for role, column in cohort.samples.filter(OUTCOME_ROLES).items()
    }
    covariates = (
        cohort.covariates.iloc[order].set_axis(cohort.samples.index) if and_covariates else cohort.covariates
    )
    return replace(cohort, samples=cohort.samples.assign(**outcomes), covariates=covariates)


def shuffled(study: Study, cohort: Cohort, scheme: str, number: int) -> Cohort:
    """Permutation `number`, in which the profiles move and the outcomes stay in their folds."""
    task, rng = task_of(study, cohort), np.random.default_rng([study.seed, number, scheme == "covariates"])
    (order,) = exchanges(cells_of(task, cohort, scheme), rng, 1)

    def moved(table: pd.DataFrame) -> pd.DataFrame:
        return table.iloc[order].set_axis(table.index, copy=False)

    covariates = cohort.covariates if task.moves_covariates(scheme) else moved(cohort.covariates)
    return replace(cohort, expression=moved(cohort.expression), covariates=covariates)
