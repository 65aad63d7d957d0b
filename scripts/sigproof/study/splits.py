"""The outer folds: drawing them, reading a user's, and walking through them.

A splits table has the columns `outer`, `stage`, `repeat`, `sample` and `fold`. Rows of the stage `validation` say
who is held out. Other rows are inner folds, for a model that takes them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.names import respelled
from sigproof.data.study import Study
from sigproof.data.tables import read_table
from sigproof.errors import InputError, some
from sigproof.study.balance import balanced_draw, scaled
from sigproof.tasks.calls import Patients
from sigproof.tasks.lookup import task_of

COLUMNS = ["outer", "stage", "repeat", "sample", "fold"]
_FOLDS_OF_STAGE = {"validation": "D", "run1": "ABC", "run2": "ABC", "final": "AB"}


class Fold(NamedTuple):
    repeat: int
    name: str
    number: int  # counts the fold names from 1
    held_out: np.ndarray  # a mask over the cohort
    inner: pd.DataFrame | None


def check_size(study: Study, cohort: Cohort) -> None:
    patients, count = cohort.samples.drop_duplicates("patient"), study.fold_count
    for what, (found, needed) in task_of(study, cohort).needs(patients, count).items():
        if found < needed:
            raise InputError(
                f"{study.samples or 'The study'} has too few patients for {count} folds: {found} {what}, where at "
                f"least {needed} are needed. Lower `folds`, or add patients."
            )


def _as_table(folds: Sequence[np.ndarray], names: np.ndarray, samples: pd.Index) -> pd.DataFrame:
    tables = [
        pd.DataFrame({"outer": names[numbers], "repeat": repeat, "sample": samples}).iloc[
            numbers.argsort(kind="stable")
        ]
        for repeat, numbers in enumerate(folds, 1)
    ]
    return pd.concat(tables, ignore_index=True).assign(stage="validation", fold="D")[COLUMNS]


def with_folds(study: Study, cohort: Cohort) -> Cohort:
    """Folds alike in outcome, stratum, batch and arm. They depend on expression only through its duplicates."""
    if study.cohorts:
        numbers, names = pd.factorize(cohort.samples["cohort"])
        return replace(
            cohort,
            splits=_as_table([numbers], names.to_numpy(), cohort.samples.index),
            imbalance_limit=np.inf,
        )
    check_size(study, cohort)
    task, patients, count, rng = (
        task_of(study, cohort),
        Patients.of(cohort),
        study.fold_count,
        np.random.default_rng(study.seed),
    )
    _, first, group = np.unique(cohort.samples["patient"], return_index=True, return_inverse=True)
    folds: Any
    if study.procedure.as_published:
        cells, limit = cohort.cells("arm", "response", "event", "stratum", "batch")[first], None
        folds = [task.deal(patients.take(first), cells, count, rng)[group] for _ in range(study.repeat_count)]
    else:
        values, cells = scaled(task.to_balance(patients)), cohort.cells("batch", "arm", "stratum")[first]
        folds, limit = balanced_draw(values, cells, group, count, study.repeat_count, rng)
    names = np.array([f"D{number + 1}" for number in range(count)], object)
    return replace(cohort, splits=_as_table(folds, names, cohort.samples.index), imbalance_limit=limit)


def with_seed(study: Study, cohort: Cohort, seed: int) -> tuple[Study, Cohort]:
    """The same study under another seed, with its folds drawn afresh."""
    study = study.model_copy(update={"seed": seed})
    return study, with_folds(study, cohort)


def read_splits(path: Path, cohort: Cohort) -> pd.DataFrame:
    """Samples that the cohort lacks are dropped, and counted in its notes."""
    table = read_table(path).rename(columns=str.casefold)
    if absent := [column for column in COLUMNS if column not in table]:
        raise InputError(f"{path} lacks the columns {some(absent)}. A splits table has {some(COLUMNS)}.")
    table = table[COLUMNS].fillna("")
    listed = table["sample"].unique()
    table["sample"] = table["sample"].map(
        dict(zip(listed, respelled(listed, cohort.samples.index), strict=True))
    )
    table = table.assign(stage=table["stage"].str.casefold(), fold=table["fold"].str.upper())
    table["repeat"] = pd.to_numeric(table["repeat"], errors="coerce")

    def refuse(wrong: pd.Series, problem: str) -> None:
        if wrong.any():
            raise InputError(
                f"{path}, line {wrong.idxmax()} (sample {table['sample'][wrong.idxmax()]!r}): {problem}"
            )

    allowed = {f"{stage} {fold}" for stage, folds in _FOLDS_OF_STAGE.items() for fold in folds}
    refuse(~table["stage"].isin(_FOLDS_OF_STAGE), f"the stage must be one of {some(_FOLDS_OF_STAGE)}.")
    inner = table["stage"] != "validation"
    refuse(
        inner & ~(table["stage"] + " " + table["fold"]).isin(allowed),
        "the fold must be A, B or, in a run, C.",
    )
    refuse(
        (table["repeat"] % 1 != 0) | (table["outer"] == ""),
        "give an outer fold, and a whole number as repeat.",
    )
    refuse(
        inner & ~table["outer"].isin(table["outer"][~inner]),
        "no `validation` row has this outer fold. Spell its name alike on every line.",
    )
    unknown = ~table["sample"].isin(cohort.samples.index)
    if unknown.any():
        strangers = table["sample"][unknown].unique()
        cohort.notes.append(
            f"Samples of {path.name} that are not analysed: {len(strangers):,} ({some(strangers, 3)})."
        )
    table, inner = table[~unknown].astype({"repeat": int}), inner[~unknown]

    held_out = table[~inner]
    if held_out.empty:
        raise InputError(
            f"{path} holds out none of the cohort's samples. Check its ids and its `validation` rows."
        )
    refuse(held_out.duplicated(["repeat", "sample"]), "it is held out twice in one repeat. Keep one line.")
    refuse(table.duplicated(COLUMNS[:4]), "it is listed twice in one split. Keep one line.")
    pairs = table["outer"] + "\t" + table["sample"]
    refuse(inner & pairs.isin(pairs[~inner]), "it is both held out and in an inner fold, which would leak.")
    patients = cohort.samples["patient"]
    for fold in folds_of(table, cohort.samples.index):
        if fold.held_out.all():
            raise InputError(
                f"{path}: fold {fold.name} holds out every sample, which leaves none to train on."
            )
        if len(divided := patients.index[fold.held_out & patients.isin(patients[~fold.held_out])]):
            raise InputError(
                f"{path}: fold {fold.name} holds out {some(divided)} but trains on other samples of the same "
                "patients. Put each patient's samples in one fold."
            )
    return table.reset_index(drop=True)


def folds_of(splits: pd.DataFrame, samples: pd.Index) -> Iterator[Fold]:
    held_out = splits["stage"] == "validation"
    names = list(splits["outer"][held_out].unique())
    inner = dict(list(splits[~held_out].groupby("outer")))
    for (repeat, name), rows in splits[held_out].groupby(["repeat", "outer"], sort=False):
        yield Fold(int(repeat), name, names.index(name) + 1, samples.isin(rows["sample"]), inner.get(name))


def fold_numbers(cohort: Cohort) -> np.ndarray:
    """Repeats × patients. Patients who are never held out have a number of their own."""
    repeats: dict[int, list[np.ndarray]] = {}
    for fold in folds_of(cohort.splits, cohort.samples.index):
        repeats.setdefault(fold.repeat, []).append(fold.held_out)
    return np.array([np.argmax([*masks, np.ones_like(masks[0])], axis=0) for masks in repeats.values()])
