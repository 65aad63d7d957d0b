"""From a source's keys to named columns."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import partial
from typing import Any
from unicodedata import normalize

import pandas as pd

from sigproof.data.cells import decimal_mark, parse_numbers
from sigproof.data.characteristics import SEVERAL
from sigproof.datasets.mismatch import BLANK, Mismatch, as_text
from sigproof.datasets.spec import Column
from sigproof.errors import InputError, some

NEVER_GUESSED = ("time", "event", "response", "arm")
_MOST_UNREADABLE = 0.1  # of an optional column's cells; with more, the rule has misread the column
_UNIT = re.compile(r"(?<=\d) ?(y\.?o\.?|y|yr|year|mo|month|day)s?( old)?$", re.IGNORECASE)


@dataclass
class Named:
    table: pd.DataFrame
    notes: list[str] = field(default_factory=list)  # how a column was read
    cautions: list[str] = field(default_factory=list)  # cells that were not
    lacks: dict[str, Mismatch] = field(default_factory=dict)  # the optional columns that were left out


def _spelling(key: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", key.casefold()))


def _keys(name: str, rule: Column, source: pd.DataFrame) -> list[str]:
    spelled = {_spelling(key): key for key in source.columns}
    named = [key if key in source else spelled.get(_spelling(key)) for key in rule.key]
    if any(named) or not rule.like:
        return list(filter(None, named))
    if name in source:
        return [name]
    pattern = re.compile(rule.like, re.IGNORECASE)
    alike = [key for key in source.columns if pattern.search(key) or pattern.search(_spelling(key))]
    if len(alike) > 1 and rule.values:  # a key whose cells the rule cannot read is about something else
        alike = [key for key in alike if _is_readable(source[key], rule)] or alike
    readings = [_read(_text(source[key]), rule)[0] for key in alike]
    if not all(reading.equals(readings[0]) for reading in readings):
        raise Mismatch(f"several keys could hold it: {some(alike)}.", {"key": " OR ".join(alike)})
    return alike[:1]


def _without_unit(cells: pd.Series) -> pd.Series:
    """`55 years` is a number only if every cell has that unit."""
    units = {(found := _UNIT.search(cell)) and found[1].casefold() for cell in cells.dropna()}
    return cells.str.replace(_UNIT, "", regex=True) if len(units) == 1 else cells


def _read(cells: pd.Series, rule: Column) -> tuple[pd.Series, pd.Series]:
    """The values of cells of text, and which cells have none that the rule allows."""
    cells = cells.mask(cells.str.casefold().isin([cell.casefold() for cell in rule.missing]))
    unreadable = cells.str.contains(SEVERAL, regex=False).eq(True)
    if rule.values:
        meanings: dict[str, Any] = {}
        for pattern, value in reversed(rule.values.items()):
            meanings |= {cell: value for cell in set(cells.dropna()) if re.fullmatch(pattern, cell, re.I)}
        unreadable |= cells.notna() & ~cells.isin(meanings)
        cells = cells.map(meanings)
    if rule.number or rule.times:
        text = _without_unit(cells.map(as_text).astype(object))
        mark = decimal_mark(text.dropna(), "\t")
        numbers, wrong = parse_numbers(text, mark or ".")
        unreadable |= wrong | (text.str.contains(",", regex=False).eq(True) & (mark is None))
        cells = pd.Series(numbers * (rule.times or 1), cells.index)
    return cells.mask(unreadable), unreadable


def _text(cells: pd.Series) -> pd.Series:
    return cells.map(as_text).map(partial(normalize, "NFKC"), na_action="ignore").astype(object)


def _is_readable(cells: pd.Series, rule: Column) -> bool:
    values, unreadable = _read(_text(cells), rule)
    return bool(values.notna().any() and unreadable.sum() <= _MOST_UNREADABLE * values.count())


def _no_key(name: str, rule: Column, source: pd.DataFrame) -> Mismatch:
    """Proposes, of the keys whose cells the rule can read, the one whose name is nearest."""
    wanted = f"no key is {some(rule.key) if rule.key else f'like {rule.like!r}'}."

    def likeness(key: str) -> float:
        return max(SequenceMatcher(None, _spelling(key), _spelling(own)).ratio() for own in (name, *rule.key))

    readable = [key for key, cells in source.items() if cells.nunique() > 1 and _is_readable(cells, rule)]
    if not rule.values:
        readable = [key for key in readable if likeness(key) > 0.5]
    return Mismatch(wanted, {"key": max(readable, key=likeness)} if readable else {})


def _add_column(named: Named, name: str, rule: Column, source: pd.DataFrame) -> None:
    optional, first = rule.optional, rule
    while not (keys := _keys(name, rule, source)):
        if rule.otherwise is None:
            raise _no_key(name, first, source)
        rule = rule.otherwise
    cells = _text(source[keys[0]])
    for key in keys[1:]:
        cells = cells.where(cells.notna(), _text(source[key]))
    values, unreadable = _read(cells, rule)
    if len(wrong := cells[unreadable]):
        if not optional or name in NEVER_GUESSED or len(wrong) > _MOST_UNREADABLE * cells.count():
            found = list(wrong.unique())
            problem = (
                f"its `values` do not cover {some(found)}"
                if rule.values
                else f"{some(found)} is not a number"
            )
            mend: dict[str, Any] = (
                {"values": dict.fromkeys(map(re.escape, found[:20]), BLANK)}
                if rule.values
                else {"missing": found[:20]}
            )
            raise Mismatch(
                f"{problem} (the key {keys[0]!r} of {some(wrong.index, 2)}).",
                mend if rule is first else {"key": keys[0], **mend},
            )
        named.cautions.append(
            f"{name} is unreadable, and so missing, for {len(wrong)} ({some(wrong.unique(), 2)})"
        )
    if rule.absent is not None:
        values = values.astype(object).mask(cells.isna(), rule.absent).infer_objects()
    if optional and values.isna().all():
        raise Mismatch(f"the key {keys[0]!r} is empty.", {})
    named.table[name] = values
    named.notes += filter(None, [rule.note])


def named_columns(source: pd.DataFrame, rules: Mapping[str, Column | None], where: str) -> Named:
    """The columns that `rules` name. Without rules, every key as text."""
    if not rules:
        return Named(source.map(as_text).dropna(axis=1, how="all"))
    named = Named(pd.DataFrame(index=source.index))
    for name, rule in rules.items():
        if rule is None:
            continue
        try:
            _add_column(named, name, rule, source)
        except Mismatch as error:
            problem = f"{where}: the column {name!r} cannot be made: {error}"
            mend: dict[str, Any] = {"columns": {name: error.mend}}
            if not error.mend:
                problem += f" Give it in a table under `labels`, with the columns sample and {name}."
                mend = {"labels": "labels.tsv"} | ({} if rule.like else {"columns": {name: {"key": name}}})
            named.lacks[name] = Mismatch(problem, mend, source)
            if not rule.optional:
                raise named.lacks[name] from None
    return named


def having(table: pd.DataFrame, column: str, values: list) -> pd.Series:
    if column not in table:
        raise InputError(f"A dataset refers to a column {column!r}, but has only {some(table.columns, 20)}.")
    return table[column].map(as_text).isin([as_text(value) for value in values])
