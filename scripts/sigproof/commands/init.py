"""`sigproof init`: a commented study file, with the columns guessed from their names."""

import json
import re
from pathlib import Path

import pandas as pd

from sigproof.data.expression import read_expression
from sigproof.data.files import written_whole
from sigproof.data.study import TASKS
from sigproof.data.tables import read_table
from sigproof.errors import InputError, some
from sigproof.models.registry import MODELS

# By role, patterns for the words of a column's name, the surest first.
_NAMES = {
    "time": (
        "^time$",
        r"\btime\b",
        r"\b(months?|days?|years?|weeks?|futime)\b",
        "^(os|pfs|efs|dfs|rfs|survival)$",
    ),
    "event": ("^event$", r"\bevent\b", r"\b(status|dead|death|died|deceased)\b"),
    "arm": ("^arm$", r"\b(arm|treatment|treated|therapy|regimen|adjuvant)\b"),
    "response": ("^response$", r"\b(response|responder|responded|pcr|recist)\b"),
    "batch": ("^batch$", r"\bbatch\b"),
    "stratum": ("^stratum$", "^strata$"),
    "patient": ("^patient$", r"^(patient|subject|donor)( id)?$"),
}
_CONTROL = r"(?i)control|placebo|none|no|false|0|untreated|observation"


def _words(column: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).casefold()))


def _guess_columns(table: pd.DataFrame) -> dict[str, str]:
    free = {column: _words(column) for column in table if "age" not in _words(column).split()}
    found: dict[str, str] = {}
    for role, patterns in _NAMES.items():
        matches = [
            column for pattern in patterns for column, words in free.items() if re.search(pattern, words)
        ]
        if role == "event" and "time" in found:  # "OS time" goes with "OS status", and not with "PFS event"
            endpoint = set(_words(found["time"]).split())
            matches.sort(key=lambda column: not endpoint & set(free[column].split()))
        if matches:
            found[role] = matches[0]
            del free[matches[0]]
    return found


def _id_column(table: pd.DataFrame, expression: Path, samples: Path) -> str:
    unique = [column for column in table if table[column].is_unique and table[column].notna().all()]
    values = read_expression(expression, [cell for column in unique for cell in table[column]])
    ids = {sample.casefold() for sample in values.index}
    overlap = {column: sum(cell.casefold() in ids for cell in table[column]) for column in unique}
    if not any(overlap.values()):
        raise InputError(
            f"No column of {samples} has one line for each sample of {expression}, such as {some(values.index, 3)}. "
            "The expression table comes first on the command line."
        )
    return max(overlap, key=overlap.__getitem__)


def _quoted(text: object) -> str:
    """JSON is valid YAML, and keeps any text as text."""
    return json.dumps(text, ensure_ascii=False, default=str)


def _coding_lines(task: str, table: pd.DataFrame, columns: dict[str, str]) -> list[str]:
    def values(role: str) -> list[str]:
        return sorted(table[columns[role]].dropna().unique())[:12] if role in columns else []

    if task == "response":
        return [
            f"# positive: []  # what means a response, if that is not plain; found {_quoted(values('response'))}"
        ]
    lines = [
        f"# event_value: 1  # the value that means an event, unless it is plain; found {_quoted(values('event'))}",
        "# time_unit: months  # days, weeks, months or years",
    ]
    if task == "benefit":
        treated = [arm for arm in values("arm") if not re.fullmatch(_CONTROL, arm)]
        guess = _quoted(treated[0]) if len(treated) == 1 else ""
        lines += [
            f"treatment: {guess}  # the arm of interest, from {_quoted(values('arm'))}",
            "randomised: false  # true only if the arms were assigned at random",
            "gene_sets: go  # the Gene Ontology (downloaded once), a GMT file, or random",
        ]
    return lines


def init(expression: Path, samples: Path, output: Path, task: str | None) -> None:
    if output.exists():
        raise InputError(f"{output} exists. Remove it, or choose another name with --output.")
    table = read_table(samples)
    table = table.loc[:, ~table.columns.duplicated()]
    ids = _id_column(table, expression, samples)
    guessed = _guess_columns(table.drop(columns=ids))
    if "arm" in guessed and table[guessed["arm"]].nunique() < 2:
        del guessed["arm"]
    possible = [name for name, about in TASKS.items() if set(about.roles) <= set(guessed)]
    task = task or next(iter(possible), "survival")
    roles = [*TASKS[task].roles, *(role for role in ("stratum", "batch", "patient") if role in guessed)]
    others = [column for column in table if column != ids and column not in map(guessed.get, roles)]
    lines = [
        f"task: {task}  # {', '.join(TASKS)}; these columns allow {', '.join(possible) or 'none of them yet'}",
        f"expression: {_quoted(expression)}",
        f"samples: {_quoted(samples)}",
        "columns:  # guessed from the names, so check each",
        f"  sample: {_quoted(ids or 'sample')}",
        *(
            f"  {role}: {_quoted(guessed.get(role, role))}"
            + ("" if role in guessed else "  # not found: name it")
            for role in roles
        ),
        *_coding_lines(task, table, guessed),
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
    print(
        f"Wrote {output}, as a {task} study. Read it, then:\n"
        f"  sigproof check {output}\n  sigproof run --cores 2 --configfile {output}"
    )
