"""`sigproof init`: a commented study file. A role is filled in only where one column plainly fits."""

import json
import re
from collections.abc import Callable
from pathlib import Path

from sigproof.data.cells import folded
from sigproof.data.coding import is_unknown_label
from sigproof.data.column_names import ROLE_WORDS, endpoint_of, is_plainly, words
from sigproof.data.expression import read_expression
from sigproof.data.files import written_whole
from sigproof.data.names import named, respelled
from sigproof.data.roles import GROUPINGS, read_outcomes, roles_of
from sigproof.data.samples import SampleSheet, read_samples
from sigproof.data.source import Role, Source
from sigproof.data.tables import read_cells
from sigproof.errors import InputError, some
from sigproof.models.registry import MODELS

_TASKS = ("benefit", "survival", "response")
_CONTROL = re.compile(r"control|ctrl?|placebo|none|no|false|0|untreated|observation", re.IGNORECASE)
_MOST_CODES = {"event": 6, "response": 12, "arm": 20}


def _id_column(expression: Path, samples: Path) -> str:
    """The column that names the most samples, by the rule that `check` matches them with."""
    table = read_cells(samples)[0]
    table = table.loc[:, ~table.columns.duplicated()]
    unique = {name: set(cells) for name, cells in table.items() if cells.is_unique and all(cells)}
    labels = read_expression(expression, set().union(*unique.values())).index
    overlap = {name: len(ids.intersection(respelled(labels, ids))) for name, ids in unique.items()}
    if not any(overlap.values()):
        raise InputError(
            f"No column of {samples} has one line for each sample of {expression}, such as {some(labels, 3)}. "
            "The expression table comes first on the command line."
        )
    return max(overlap, key=overlap.__getitem__) or "sample"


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
        distinct = len(_values(sheet, name))
        if role == "time":
            return distinct > 2 and "age" not in words(name) and _succeeds(sheet.times, name)
        return 1 < distinct <= _MOST_CODES.get(role, distinct)

    hinted = [name for name in sheet.columns if words(name) & ROLE_WORDS[role]]
    return [name for name in hinted if hinted.count(name) == 1 and fits(name)]


def _follow_up(sheet: SampleSheet, times: list[str], events: list[str]) -> dict[Role, str]:
    """The one time and event that belong to the same endpoint, unless `check` would refuse the time."""
    pairs = [(t, e) for t in times for e in events if t != e and endpoint_of(t) == endpoint_of(e)]
    if named("time", times) and named("event", events):
        pairs = [(named("time", times)[0], named("event", events)[0])]
    elif not pairs and len(times) == len(events) == 1 and times != events:
        # A bare status goes with any time. A bare time is the time to death, but not to a relapse.
        ends = endpoint_of(times[0]), endpoint_of(events[0])
        pairs = [(times[0], events[0])] if ends[1] is None or ends == (None, "os") else []
    if len(pairs) != 1:
        return {}
    names: dict[Role, str] = {"time": pairs[0][0], "event": pairs[0][1]}
    plainly_coded = _succeeds(sheet.events, names["event"])
    if plainly_coded and not _succeeds(read_outcomes, sheet, Source.model_construct(), names, sheet.ids):
        del names["time"]
    return names


def _plain_columns(sheet: SampleSheet, candidates: dict[Role, list[str]]) -> dict[Role, str]:
    plain = {role: [name for name in names if is_plainly(role, name)] for role, names in candidates.items()}
    found = _follow_up(sheet, plain.pop("time"), plain.pop("event"))
    for role, names in plain.items():
        if len(names := named(role, names) or names) == 1:
            found[role] = names[0]
    return found


def _quoted(text: object) -> str:
    """JSON is valid YAML, and keeps any text as text."""
    return json.dumps(text, ensure_ascii=False, default=str)


def _coding_lines(sheet: SampleSheet, roles: tuple[Role, ...], columns: dict[Role, str]) -> list[str]:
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
                lines.append(f"# {key}: []  # what means {meaning}, if that is not plain; found {found}")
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
            ("" if "time" in roles else "# ")
            + "gene_sets: go  # the Gene Ontology (downloaded once), a GMT file, or random",
        ]
    return lines


def init(expression: Path, samples: Path, output: Path, task: str | None) -> None:
    if output.exists():
        raise InputError(f"{output} exists. Remove it, or choose another name with --output.")
    ids = _id_column(expression, samples)
    sheet = read_samples(samples, ids)
    candidates = {role: _candidates(sheet, role) for role in ("time", "event", "arm", "response", *GROUPINGS)}
    columns = _plain_columns(sheet, candidates)

    def has(role: Role) -> bool:
        return any(is_plainly(role, name) for name in candidates[role])

    possible = [name for name in _TASKS if all(map(has, roles_of(name, None, has)))]
    task = task or next(iter(possible), "survival")
    roles = roles_of(task, None, has)
    used = [*roles, *(role for role in GROUPINGS if role in columns)]
    others = [name for name in sheet.columns if name not in map(columns.get, used)]
    lines = [
        f"task: {task}  # {', '.join(_TASKS)}; these columns allow {', '.join(possible) or 'none of them yet'}",
        *(["endpoint: response  # the table has no times"] if {"arm", "response"} <= set(roles) else []),
        f"expression: {_quoted(expression)}",
        f"samples: {_quoted(samples)}",
        "columns:  # chosen by their names, so check each",
        f"  sample: {_quoted(ids)}",
        *(
            f"  {role}: {_quoted(columns[role])}"
            if role in columns
            else f"  {role}:  # choose from {_quoted((candidates[role] or others)[:20])}"
            for role in used
        ),
        *_coding_lines(sheet, roles, columns),
        f"# covariates: []  # baseline columns that the signature must add to, from {_quoted(others[:20])}",
        f"# models: [{', '.join(name for name, model in MODELS.items() if model.task == task and model.default)}]",
        "permutations: 99  # 0 for a quick look with no verdict",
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
