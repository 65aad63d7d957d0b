"""Describing a group of patients, and the training cohort's column of Table 1."""

import pandas as pd

from sigproof.papers.item import Inputs, Output, column_claims
from sigproof.papers.mosquera2020.variables import CLINICAL, OUTCOME, TRAINING


def characteristics(patients: pd.DataFrame) -> pd.Series:
    """NaN for what is not recorded. As in the paper, follow-up is the median of all times, deaths included."""
    patients = patients.reindex(columns=[*OUTCOME, *CLINICAL])
    known = patients["coo"].dropna()
    return pd.Series(
        {
            "cases": len(patients),
            "male (%)": 100 * (patients["sex"].dropna() == "male").mean(),
            "median age": patients["age"].median(),
            "median follow-up (years)": patients["time"].median(),
            "GCB (%)": 100 * (known == "GCB").mean(),
            "ABC (%)": 100 * (known == "ABC").mean(),
            "NC (%)": 100 * (known == "Unclassified").mean(),
        }
    )


def build(inputs: Inputs) -> Output:
    cohort = inputs.studies[TRAINING].cohort
    column = characteristics(cohort.samples.join(cohort.covariates))
    return Output(
        tables={"table1_gse10846": column.rename_axis("characteristic").reset_index(name="GSE10846")},
        claims=column_claims("Table 1", "GSE10846", column, inputs.source(TRAINING)),
    )
