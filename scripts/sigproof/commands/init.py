"""`sigproof init`: a commented study file. A role is filled in only where one column plainly fits."""

import json
import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from sigproof.data.cells import folded, is_number
from sigproof.data.characteristics import SEVERAL
from sigproof.data.coding import is_unknown_label
from sigproof.data.column_names import ROLE_WORDS, endpoint_of, is_plainly, mentions_outcome, words
from sigproof.data.downloaded import tables_in
from sigproof.data.expression import read_expression
from sigproof.data.files import written_whole
from sigproof.data.follow_up import holds_dates
from sigproof.data.names import named
from sigproof.data.roles import GROUPINGS, read_outcomes, roles_of
from sigproof.data.sample_ids import labels_of
from sigproof.data.samples import SampleCells, SampleSheet, read_sample_cells, sheet_of
from sigproof.data.source import DAYS_IN, Role, Source
from sigproof.data.study import Study
from sigproof.errors import InputError, some
from sigproof.models.plan import models_of

_TASKS = ("benefit", "survival", "response")
_CONTROL = re.compile(r"control|ctrl?|placebo|none|no|false|0|untreated|observation", re.IGNORECASE)
_MOST_CODES = {"event": 6, "response": 12, "arm": 20}
_MOST_CHOICES = _MOST_LEVELS = 20


def _id_column(expression: Path, layer: str | None, samples: SampleCells) -> str:
    """The column that names the most samples, by the rule that `check` matches them with."""
    table = samples.cells.loc[:, ~samples.cells.columns.duplicated()]
    unique = {name: set(cells) for name, cells in table.items() if cells.is_unique and all(cells)}
    labels = read_expression(expression, set().union(*unique.values()), layer=layer).index

    def overlap(name: str) -> tuple[int, int]:
        found = labels_of(unique[name], labels, samples.aliases if name == "sample" else None)
        return len(set(found.values())), sum(len(name) == len(label) for name, label in found.items())

    overlaps = {name: overlap(name) for name in unique}
    if not any(count for count, _ in overlaps.values()):
        raise InputError(
            f"No column of {samples.source} has one line for each sample of {expression}, such as {some(labels, 3)}. "
            "Give the expression table first on the command line, and then the table of samples."
        )
    return max(overlaps, key=overlaps.__getitem__) or "sample"


def _values(sheet: SampleSheet, name: str | None) -> list[str]:
    labels = sheet.labels(name).dropna().unique() if name else ()
    return sorted(label for label in labels if not is_unknown_label(folded(label)))


def _succeeds(read: Callable[..., object], *arguments: object) -> bool:
    try:
        read(*arguments)
    except InputError:
        return False
    return True


def _candidates(sheet: SampleSheet, role: Role) -> list[str]:
    """The columns whose name hints at the role, and whose values could have it."""

    def fits(name: str) -> bool:
        distinct = len(values := _values(sheet, name))
        if any(SEVERAL in value for value in values):
            return False
        if role == "time":
            return distinct > 2 and "age" not in words(name) and _succeeds(sheet.times, name)
        return 1 < distinct <= _MOST_CODES.get(role, distinct)

    hinted = [name for name in sheet.columns if words(name) & ROLE_WORDS[role]]
    return [name for name in hinted if hinted.count(name) == 1 and fits(name)]


def _covariates(sheet: SampleSheet, names: list[str]) -> list[str]:
    """The first columns that could describe patients at baseline: no outcomes, ids, titles, dates or constants."""

    def fits(name: str) -> bool:
        if names.count(name) > 1 or mentions_outcome(name) or "id" in words(name):
            return False
        values = _values(sheet, name)
        if len(values) < 2 or any(SEVERAL in value for value in values):
            return False
        numeric = 2 * sum(map(is_number, values)) > len(values)
        return numeric or len(values) <= min(_MOST_LEVELS, len(sheet.ids) / 2)

    return list(islice(filter(fits, names), _MOST_CHOICES))


def _accepted(sheet: SampleSheet, time: list[str], event: str) -> bool:
    source, names = Source.model_construct(columns={"time": time}), {"time": time[0], "event": event}
    return not _succeeds(sheet.events, event) or _succeeds(read_outcomes, sheet, source, names, sheet.ids)


