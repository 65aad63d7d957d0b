"""Keeping a study's outcomes, and its other clinical columns, out of what predicts them."""

from collections.abc import Collection, Iterator
from math import lgamma
from pathlib import Path

import numpy as np
import pandas as pd

from sigproof.data.cells import counted, matching
from sigproof.data.column_names import endpoint_of, outcome_names
from sigproof.data.copies import Values, copies, other_events, other_times
from sigproof.data.expression import CLINICAL
from sigproof.data.names import respelled
from sigproof.data.samples import SampleSheet
from sigproof.errors import InputError, some

_PROFILE = 200  # features that tell one sample from another


def _targets(samples: pd.DataFrame, counted_once: np.ndarray) -> Iterator[tuple[str, Values]]:
    """What must not be copied. A column such as `days_to_death` copies the time only where there was an event."""
    for role in samples.columns.intersection(["time", "event", "response", "arm"]):
        yield role, samples[role].where(counted_once).to_numpy(float)
    if "time" in samples:
        yield "time", samples["time"].where(counted_once & (samples["event"] == 1)).to_numpy(float)


def _independent(samples: pd.DataFrame, expression: pd.DataFrame) -> np.ndarray:
    """A repeated patient or profile would repeat a coincidence, and make it look like none."""
    repeated = samples["patient"].duplicated().to_numpy()
    if step := expression.shape[1] // _PROFILE:
        repeated = repeated | expression.iloc[:, ::step].duplicated().to_numpy()
    return ~repeated


def _same_variable(feature: pd.Series, column: pd.Series, in_use: bool) -> bool:
    """Whether a feature is its namesake in the sample table, unlike the gene EGFR beside an `egfr` mutation."""
    if in_use and column.nunique() <= len(column) / 2 and feature.groupby(column).nunique().max() <= 1:
        return True  # a code for each label
    numbers = pd.to_numeric(column.str.replace(",", "."), errors="coerce")
    both = numbers.notna() & feature.notna()
    varies = min(numbers[both].nunique(), feature[both].nunique()) > 1
    return varies and abs(numbers[both].rank().corr(feature[both].rank())) > 0.9


def _clinical_features(expression: pd.DataFrame, sheet: SampleSheet, in_use: Collection[str]) -> list[str]:
    """The features that are columns of the sample table. Where that holds the genes too, only those in use."""
    features = list(map(str, expression.columns))
    spelled = pd.Series(respelled(features, [*sheet.columns, sheet.id_column]), expression.columns)
    table = sheet.table.loc[:, ~sheet.table.columns.duplicated()]
    shared = spelled[spelled.isin(table.columns)]
    if 2 * len(shared) > len(features):
        shared = shared[shared.isin(in_use)]
    same = [
        name
        for name, column in shared.items()
        if _same_variable(expression[name], table[column][expression.index], column in in_use)
    ]
    return [*same, *spelled.index[matching(CLINICAL, features) | (spelled == sheet.id_column)]]


def without_outcomes(
    expression: pd.DataFrame,
    samples: pd.DataFrame,
    sheet: SampleSheet,
    in_use: Collection[str],
    path: Path | None,
) -> tuple[pd.DataFrame, list[str]]:
    """The features that are not clinical columns, and notes on those that are. A copy of an outcome is refused."""
    names, values = expression.columns, expression.to_numpy(float)
    clinical = names.isin(_clinical_features(expression, sheet, in_use))
    outcomes = outcome_names(list(map(str, names)))
    # Disease-specific survival has the times of overall survival, and is no mistake.
    expected = clinical | names.isin([name for name in outcomes if endpoint_of(name) not in (None, "os")])
    for role, outcome in _targets(samples, _independent(samples, expression)):
        if found := [names[column] for column in copies(values, outcome) if not expected[column]]:
            raise InputError(
                f"{path}: the feature {some(found)} is a copy of the study's {role}, in another unit or coding, "
                "and would be found to predict it. Remove it from the file."
            )
    endpoints = names.isin(outcomes)
    if "time" in samples:
        endpoints[other_times(values, samples["time"].to_numpy(float))] = True
        if (endpoints & ~names.isin(in_use)).any():  # or else a marker is likelier than a lone event
            endpoints[other_events(values, samples["event"].to_numpy(float))] = True
    notes = counted("Clinical variables among the features left out", names[clinical])
    notes += counted("Other outcomes among the features left out", names[endpoints & ~clinical])
    if (unwanted := clinical | endpoints).all():
        raise InputError(f"{path} holds clinical variables ({some(names)}), but no expression values.")
    return expression.loc[:, ~unwanted] if unwanted.any() else expression, notes


def check_covariates(covariates: pd.DataFrame, samples: pd.DataFrame) -> None:
    def refuse(name: object, what: str) -> None:
        raise InputError(
            f"`covariates` lists {name!r}, which is {what}. Remove it: a covariate is known before treatment starts."
        )

    for name, column in covariates.items():
        categories = column.dtype == "category"
        for role, outcome in _targets(samples, ~samples["patient"].duplicated().to_numpy()):
            x, orders = column, 0.0
            if categories:  # they have no order of their own, so they get the one that suits the outcome best
                x = pd.Series(outcome, column.index).groupby(column, observed=True).transform("median")
                orders = lgamma(column.nunique() + 1) - lgamma(3)
            if list(copies(x.to_numpy(float)[:, None], outcome, orders)):
                refuse(name, f"a copy of the study's {role} in another unit or coding")
        if "time" in samples and not categories:
            x, (time, event) = column.to_numpy(float)[:, None], samples[["time", "event"]].to_numpy(float).T
            if len(other_times(x, time)) or (outcome_names([str(name)]) and len(other_events(x, event))):
                refuse(name, "another endpoint of the same follow-up")
