"""A study's data, checked and ready for training."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.data.files import written_whole
from sigproof.data.gene_ids import FeatureMap
from sigproof.data.known import Known

OUTCOME_ROLES = ("time", "event", "competing", "response")


@dataclass
class Cohort:
    """`expression`, `samples` and `covariates` have the same rows.

    `samples` has a column for each role in use. `event`, `arm` (1 for the treatment of interest) and `response`
    are 0/1, and `patient` numbers the groups of samples that must stay in one fold. Once a user's study is set up,
    each row is one patient.
    """

    expression: pd.DataFrame
    samples: pd.DataFrame
    covariates: pd.DataFrame
    outcome: str = ""  # a sentence that says which columns and values it was read from
    arms: tuple[str, str] = ("control", "treated")
    gene_sets: dict[str, list[str]] = field(default_factory=dict)
    set_descriptions: dict[str, str] = field(default_factory=dict)
    genes: pd.Series | None = None  # feature → gene symbol, where features are not symbols themselves
    feature_maps: list[FeatureMap] = field(default_factory=list)  # that turned its files' ids into genes
    reference_genes: list[str] = field(default_factory=list)  # the study's, as features
    known: list[Known] = field(
        default_factory=list
    )  # for each cohort that it joins, in the order of the rows
    splits: pd.DataFrame = field(default_factory=pd.DataFrame)
    demographics: pd.DataFrame = field(default_factory=pd.DataFrame)  # by sample, for the report alone
    patient_names: pd.Series | None = None  # by sample, where the samples table has them
    duplicates: list[tuple[str, str]] = field(default_factory=list)
    rows_of: pd.Series | None = None  # each sample's row, where some patients' samples were averaged
    averaged: pd.DataFrame | None = None  # the expression of those samples
    candidates: pd.Index | None = None  # the only features that models may use
    imbalance_limit: float | None = (
        None  # set if the folds know no more of the outcomes than that they are balanced
    )
    shared_share: float = 1.0  # of its features, those that the study's other cohorts have too
    external: dict[str, "Cohort"] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # who and what was left out

    def cells(self, *roles: str) -> NDArray[np.int64]:
        """A number for each combination of those roles that the cohort has."""
        present = [role for role in roles if role in self.samples]
        if not present:
            return np.zeros(len(self.samples), np.int64)
        return self.samples.groupby(present).ngroup().to_numpy()

    def take(self, rows: NDArray[np.bool_]) -> "Cohort":
        parts = {name: getattr(self, name)[rows] for name in ("expression", "samples", "covariates")}
        return self if rows.all() else replace(self, **parts)

    def change_expression(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> None:
        self.expression = change(self.expression)
        self.averaged = None if self.averaged is None else change(self.averaged)

    @property
    def profiles(self) -> pd.DataFrame:
        """The expression of every sample, as it was read."""
        if self.averaged is None:
            return self.expression
        return pd.concat(
            [
                self.expression.drop(self.averaged.index, errors="ignore"),
                self.averaged[self.expression.columns],
            ]
        )

    def by_sample(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table with the column `sample`, with a line for each of a patient's samples."""
        if self.rows_of is None:
            return table
        samples = self.rows_of.index.to_series().groupby(self.rows_of).agg(list)
        return table.assign(sample=table["sample"].map(samples)).explode("sample", ignore_index=True)

    def save(self, path: Path | str) -> None:
        with written_whole(path) as partial, partial.open("wb") as file:
            pickle.dump(self, file, pickle.HIGHEST_PROTOCOL)

    @staticmethod
    def load(path: Path | str) -> "Cohort":
        """Only for a file that this run's own job has saved."""
        with Path(path).open("rb") as file:
            return pickle.load(file)