def _endpoints(sheet: SampleSheet, times: list[str], events: list[str]) -> list[tuple[list[str], str]]:
    """Each event with the time of the same endpoint. That is empty if `check` would refuse it."""
    pairs = [(t, e) for t in times for e in events if t != e and endpoint_of(t) == endpoint_of(e)]
    if named("time", times) and named("event", events):
        pairs = [(named("time", times)[0], named("event", events)[0])]
    elif not pairs and len(times) == len(events) == 1 and times != events:
        # A bare status goes with any time. A bare time is the time to death, but not to a relapse.
        ends = endpoint_of(times[0]), endpoint_of(events[0])
        pairs = [(times[0], events[0])] if ends[1] is None or ends == (None, "os") else []

    def content(pair: tuple[str, str]) -> tuple[str, ...]:
        return endpoint_of(pair[1]) or "os", *(sheet.labels(name).to_json() for name in pair)

    pairs = list({content(pair): pair for pair in pairs}.values())  # Xena gives one endpoint under two names
    whole = [([time], event) for time, event in pairs if _accepted(sheet, [time], event)]
    for time, event in pairs:
        if event not in [name for _, name in whole]:  # days_to_death needs days_to_last_follow_up beside it
            last = [name for name in times if "last" in words(name) and not endpoint_of(name)]
            fits = len(last) == 1 and words(time) & words(last[0]) & DAYS_IN.keys()
            whole.append(([time, *last] if fits and _accepted(sheet, [time, *last], event) else [], event))
    return whole


def _plain_columns(
    sheet: SampleSheet, candidates: dict[Role, list[str]], event: str | None
) -> dict[Role, Any]:
    plain = {role: [name for name in names if is_plainly(role, name)] for role, names in candidates.items()}
    times, events = plain.pop("time"), plain.pop("event")
    endpoints = _endpoints(sheet, times, [event] if event else events)
    found: dict[Role, Any] = {"event": event} if event else {}
    if len(endpoints) == 1:
        time, found["event"] = endpoints[0]
        found |= {"time": time if len(time) > 1 else time[0]} if time else {}
    elif not event and len(endpoints) > 1:
        print(
            f"There are several endpoints. --event chooses one: {some(dict.fromkeys(e for _, e in endpoints), 20)}."
        )
    for role, names in plain.items():
        if len(names := named(role, names) or names) == 1:
            found[role] = names[0]
    return found


def _quoted(text: object) -> str:
    """JSON is valid YAML, and keeps any text as text."""
    return json.dumps(text, ensure_ascii=False, default=str)


def _coding_lines(sheet: SampleSheet, roles: tuple[Role, ...], columns: dict[Role, Any]) -> list[str]:
    lines = []
    codings: list[tuple[Role, str, str, Callable[[str], object]]] = [
        ("event", "event_value", "an event", sheet.events),
        ("response", "positive", "a response", sheet.responses),
    ]
    for role, key, meaning, read in codings:
        if role in roles:
            found = _quoted(_values(sheet, columns.get(role)))
            if role in columns and not _succeeds(read, columns[role]):
                lines.append(f"{key}:  # choose what means {meaning}, from {found}")
            else:
                seen = f"; found {found}" * (role in columns)
                lines.append(f"# {key}: []  # what means {meaning}, if that is not plain{seen}")
    if "time" in roles:
        lines.append("# time_unit: months  # days, weeks, months or years")
    if "arm" in roles:
        arms = _values(sheet, columns.get("arm"))
        controls = list(filter(_CONTROL.fullmatch, arms))
        treated = [arm for arm in arms if arm not in controls]
        treatment = _quoted(treated[0]) if len(treated) == 1 else ""
        control = f"control: {_quoted(controls[0])}" if len(controls) == 1 else "# control: []"
        lines += [
            f"treatment: {treatment}  # the arm of interest, from {_quoted(arms)}",
            f"{control}  # the arm to compare it with; without this key, all other arms together",
            "randomised: false  # true only if the arms were assigned at random",
            "# gene_sets: go  # the Gene Ontology (downloaded once), a GMT file, or random",
        ]
    return lines


