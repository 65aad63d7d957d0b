"""Cohorts in which expression says nothing about the outcome, and all else is as it was."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.stats.scaling import standardized
from sigproof.tasks.calls import Patients
from sigproof.tasks.lookup import task_of
from sigproof.tasks.task import Task

_SMALLEST_LEVEL = 5
_LEAST_WEIGHT = 0.05  # a covariate without a linear effect may still have another kind


def _weighted_covariates(task: Task, patients: Patients) -> NDArray[np.float64]:
    """Scores for the outcome and the arm, then each covariate scaled by how much it matters to either."""
    targets = [task.endpoint.residuals(patients), *([patients["arm"]] if "arm" in patients.columns else [])]
    design = standardized(patients.covariates)[0].T
    wanted = standardized(np.column_stack(targets).astype(float))[0].T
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


def exchanges(
    cells: NDArray[np.int64], patients: NDArray[np.int64], rng: np.random.Generator, count: int = 1
) -> Iterator[NDArray[np.intp]]:
    """Random orders of the rows that keep each in its cell. A patient's samples move together."""
    rows_of: dict[int, list[int]] = {}
    for row in np.argsort(cells, kind="stable"):
        rows_of.setdefault(patients[row], []).append(row)
    alike: dict[tuple, list[list[int]]] = {}
    for rows in rows_of.values():
        alike.setdefault(tuple(cells[rows]), []).append(rows)
    groups = list(map(np.array, alike.values()))
    for _ in range(count):
        order = np.arange(len(cells))
        for group in groups:
            order[group] = rng.permutation(group)
        yield order


def shuffled(study: Study, cohort: Cohort, scheme: str, number: int) -> Cohort:
    """Permutation `number`. Profiles move within strata and batches, and outcomes stay with their folds.

    For survival and response under the plain scheme the covariates move too, which is to shuffle the outcomes.
    """
    task, cells = task_of(study, cohort), cohort.cells("stratum", "batch")
    if scheme == "covariates":
        cells = covariate_levels(task, Patients.of(cohort), cells)
    rng = np.random.default_rng([study.seed, number, scheme == "covariates"])
    (order,) = exchanges(cells, cohort.samples["patient"].to_numpy(), rng)

    def moved(table: pd.DataFrame) -> pd.DataFrame:
        return table.iloc[order].set_axis(table.index, copy=False)

    with_covariates = scheme == "plain" and task.shuffles_outcomes
    covariates = moved(cohort.covariates) if with_covariates else cohort.covariates
    return replace(cohort, expression=moved(cohort.expression), covariates=covariates)
