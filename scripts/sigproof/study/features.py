"""The features that a study can use: those that all its cohorts measured, and among them those that `genes` lists."""

from pathlib import Path

import pandas as pd

from sigproof.data.cells import counted
from sigproof.data.cohort import Cohort
from sigproof.data.names import respelled
from sigproof.data.tables import open_text, reading
from sigproof.errors import InputError, some

_LEAST_MEASURED = 0.5  # of a cohort's samples
_FEWEST_SHARED, _LEAST_SHARE = 100, 0.2  # either will do


def _measured(cohort: Cohort) -> pd.Index:
    return cohort.expression.columns[cohort.expression.notna().mean() >= _LEAST_MEASURED]


def keep_shared(cohorts: list[tuple[str, Cohort]]) -> None:
    """Each with its name for messages. The first one's spelling holds. No outcome is read."""
    (first_name, first), *others = cohorts
    features = shared = first.expression.columns
    for name, cohort in others:
        for table in [cohort.expression, *([] if cohort.averaged is None else [cohort.averaged])]:
            table.columns = pd.Index(respelled(table.columns, features), name=features.name)
        theirs = _measured(cohort)
        shared = shared.intersection(theirs, sort=False)
        if len(shared) < max(1, min(_FEWEST_SHARED, _LEAST_SHARE * min(len(features), len(theirs)))):
            raise InputError(
                f"{name}: only {len(shared):,} of its features ({some(theirs, 3)}) are among those of {first_name} "
                f"({some(features, 3)}) and any cohorts listed between. Use the same kind of id, or leave it out."
            )
    for _, cohort in cohorts if others else ():
        cohort.shared_share = len(shared) / cohort.expression.shape[1]
        cohort.notes.append(
            f"Features that all cohorts share, and that are used: {len(shared):,} ({cohort.shared_share:.0%})."
        )
        cohort.expression = (
            cohort.expression if cohort.expression.columns.equals(shared) else cohort.expression[shared]
        )


def restrict_to(genes: Path | list[str], cohort: Cohort, reference_genes: list[str]) -> None:
    """A file lists one on each line."""
    if isinstance(genes, Path):
        with reading(genes), open_text(genes) as file:
            genes = [gene for line in file if (gene := line.split("\t")[0].strip(' \r\n",;'))]
    features = cohort.expression.columns
    listed = pd.Index(respelled(genes, features))
    cohort.candidates = features.intersection(listed, sort=False).difference(
        respelled(reference_genes, features), sort=False
    )
    if cohort.candidates.empty:
        raise InputError(
            f"`genes` lists {some(listed, 3)}, and the features are {some(features, 3)}. Use the same kind of id."
        )
    cohort.notes += counted("Listed `genes` that the cohort lacks", listed.difference(features, sort=False))
    cohort.notes.append(f"Features that the models may use: {len(cohort.candidates):,}.")