def _date_lines(sheet: SampleSheet) -> list[str]:
    dates = [name for name in sheet.columns if sheet.columns.count(name) == 1 and holds_dates(sheet, name)]
    line = f"  # start:  # with dates, where follow-up begins; `time` then lists where it ends, from {_quoted(dates)}"
    return [line] if len(dates) > 1 else []


def init(
    expression: Path,
    samples: Path | None,
    output: Path,
    task: str | None,
    event: str | None,
    layer: str | None,
) -> None:
    if output.exists():
        raise InputError(f"{output} exists. Remove it, or choose another name with --output.")
    (expression, *other_files), samples = tables_in(expression, samples)
    cells = read_sample_cells(samples, layer if samples == expression else None)
    ids = _id_column(expression, layer, cells)
    sheet = sheet_of(cells, ids)
    candidates = {role: _candidates(sheet, role) for role in ("time", "event", "arm", "response", *GROUPINGS)}
    columns = _plain_columns(sheet, candidates, event and sheet.spelling(event))
    if other_files:
        print(
            f"The expression is {expression.name}. There are also {some(file.name for file in other_files)}."
        )

    if not (event or candidates["event"] or candidates["response"]):
        print(
            f"No column of {samples.name} looks like an event or a response. If the outcomes are in another "
            "table, name that as `samples`."
        )

    def has(role: Role) -> bool:
        return role in columns or any(is_plainly(role, name) for name in candidates[role])

    possible = [name for name in _TASKS if all(map(has, roles_of(name, None, has)))]
    task = task or next(iter(possible), "survival")
    roles = roles_of(task, None, has)
    used = [*roles, *(role for role in GROUPINGS if role in columns)]
    taken = pd.Series([columns.get(role) for role in used]).explode().tolist()
    others = [name for name in sheet.columns if name not in taken]
    covariates = _covariates(sheet, others)
    lines = [
        f"task: {task}  # {', '.join(_TASKS)}; these columns allow {', '.join(possible) or 'none of them yet'}",
        *(["endpoint: response  # the table has no times"] if {"arm", "response"} <= set(roles) else []),
        f"expression: {_quoted(expression)}",
        *(f"# expression: {_quoted(file)}" for file in other_files),
        *([f"layer: {_quoted(layer)}"] if layer else []),
        *([f"samples: {_quoted(samples)}"] if samples != expression else []),
        "columns:  # chosen by their names, so check each",
        f"  sample: {_quoted(ids)}",
        *(
            f"  {role}: {_quoted(columns[role])}"
            if role in columns
            else f"  {role}:  # choose from {_quoted((candidates[role] or others)[:_MOST_CHOICES])}"
            for role in used
        ),
        *(_date_lines(sheet) if "time" in roles and "time" not in columns else []),
        *_coding_lines(sheet, roles, columns),
        "# covariates: []  # baseline columns that the signature must add to"
        + f", such as {_quoted(covariates)}" * bool(covariates),
        f"# models: [{', '.join(models_of(Study.model_construct(task=task)))}]",
        "# permutations: 0  # a quick look, with no verdict",
        "seed: 1",
    ]
    name = re.sub(r"[^A-Za-z0-9]+", "_", output.stem).strip("_") or "study"
    with written_whole(output) as partial:
        header = (
            f"# Relative paths start in the folder where you run sigproof.\nstudies:\n  {_quoted(name)}:\n"
        )
        partial.write_text(header + "".join(f"    {line}\n" for line in lines), encoding="utf-8")
    blank = [found[1] for line in lines if (found := re.match(r" *(\w+): +# (choose|the arm)", line))]
    todo = (
        f"Fill in {', '.join(f'`{key}`' for key in blank)} from the choices listed there"
        if blank
        else "Read it"
    )
    print(
        f"Wrote {output}, as a {task} study. {todo}, then:\n"
        f"  sigproof check {output}\n  sigproof run --cores 2 --configfile {output}"
    )
