"""From a study's two tables to a cohort."""

import pandas as pd

from sigproof.data.characteristics import require_one_value
from sigproof.data.cohort import Cohort
from sigproof.data.expression import match_samples, read_expression_noted
from sigproof.data.samples import SampleSheet, read_samples
from sigproof.data.source import Role, Source
from sigproof.data.study import TASKS, Study
from sigproof.errors import InputError, some

_GROUPINGS: tuple[Role, ...] = ("stratum", "batch", "patient")


def _roles(sheet: SampleSheet, source: Source, task: str) -> pd.DataFrame:
    getters = {
        "time": sheet.times,
        "event": lambda name: sheet.events(name, source.event_value),
        "arm": lambda name: sheet.matches(name, source.treatment),
        "response": lambda name: sheet.responses(name, source.positive),
    }
    columns = {}
    for role in (*TASKS[task].roles, *_GROUPINGS):
        name = source.columns.get(role, role)
        if role in _GROUPINGS and (name is None or (role not in source.columns and not sheet.has(role))):
            continue
        if role not in source.columns and not sheet.has(role):
            raise InputError(
                f"{sheet.source} has no column {role!r}, only {some(sheet.columns, 12)}. "
                f"Name the right one in the study, as in `columns: {{{role}: its name}}`."
            )
        if source.geo:
            require_one_value(sheet.labels(name or role).to_frame(name or role), [name or role], source.geo)
        columns[role] = getters.get(role, sheet.labels)(name or role)
    return pd.DataFrame(columns).rename_axis("sample")


def _left_out(samples: pd.Index, reason: str) -> list[str]:
    return [f"Samples left out, as {reason}: {len(samples):,} ({some(samples, 3)})."] if len(samples) else []


def _usable_samples(sheet: SampleSheet, source: Source, task: str, notes: list[str]) -> pd.DataFrame:
    samples = _roles(sheet, source, task)
    for name, values in source.subset.items():
        chosen = sheet.matches(name, values)[samples.index] == 1
        notes += _left_out(samples.index[~chosen], f"their {name} is not {some(values)}")
        samples = samples[chosen]
    for role in TASKS[task].roles:
        notes += _left_out(samples.index[samples[role].isna()], f"they have no {role}")
        samples = samples.dropna(subset=role)
    return samples.astype({role: int for role in TASKS[task].roles if role != "time"})


def _check_outcomes(samples: pd.DataFrame, source: Source) -> None:
    def refuse(problem: str) -> None:
        raise InputError(f"{source.samples}: {problem}")

    if samples.empty:
        refuse("no sample has both an outcome and expression values. Check `columns` and `subset`.")
    if "arm" in samples and samples["arm"].nunique() < 2:
        refuse("all usable patients are in one arm. A benefit study needs treated patients and controls.")
    if "event" in samples and not samples["event"].any():
        refuse("no patient has an event. Check the event column, and `event_value` if it is set.")
    if "time" in samples and samples["time"].nunique() < 2:
        refuse("every patient has the same time. Check that `columns` names the follow-up time.")
    if "response" in samples and samples["response"].nunique() < 2:
        refuse("all usable patients have the same response. Check the response column and `positive`.")
    for role in {"stratum", "batch"} & set(samples):
        if samples[role].isna().any():
            absent = samples.index[samples[role].isna()]
            refuse(
                f"the samples {some(absent)} have no {role}. Give them one, or set `columns: {{{role}: null}}`."
            )


def _covariates(
    sheet: SampleSheet, study: Study, source: Source, kept: pd.Index, notes: list[str]
) -> pd.DataFrame:
    outcomes = {(source.columns.get(role) or role).casefold() for role in TASKS[study.task].roles}
    covariates = pd.DataFrame(index=kept)
    for name in study.covariates:
        if name.casefold() in outcomes:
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


def _outcome_sentence(sheet: SampleSheet, source: Source, samples: pd.DataFrame) -> str:
    role: Role = "response" if "response" in samples else "event"
    name = source.columns.get(role) or role
    meaning = f"{name!r} is {some(sorted(sheet.labels(name)[samples.index[samples[role] == 1]].unique()))}"
    if role == "response":
        return f"A response means that {meaning}."
    return f"Time is the column {source.columns.get('time') or 'time'!r}, and an event means that {meaning}."


def read_cohort(study: Study, source: Source, expression: pd.DataFrame | None = None) -> Cohort:
    """The cohort of `source`: the study itself, or its external cohort. `expression` replaces that file."""
    assert source.samples is not None and source.expression is not None
    sheet = read_samples(source.samples, source.columns.get("sample") or "sample")
    notes = [f"Samples in {source.samples.name}: {len(sheet.ids):,}."]
    samples = _usable_samples(sheet, source, study.task, notes)
    if expression is None:
        expression, reading_notes = read_expression_noted(source.expression, sheet.ids)
        notes += reading_notes
    expression = match_samples(expression, sheet.ids)

    unmeasured = samples.index.difference(expression.index, sort=False)
    unlisted = expression.index.difference(sheet.ids, sort=False)
    if len(unmeasured) and len(unlisted):
        raise InputError(
            f"The samples do not match. Only {source.samples} has {some(unmeasured)}, and only "
            f"{source.expression} has {some(unlisted)}. Correct the ids, or remove the extra ones from one file."
        )
    notes += _left_out(unmeasured, "they have no expression values")
    notes += _left_out(unlisted, f"they are not in {source.samples.name}")
    samples = samples.drop(unmeasured)
    _check_outcomes(samples, source)
    if not expression.index.equals(samples.index):
        expression = expression.loc[samples.index]

    patient = samples.get("patient", pd.Series(None, samples.index, object))
    samples["patient"] = pd.factorize(("patient " + patient).fillna(samples.index.to_series()))[0]
    covariates = _covariates(sheet, study, source, samples.index, notes)
    if len(clashes := covariates.columns.intersection(expression.columns)):
        raise InputError(f"{some(clashes)} is both a covariate and a feature. Rename it in {source.samples}.")
    cohort = Cohort(expression, samples, covariates, patient_names=patient.dropna(), notes=notes)
    cohort.outcome = _outcome_sentence(sheet, source, samples)
    if "arm" in samples:
        labels = sheet.labels(source.columns.get("arm") or "arm")[samples.index]
        control, treated = (" or ".join(sorted(labels[samples["arm"] == arm].unique())) for arm in (0, 1))
        cohort.arms = (control, treated)
    notes.append(f"Analysed: {len(samples):,} samples and {expression.shape[1]:,} features.")
    return cohort
