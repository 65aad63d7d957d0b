"""The patient is the unit: several samples of one patient become one row."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sigproof.data.cells import counted
from sigproof.data.cohort import OUTCOME_ROLES, Cohort
from sigproof.errors import InputError, some


def differences(cohort: Cohort, samples: list[str]) -> list[str]:
    """The roles and covariates in which these samples disagree."""
    known = cohort.samples.filter([*OUTCOME_ROLES, "arm"]).join(cohort.covariates, rsuffix=" ").loc[samples]
    return list(known.columns[known.nunique() > 1])


def _joined(groups: pd.Series, pairs: list[tuple[str, str]]) -> pd.Series:
    for one, other in pairs:
        groups = groups.mask(groups == groups[other], groups[one])
    return groups


def keep_together(cohort: Cohort) -> None:
    """Near-identical samples share a fold, whoever they are from."""
    pairs = [pair for pair in cohort.duplicates if set(pair) <= set(cohort.samples.index)]
    cohort.samples["patient"] = pd.factorize(_joined(cohort.samples["patient"], pairs))[0]


def one_row_each(cohort: Cohort, table: object, join_duplicates: bool = True) -> Cohort:
    """Averages each patient's samples. Near-identical samples that agree in all else are one patient's."""
    samples = cohort.samples
    outcomes = samples.filter([*OUTCOME_ROLES, "arm"]).groupby(samples["patient"]).transform("nunique") > 1
    if outcomes.any(axis=None):
        patient, role = samples["patient"][outcomes.any(axis=1)].iloc[0], outcomes.any().idxmax()
        raise InputError(
            f"{table}: the samples {some(samples.index[samples['patient'] == patient])} are of one patient but differ "
            f"in {role}. A patient has one outcome: correct it, or keep one sample of each with `subset`."
        )
    twins = [pair for pair in cohort.duplicates if join_duplicates and not differences(cohort, list(pair))]
    patient = _joined(samples["patient"], twins)
    if patient.is_unique:
        return cohort
    rows_of = samples.index.to_series().groupby(patient).transform("min").rename_axis(None)
    several, first = patient.duplicated(keep=False).to_numpy(), (rows_of == samples.index).to_numpy()
    batch = pd.Series(cohort.cells("batch"), samples.index)
    comparable = several & (batch.to_numpy() == batch[rows_of].to_numpy())  # before any batch correction
    means = cohort.expression[comparable].groupby(rows_of[comparable]).mean()
    merged = cohort.take(first)
    values = merged.expression.to_numpy(np.float64, copy=True)
    values[merged.samples.index.get_indexer(means.index)] = means.to_numpy()
    return replace(
        merged,
        expression=pd.DataFrame(values, merged.samples.index, cohort.expression.columns, copy=False),
        samples=merged.samples.copy(),
        covariates=cohort.covariates.sort_index().groupby(rows_of).first().reindex(merged.samples.index),
        rows_of=rows_of,
        averaged=cohort.expression[several],
        notes=[
            *cohort.notes,
            *counted("Patients with several samples, whose expression was averaged", means.index),
            *counted(
                "Samples left out of that average, being from another batch",
                samples.index[several & ~comparable],
            ),
            f"Patients: {first.sum():,}.",
        ],
    )
