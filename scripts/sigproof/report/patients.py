"""Who was analysed: the flow of patients, and their characteristics."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from sigproof.data.cohort import Cohort
from sigproof.data.study import TASKS, UNNAMED
from sigproof.figures.diagrams import flow_diagram
from sigproof.report.anonymous import without_ids
from sigproof.tasks.shown.endpoints import share_of
from sigproof.tasks.shown.shown import Shown
from sigproof.tasks.shown.view import Exhibit, Grid, Place, View
from sigproof.tasks.shown.words import count, listed, three_digits

_LEFT_OUT = re.compile(r"Samples left out, as (.*): ([\d,]+)\.", re.DOTALL)
_COUNTED = re.compile(r"(?:Analysed|Patients): ([\d,]+)")
_FOR_READERS = {
    "they have no response": "their response is unknown",
    "their arm is in neither `treatment` nor `control`": "they were in other arms",
}
_MOST_VALUES, _MOST_LEVELS = 6, 12


class Source(NamedTuple):
    title: str
    samples: pd.DataFrame
    covariates: pd.DataFrame
    arms: tuple[str, str]
    notes: list[str]


def training_title(view: View) -> str:
    return (
        "All cohorts"
        if view.study.cohorts
        else "Training cohort"
        if view.outside and view.study.trains
        else "Study cohort"
    )


def _clinical(cohort: Cohort) -> pd.DataFrame:
    others = cohort.demographics.drop(columns=cohort.covariates.columns, errors="ignore")
    return others.reindex(cohort.samples.index).join(cohort.covariates)


def sources_of(view: View) -> list[Source]:
    """Each training cohort, then each external one."""
    cohort, found = view.cohort, []
    for name in view.study.cohorts:
        own = cohort.samples["cohort"] == name
        notes = [note.removeprefix(f"{name}. ") for note in cohort.notes if note.startswith(f"{name}. ")]
        found.append(
            Source(f"Cohort {name}", cohort.samples[own], _clinical(cohort)[own], cohort.arms, notes)
        )
    others = {
        "External cohort" + f" {name}" * (name != UNNAMED): each for name, each in cohort.external.items()
    }
    for title, each in (others if found else {training_title(view): cohort} | others).items():
        found.append(Source(title, each.samples, _clinical(each), each.arms, [*each.notes, each.outcome]))
    return found


def _left_out(source: Source) -> dict[str, int]:
    """By reason."""
    found: dict[str, int] = {}
    for note in map(without_ids, source.notes):
        if match := _LEFT_OUT.fullmatch(note):
            why = _FOR_READERS.get(match[1], match[1].replace("`", ""))
            found[why] = found.get(why, 0) + int(match[2].replace(",", ""))
    sizes = [int(match[1].replace(",", "")) for note in source.notes if (match := _COUNTED.match(note))]
    merged = sizes[0] - sizes[-1] if sizes else 0
    return found | ({"they were merged with another sample of the same patient": merged} if merged else {})


def _flow(view: View, shown: Shown) -> Exhibit:
    steps = []
    for source in sources_of(view):
        left_out, size = _left_out(source), len(source.samples)
        total = size + sum(left_out.values())
        analysed = f"Analysed: {shown.counts(source.samples, source.arms)}"
        steps += [
            (source.title, "considered", total, count(total, "sample")),
            *(
                (source.title, why, number, f"{number:,} left out, as {why}")
                for why, number in left_out.items()
            ),
            (source.title, "analysed", size, analysed),
        ]
    table = pd.DataFrame(steps, columns=["cohort", "step", "samples", "text"])
    note = "Every analysed patient enters every analysis of their cohort." * (not view.study.splits)
    return Exhibit("flow", "patients", "The flow of patients", note, flow_diagram(table), external=False)


def _described(name: str, columns: list[pd.Series]) -> Iterator[list[str]]:
    """One covariate's rows. Each of `columns` holds its values in one group of patients."""
    whole = pd.concat([column.astype(object) for column in columns]).dropna()
    if all(column.dtype == float for column in columns) and whole.nunique() > _MOST_VALUES:
        quartiles = (column.quantile([0.5, 0.25, 0.75]) for column in columns)
        cells = (
            "{} ({} to {})".format(*map(three_digits, each)) if each.notna().all() else ""
            for each in quartiles
        )
        yield [f"{name}, median (quartiles)", *cells]
    else:
        common = whole.value_counts().index[:_MOST_LEVELS]
        levels = {
            f"{each:g}" if isinstance(each, float) else str(each): [each] for each in sorted(common, key=str)
        }
        if len(rest := whole[~whole.isin(common)]):
            levels["all other values"] = list(rest)
        for label, values in levels.items():
            yield [
                f"{name}: {label}, n (%)",
                *(share_of(each.isin(values).sum(), len(each)) for each in columns),
            ]
    if any(column.isna().any() for column in columns):
        yield [f"{name}: missing, n (%)", *(share_of(each.isna().sum(), len(each)) for each in columns)]


