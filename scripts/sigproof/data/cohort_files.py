"""From a study's two tables to a cohort."""

from collections.abc import Collection
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NoReturn

import pandas as pd

from sigproof.data import barcodes
from sigproof.data.cells import counted, folded
from sigproof.data.coding import LEFT_OUT, is_unknown_label
from sigproof.data.cohort import Cohort
from sigproof.data.expression import read_expression_noted
from sigproof.data.leaks import check_covariates, without_outcomes
from sigproof.data.roles import CODINGS, GROUPINGS, Outcomes, column_names, has_role, read_outcomes, roles_of
from sigproof.data.sample_ids import labels_of
from sigproof.data.samples import SampleSheet, read_samples
from sigproof.data.source import Source
from sigproof.data.study import Study
from sigproof.errors import InputError, some

_TOO_FEW = {
    "arm": "all usable patients are in one arm. A benefit study needs treated patients and controls.",
    "time": "every patient has the same time. Check that `columns` names the follow-up time.",
    "response": "all usable patients have the same response. Check the response column and `positive`.",
}


def _left_out(samples: Collection[str], reason: str) -> list[str]:
    return counted(f"Samples left out, as {reason}", samples)


def _read_sheet(source: Source) -> SampleSheet:
    assert source.samples is not None
    one_file = source.samples == source.expression
    try:
        return read_samples(
            source.samples, source.columns.get("sample") or "sample", source.layer if one_file else None
        )
    except InputError as error:
        if one_file and "has no column" in str(error):
            raise InputError(f"{error} If the outcomes are in another file, give it as `samples`.") from None
        raise


def _chosen(sheet: SampleSheet, source: Source, notes: list[str]) -> pd.Index:
    samples = sheet.ids
    for name, values in source.subset.items():
        chosen = sheet.matches(name, values)[samples] == 1
        notes += _left_out(samples[~chosen], f"their {name} is not {some(values)}")
        samples = samples[chosen]
    normal = barcodes.normal_tissues(samples)
    notes += _left_out(normal, "their barcodes say that they are normal tissue")
    return samples.drop(normal)


def _complete(outcomes: Outcomes, source: Source, notes: list[str]) -> pd.DataFrame:
    """The samples that have every role."""
    samples = outcomes.values
    for role, sides in outcomes.sides.items():
        others = samples.index[sides[samples.index] == LEFT_OUT]
        keys = " nor ".join(f"`{key}`" for key in CODINGS[role].keys.values())
        notes += _left_out(others, f"their {role} is in neither {keys}")
        samples = samples.drop(others)
    if len(times := outcomes.times.columns) and not outcomes.since:
        negative = pd.concat(map(outcomes.sheet.portal_mistakes, times), axis=1).any(axis=1)
        wrong = samples.index[negative[samples.index] & samples["time"].isna()]
        notes += _left_out(wrong, "their time is negative")
        samples = samples.drop(wrong)
    for role in samples:
        notes += _left_out(samples.index[samples[role].isna()], f"they have no {role}")
        samples = samples.dropna(subset=role)
    samples = samples.astype(dict.fromkeys(outcomes.sides, int))
    if source.competing_value and "event" in samples:
        samples["competing"] = (outcomes.sides["event"][samples.index] == "competing event").astype(int)
    for role in GROUPINGS:
        if role in outcomes.names:
            samples[role] = outcomes.sheet.labels(outcomes.names[role])[samples.index]
    return samples


def _check_outcomes(samples: pd.DataFrame, sheet: SampleSheet, read_as: str) -> None:
    def refuse(problem: str) -> NoReturn:
        raise InputError(f"{sheet.source}: {problem}")

    if samples.empty:
        refuse(
            f"no sample has both an outcome and expression values. Check `columns` and `subset`. {read_as}"
        )
    if "event" in samples and not samples["event"].any():
        refuse(f"no patient has an event. Check the event column, and `event_value` if it is set. {read_as}")
    for role, problem in _TOO_FEW.items():
        if role in samples and samples[role].nunique() < 2:
            refuse(f"{problem} {read_as}")
    for role in samples.columns.intersection(["stratum", "batch"]):
        if len(absent := samples.index[samples[role].isna()]):
            refuse(
                f"the samples {some(absent)} have no {role}. Give them one, or set `columns: {{{role}: null}}`."
            )


def _covariates(outcomes: Outcomes, study: Study, kept: pd.Index, notes: list[str]) -> pd.DataFrame:
    sheet, covariates = outcomes.sheet, pd.DataFrame(index=kept)
    for name in study.covariates:
        if sheet.spelling(name) in (*outcomes.times, *(outcomes.names[role] for role in outcomes.values)):
            raise InputError(f"`covariates` lists {name!r}, which is the study's outcome or arm. Remove it.")
        column = sheet.covariate(name)[kept]
        covariates[name] = column.cat.remove_unused_categories() if column.dtype == "category" else column
        if column.isna().all():
            raise InputError(f"{sheet.source}: the covariate {name!r} is empty. Remove it from `covariates`.")
        if column.isna().any():
            absent = kept[column.isna()]
            notes.append(
                f"Samples kept, with their missing {name} imputed: {len(absent):,} ({some(absent)})."
            )
    return covariates


