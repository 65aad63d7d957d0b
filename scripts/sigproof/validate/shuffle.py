"""Cohorts in which expression says nothing about the outcome, and all else is as it was."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study

_SMALLEST_LEVEL = 5


def covariate_levels(covariates: pd.DataFrame, cells: NDArray[np.int64]) -> NDArray[np.int64]:
    """Divide each cell into patients with like covariates, as finely as leaves five to shuffle in each part.

    The covariates take turns: a category splits off its most common level, and a number splits at its median.
    """
    numbers = covariates.apply(
        lambda column: column.cat.codes if column.dtype == "category" else column.rank(na_option="top")
    )
    values, unordered = numbers.to_numpy(float), (covariates.dtypes == "category").to_numpy()
    levels, pending = (
        np.empty(len(cells), np.int64),
        [(np.flatnonzero(cells == cell), 0) for cell in np.unique(cells)],
    )
    while pending:
        rows, turn = pending.pop()
        for column in np.roll(np.arange(values.shape[1]), -turn):
            found, counts = np.unique(own := values[rows, column], return_counts=True)
            middle = found[np.abs(np.cumsum(counts) - len(rows) / 2).argmin()]
            part = own == found[counts.argmax()] if unordered[column] else own <= middle
            if _SMALLEST_LEVEL <= part.sum() <= len(rows) - _SMALLEST_LEVEL:
                pending += [(rows[part], column + 1), (rows[~part], column + 1)]
                break
        else:
            levels[rows] = rows[0]
    return levels


def exchange(
    cells: NDArray[np.int64], patients: NDArray[np.int64], rng: np.random.Generator
) -> NDArray[np.intp]:
    """A random order of the rows that keeps each in its cell. A patient's samples move together."""
    rows_of: dict[int, list[int]] = {}
    for row in np.argsort(cells, kind="stable"):
        rows_of.setdefault(patients[row], []).append(row)
    alike: dict[tuple, list[list[int]]] = {}
    for rows in rows_of.values():
        alike.setdefault(tuple(cells[rows]), []).append(rows)
    order = np.arange(len(cells))
    for group in map(np.array, alike.values()):
        order[group] = rng.permutation(group)
    return order


def shuffled(study: Study, cohort: Cohort, scheme: str, number: int) -> Cohort:
    """Permutation `number`. Profiles move within strata and batches, and outcomes stay with their folds.

    For survival and response under the plain scheme the covariates move too, which is to shuffle the outcomes.
    """
    cells = cohort.cells("stratum", "batch")
    if scheme == "covariates":
        cells = covariate_levels(cohort.covariates, cells)
    rng = np.random.default_rng([study.seed, number, scheme == "covariates"])
    order = exchange(cells, cohort.samples["patient"].to_numpy(), rng)

    def moved(table: pd.DataFrame) -> pd.DataFrame:
        return table.iloc[order].set_axis(table.index, copy=False)

    with_covariates = scheme == "plain" and study.task != "benefit"
    covariates = moved(cohort.covariates) if with_covariates else cohort.covariates
    return replace(cohort, expression=moved(cohort.expression), covariates=covariates)
