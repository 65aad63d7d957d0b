"""A study's data, checked and ready for training."""

from dataclasses import dataclass, field
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.data.archive import read_archive, write_archive


@dataclass
class Cohort:
    """`expression`, `samples` and `covariates` have the same rows.

    `samples` has a column for each role in use. `event`, `arm` (1 for the treatment of interest) and `response`
    are 0/1, and `patient` numbers the groups of samples that must stay in one fold.
    """

    expression: pd.DataFrame
    samples: pd.DataFrame
    covariates: pd.DataFrame
    outcome: str = ""  # a sentence that says which columns and values it was read from
    arms: tuple[str, str] = ("control", "treated")
    gene_sets: dict[str, list[str]] = field(default_factory=dict)
    set_descriptions: dict[str, str] = field(default_factory=dict)
    genes: pd.Series | None = None  # feature → gene symbol, where features are not symbols themselves
    splits: pd.DataFrame = field(default_factory=pd.DataFrame)
    patient_names: pd.Series | None = None  # by sample, where the samples table has them
    duplicates: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # who and what was left out

    def cells(self, *roles: str) -> NDArray[np.int64]:
        """A number for each combination of those roles that the cohort has."""
        present = [role for role in roles if role in self.samples]
        if not present:
            return np.zeros(len(self.samples), np.int64)
        return self.samples.groupby(present).ngroup().to_numpy()

    def save(self, path: Path | str) -> None:
        # Half a million names as text would cost every job more time than the matrix does.
        features = self.expression.columns
        members = features.get_indexer(list(chain.from_iterable(self.gene_sets.values())))
        packed = (list(self.gene_sets), np.cumsum([0, *map(len, self.gene_sets.values())]), members)
        write_archive(vars(self) | {"gene_sets": packed}, path)

    @classmethod
    def load(cls, path: Path | str) -> "Cohort":
        stored = read_archive(path)
        names, starts, members = stored["gene_sets"]
        listed = stored["expression"].columns[members].tolist()
        gene_sets = {
            name: listed[start:stop] for name, (start, stop) in zip(names, pairwise(starts), strict=True)
        }
        return cls(**stored | {"gene_sets": gene_sets})