def _demographics(sheet: SampleSheet, covariates: Collection[str]) -> pd.DataFrame:
    """Age and sex, which a paper describes whether or not they are covariates. Neither can stop a study."""
    found, described = pd.DataFrame(index=sheet.ids), set(map(sheet.spelling, covariates))
    for label, name in (("age", "age"), ("sex", "sex"), ("sex", "gender")):
        with suppress(InputError):
            if label not in found and sheet.spelling(name) not in described:
                column = sheet.covariate(name)
                if column.notna().any() and (label == "sex" or column.dtype != "category"):
                    found[label] = column
    return found


def _measured(
    samples: pd.DataFrame,
    labels: dict[str, str],
    measured: pd.Index,
    sheet: SampleSheet,
    source: Source,
    notes: list[str],
) -> pd.DataFrame:
    """Extra ids on both sides suggest misspellings, unless they are barcodes: portals' tables seldom list the same."""
    unmeasured = samples.index.difference(list(labels), sort=False)
    unlisted = measured.difference(list(labels.values()), sort=False)
    strangers = unlisted.difference(list(barcodes.parsed(unlisted) if labels else ()), sort=False)
    if len(unmeasured) and len(strangers):
        raise InputError(
            f"The samples do not match. Only {sheet.source} has {some(unmeasured)}, and only "
            f"{source.expression} has {some(strangers)}. Correct the ids, or remove the extra ones from one file."
        )
    samples = samples.drop(unmeasured)
    further, codes = barcodes.further_samples(samples.index), barcodes.parsed(unlisted)
    analysed = {code.patient for code in barcodes.parsed(samples.index).values()}
    normal = [label for label, code in codes.items() if code.is_normal]
    spare = [label for label, code in codes.items() if code.patient in analysed and not code.is_normal]
    notes += _left_out(unmeasured, "they have no expression values")
    notes += counted(f"Normal tissues in {Path(str(source.expression)).name} left out", normal)
    notes += _left_out([*further, *spare], barcodes.RULE)
    notes += _left_out(unlisted.drop([*normal, *spare]), f"they are not in {sheet.name}")
    return samples.drop(further)


def read_cohort(
    study: Study, source: Source, expression: pd.DataFrame | None = None, sheet: SampleSheet | None = None
) -> Cohort:
    """The cohort of `source`: the study itself, or its external cohort. `expression` and `sheet` replace its files."""
    sheet = sheet or _read_sheet(source)
    # An external cohort has the study's endpoint, whatever other columns it has.
    own = cache(lambda: sheet if isinstance(source, Study) else _read_sheet(study))
    roles = roles_of(study.task, study.endpoint, lambda role: has_role(study, own(), role))
    notes = [f"Samples in {sheet.name}: {len(sheet.ids):,}."]
    outcomes = read_outcomes(sheet, source, column_names(sheet, source, roles), _chosen(sheet, source, notes))
    samples = _complete(outcomes, source, notes)

    if expression is None:
        assert source.expression is not None
        expression, reading_notes = read_expression_noted(source.expression, sheet.ids, layer=source.layer)
        notes += reading_notes
    labels = labels_of(sheet.ids, expression.index, sheet.aliases)
    samples = _measured(samples, labels, expression.index, sheet, source, notes)
    read_as = outcomes.describe(samples.index, outcomes.values.index.intersection(list(labels)))
    _check_outcomes(samples, sheet, read_as)
    rows = [labels[sample] for sample in samples.index]
    expression = expression.copy(deep=False) if list(expression.index) == rows else expression.loc[rows]
    expression.index = samples.index

    patient = samples.get("patient", pd.Series(None, samples.index, object))
    patient = patient.mask(patient.map(folded).map(is_unknown_label))
    in_barcode = {name: code.patient for name, code in barcodes.parsed(samples.index).items()}
    patient = patient.mask(samples.index.isin(in_barcode), samples.index.to_series().map(in_barcode))
    samples["patient"] = pd.factorize(("patient " + patient).fillna(samples.index.to_series()))[0]
    covariates = _covariates(outcomes, study, samples.index, notes)
    check_covariates(covariates, samples)
    in_use = [
        *outcomes.names.values(),
        *outcomes.times,
        *map(sheet.spelling, [*study.covariates, *source.subset]),
    ]
    expression, feature_notes = without_outcomes(expression, samples, sheet, in_use, source.expression)
    if source.expression == source.samples and sheet.has(str(expression.columns[0])):
        feature_notes += counted("Other columns of numbers, which are the features", expression.columns)
    if len(clashes := covariates.columns.intersection(expression.columns)):
        raise InputError(f"{some(clashes)} is both a covariate and a feature. Rename it in {source.samples}.")

    notes += [*feature_notes, f"Analysed: {len(samples):,} samples and {expression.shape[1]:,} features."]
    cohort = Cohort(expression, samples, covariates, read_as, patient_names=patient.dropna(), notes=notes)
    cohort.demographics = _demographics(sheet, study.covariates)
    if "arm" in samples:
        control, treated = (
            " or ".join(outcomes.labels("arm", side, samples.index).index) for side in ("control", "treated")
        )
        cohort.arms = (control, treated)
    return cohort
