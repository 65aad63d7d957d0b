"""The test cohort, less the arrays that the training series also holds; and Table 1."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.errors import InputError
from sigproof.papers.item import Claim, Inputs, Output, column_claims
from sigproof.papers.mosquera2020.patients import characteristics
from sigproof.papers.mosquera2020.variables import CLINICAL, OUTCOME, TEST, TRAINING
from sigproof.prepare.pipeline import Preparation

DUPLICATE_ABOVE = 0.99


def _unit_ranks(arrays: pd.DataFrame, probes: pd.Index) -> NDArray[np.float64]:
    """Each array's ranks with mean 0 and length 1, so that their products are Spearman's correlations."""
    ranks = Preparation(["rank"]).fit_transform(arrays[probes])
    values = ranks.reindex(columns=probes, fill_value=0.5, copy=False).to_numpy()
    values -= values.mean(axis=1, keepdims=True)
    values /= np.sqrt(np.vecdot(values, values))[:, None]
    return values


def closest_arrays(test: pd.DataFrame, training: pd.DataFrame) -> pd.DataFrame:
    """For each test `sample`, its `closest` training array by `spearman` correlation, and the `runner_up`'s."""
    probes = test.columns.intersection(training.columns)
    if probes.empty:
        raise InputError(f"The datasets {TEST} and {TRAINING} share no probe. Give both the same kind of id.")
    between = _unit_ranks(test, probes) @ _unit_ranks(training, probes).T
    runner_up, best = np.sort(between)[:, -2:].T
    table = {"closest": training.index[between.argmax(axis=1)], "spearman": best, "runner_up": runner_up}
    return pd.DataFrame(table, test.index).assign(duplicate=best > DUPLICATE_ABOVE)


def build(inputs: Inputs) -> Output:
    training, test = inputs.datasets[TRAINING], inputs.datasets[TEST]
    closest = closest_arrays(test.expression, training.expression)
    samples = test.samples.reindex(columns=[*OUTCOME, *CLINICAL, "treatment"])
    other_regimen = (
        samples.pop("treatment").astype(str).str.contains(inputs.settings["other_regimen"], case=False)
    )
    patients = samples[~closest["duplicate"] & ~other_regimen].dropna(subset=OUTCOME)
    column, both = characteristics(patients), f"{training.source}; {test.source}"
    largest_other = closest["spearman"].mask(closest["duplicate"], closest["runner_up"]).max()
    return Output(
        tables={
            "duplicates": closest.sort_values("spearman", ascending=False).reset_index(),
            "test_patients": patients.reset_index(),
            "table1": inputs.table("table1_gse10846").join(column.rename("GSE23501"), on="characteristic"),
        },
        claims=[
            Claim("Text", "duplicate arrays", int(closest["duplicate"].sum()), both),
            Claim(
                "Text", "largest other correlation", largest_other, f"{both}; pairs between the two series"
            ),
            Claim("Text", "patients on another regimen", int(other_regimen.sum()), test.source),
            *column_claims("Table 1", "GSE23501", column, test.source),
        ],
    )
