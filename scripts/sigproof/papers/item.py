"""What a paper's item is given, and what it returns. An item is a module with `build(inputs) -> Output`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from sigproof.data.study import Study
from sigproof.datasets.download import Downloads
from sigproof.datasets.stored import StoredDataset
from sigproof.papers.signals import Signal
from sigproof.study.results import StudyResults

if TYPE_CHECKING:
    from sigproof.figures.style import Plot


@dataclass(frozen=True)
class Claim:
    """Our value for the row of resources/published.tsv with this `item` and `quantity`."""

    item: str
    quantity: str
    computed: float | str | None  # None or NaN if it cannot be had; `data` then says why
    data: str  # the source, and anything that stands in for what the paper used
    leak_free: float | str | None = None
    seeds: Sequence[float] = ()  # the same quantity under several seeds


def without_leak(study: Study) -> Study:
    """The same study, with its preparation fitted without the validation fold."""
    return study.model_copy(update={"prepare_on": "training"})


def yes_or_no(holds: object) -> str:
    return "yes" if holds else "no"


def column_claims(item: str, heading: str, column: pd.Series, source: str) -> list[Claim]:
    """One claim for each row of a table's column."""
    return [
        Claim(item, f"{heading}: {row}", value, source + "; not recorded there" * pd.isna(value))
        for row, value in column.items()
    ]


@dataclass(frozen=True)
class Output:
    figures: dict[str, "Plot"] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    claims: list[Claim] = field(default_factory=list)
    signals: dict[str, Signal] = field(default_factory=dict)  # by their name in published.tsv
    why_not: str = ""  # for the published rows that it makes no claim on


@dataclass(frozen=True)
class Inputs:
    """What the item's entry in the config asks for. A `partial` item gets only what is available."""

    settings: dict[str, Any]
    studies: dict[str, StudyResults]
    datasets: dict[str, StoredDataset]  # also those behind its studies
    table_files: dict[str, Path]  # from the items that it needs
    missing: dict[str, str]  # need → why it is not available
    downloads: Downloads
    n_jobs: int

    def table(self, name: str, **options: Any) -> pd.DataFrame:
        return pd.read_csv(self.table_files[name], sep="\t", keep_default_na=False, na_values="", **options)

    def all_rows(self, prefix: str = "") -> pd.DataFrame:
        """The tables of the items that it needs, or those whose names start so, one below the other."""
        tables = [self.table(name) for name in self.table_files if name.startswith(prefix)]
        return pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)

    def source(self, study: str) -> str:
        """Where a study's data came from, for a claim's `data`."""
        return self.datasets[str(self.studies[study].study.dataset)].source
