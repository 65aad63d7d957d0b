"""Training on several cohorts. Each is prepared by itself, blind to outcomes, and is a stratum of its own."""

from collections.abc import Mapping
from itertools import permutations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.errors import InputError
from sigproof.prepare.pipeline import Preparation
from sigproof.signature.covariates import CODES
from sigproof.stats.duplicates import FEWEST_FEATURES

_UNIT_RATIO = 10  # below years to months, and above adults to children


def _check_units(name: str, cohorts: Mapping[str, Cohort]) -> None:
    columns = {label: cohort.covariates[name].dropna() for label, cohort in cohorts.items()}
    for (one, low), (other, high) in permutations(columns.items(), 2):
        other_unit = low.max() < high.min() and 0 < _UNIT_RATIO * low.median() < high.median()
        if other_unit or (set(low), set(high)) == CODES:
            raise InputError(
                f"The covariate {name!r} runs from {low.min():g} to {low.max():g} in the cohort {one}, and from "
                f"{high.min():g} to {high.max():g} in {other}. Give it in one unit and coding."
            )


def _covariates(cohorts: Mapping[str, Cohort]) -> pd.DataFrame:
    table = pd.concat([cohort.covariates.astype(object) for cohort in cohorts.values()], ignore_index=True)
    for name, column in table.items():
        as_text = [label for label, cohort in cohorts.items() if cohort.covariates[name].dtype == "category"]
        if 0 < len(as_text) < len(cohorts):
            raise InputError(
                f"The covariate {name!r} is text in the cohort {as_text[0]} and numbers in another. Code it alike."
            )
        if not as_text:
            _check_units(str(name), cohorts)
        table[name] = (
            column.groupby(column.str.casefold()).transform("min").astype("category")
            if as_text
            else column.astype(float)
        )
    return table


def joined(study: Study, cohorts: Mapping[str, Cohort]) -> Cohort:
    """One cohort, with the features that are usable in all. Ids that recur get their cohort's name in front."""
    parts, tables, notes = [], [], []
    recurring = pd.Index(
        [sample for cohort in cohorts.values() for sample in cohort.profiles.index]
    ).has_duplicates
    renamed = {
        name: (lambda sample, name=name: f"{name}:{sample}" if recurring else sample) for name in cohorts
    }
    for name, cohort in cohorts.items():
        samples, preparation = (
            cohort.samples,
            Preparation(study.normalize, cohort.reference_genes, scaled=False),
        )
        parts.append(preparation.fit_transform(cohort.expression, samples.get("batch")))
        own = {
            role: f"{name} " + samples.get(role, pd.Series("", samples.index)).astype(str)
            for role in ("stratum", "batch", "patient")
        }
        tables.append(samples.assign(**own, cohort=name).rename(index=renamed[name]))
        said = (*cohort.notes, cohort.outcome, preparation.describe(), *preparation.notes_)
        notes += [f"{name}. {note}" for note in said]
    samples = pd.concat(tables)
    samples = samples.assign(
        patient=pd.factorize(samples["patient"])[0], **samples.filter(["competing"]).fillna(0).astype(int)
    )
    expression = pd.concat(parts, join="inner").set_axis(samples.index)
    notes.append(f"Together: {len(samples):,} patients and {expression.shape[1]:,} features.")
    if expression.shape[1] < FEWEST_FEATURES:
        notes.append(
            "So few features cannot reveal a patient who was measured again for another cohort. Leave any such "
            "patients out with `subset`."
        )
    rows_of = pd.concat(
        (cohort.samples.index.to_series() if cohort.rows_of is None else cohort.rows_of)
        .map(renamed[name])
        .rename(index=renamed[name])
        for name, cohort in cohorts.items()
    )
    duplicates = [
        (renamed[name](one), renamed[name](other))
        for name, cohort in cohorts.items()
        for one, other in cohort.duplicates
    ]
    arms, covariates = next(iter(cohorts.values())).arms, _covariates(cohorts).set_axis(samples.index)
    return Cohort(
        expression,
        samples,
        covariates,
        arms=arms,
        demographics=pd.concat(
            cohort.demographics.rename(index=renamed[name]) for name, cohort in cohorts.items()
        ),
        duplicates=duplicates,
        rows_of=rows_of,
        averaged=pd.concat(cohort.profiles.rename(index=renamed[name]) for name, cohort in cohorts.items()),
        feature_maps=[each for cohort in cohorts.values() for each in cohort.feature_maps],
        known=[part for cohort in cohorts.values() for part in cohort.known],
        notes=notes,
    )


def on_one_scale(cohort: Cohort, training: NDArray[np.bool_]) -> pd.DataFrame:
    """Every cohort's features get the mean and standard deviation that they have on average in the training ones."""
    values, members = (
        cohort.expression.to_numpy(np.float64, copy=True),
        cohort.samples.groupby("cohort").indices.values(),
    )
    mean, sd = np.zeros((2, values.shape[1]))
    for rows in members:
        own_mean, own_sd, share = (
            values[rows].mean(axis=0),
            values[rows].std(axis=0),
            training[rows].sum() / training.sum(),
        )
        values[rows] = (values[rows] - own_mean) / np.where(own_sd > 0, own_sd, np.inf)
        mean, sd = mean + share * own_mean, sd + share * own_sd
    values *= sd
    values += mean
    return pd.DataFrame(values, cohort.expression.index, cohort.expression.columns, copy=False)