def _side_by_side(view: View, shown: Shown, groups: dict[str, tuple[pd.DataFrame, pd.DataFrame]]) -> Grid:
    outcomes = [shown.endpoint.characteristics(view, samples) for samples, _ in groups.values()]
    rows = [["Patients", *(f"{len(samples):,}" for samples, _ in groups.values())]]
    rows += [[label, *(each[label] for each in outcomes)] for label in outcomes[0]]
    names = list(dict.fromkeys(name for _, clinical in groups.values() for name in clinical))
    for name in names:
        columns = [clinical.reindex(columns=names)[name] for _, clinical in groups.values()]
        rows += _described(str(name), columns)
    return Grid(["", *groups], rows)


def characteristics(view: View, shown: Shown) -> Grid:
    groups = {
        source.title + f", {part}" * bool(part): (source.samples[rows], source.covariates[rows])
        for source in sources_of(view)
        for part, rows in shown.parts(source.samples, source.arms).items()
    }
    return _side_by_side(view, shown, groups)


def _by_class(view: View, shown: Shown) -> Exhibit:
    model, groups = view.models[-1], {}
    for setting, cohort in zip(view.settings, [view.cohort, *view.cohort.external.values()], strict=True):
        high = setting.calls[model][0].high
        if len(high) == len(cohort.samples):  # given folds may leave some patients without a class
            for name, rows in zip(TASKS[view.study.task].classes, (~high, high), strict=True):
                groups[f"{setting.title}, class “{name}”"] = cohort.samples[rows], _clinical(cohort)[rows]
    note = "Classes are those of the first repeat." * (len(view.inside.calls[model]) > 1)
    grid = _side_by_side(view, shown, groups) if groups else Grid([], [])
    return Exhibit("by_class", "covariates", f"The patients in each class of {view.names[model]}", note, grid)


def patient_exhibits(view: View, shown: Shown) -> Iterator[Exhibit]:
    yield _flow(view, shown)
    note = "The covariates are described, and the columns named age and sex."
    yield Exhibit(
        "characteristics", "patients", "The patients", note, characteristics(view, shown), external=False
    )
    yield _by_class(view, shown)


def on_patients(view: View, shown: Shown) -> Iterator[tuple[Place, str]]:
    sentences = [
        f"{source.title if source.title.startswith('Cohort') else f'The {source.title[0].lower()}{source.title[1:]}'} "
        f"had {shown.counts(source.samples, source.arms)}{shown.endpoint.follow_up(view, source.samples)}"
        for source in sources_of(view)
    ]
    yield "patients", ". ".join(sentences) + f"{view.see('flow', 'characteristics')}."
    model = view.models[-1]
    repeat = ", counting the first repeat" * (len(view.inside.calls[model]) > 1)
    shares = listed(f"{setting.calls[model][0].high.mean():.0%} {setting.where}" for setting in view.settings)
    yield (
        "covariates",
        f"The share of patients whom {view.names[model]} put in the class “{TASKS[view.study.task].classes[1]}” was "
        f"{shares}{repeat}{view.see('by_class')}."
        + (
            f" Performance was also estimated in subgroups{seen}."
            if (seen := view.see("covariate_levels"))
            else ""
        ),
    )
