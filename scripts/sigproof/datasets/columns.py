"""From a source's keys to named columns, and the check against known patient counts."""

import logging
import re
from collections.abc import Mapping

import pandas as pd

from sigproof.data.cells import MISSING
from sigproof.data.characteristics import require_one_value
from sigproof.datasets.spec import Column, Counts
from sigproof.errors import InputError, some

_MISSING = {*MISSING, "nd", "unknown", "not available"}  # but not `None`, a subgroup in GSE19784

logger = logging.getLogger(__name__)


def as_text(cell: object) -> str | None:
    """A cell as text, with 1.0 as `1`, and None for the ways of writing that it is missing."""
    if pd.isna(cell):
        return None
    text = (str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)).strip()
    return None if text.casefold() in _MISSING else text


def _tally(cells: pd.Series) -> str:
    counts = cells.map(as_text).value_counts()
    if len(counts) > 8:
        return f"{counts.sum()} values"
    return ", ".join(f"{value} × {count}" for value, count in counts.items()) or "empty"


def overview(source: pd.DataFrame) -> str:
    lines = [f"\n  {key}: {_tally(cells)}" for key, cells in source.items()]
    return f"The source has {len(source)} samples, with these keys:" + "".join(lines)


def _keys(name: str, rule: Column, source: pd.DataFrame) -> list[str]:
    by_case = {key.casefold(): key for key in source.columns}
    if keys := [by_case[key.casefold()] for key in rule.key if key.casefold() in by_case]:
        return keys
    alike = [key for key in source.columns if rule.like and re.search(rule.like, key, re.IGNORECASE)]
    if rule.like and name in source:
        return [name]
    if not alike:
        raise InputError(f"no key is {f'like {rule.like!r}' if rule.like else some(rule.key)}.")
    if not all(source[key].equals(source[alike[0]]) for key in alike):
        raise InputError(f"several keys are like {rule.like!r}: {some(alike)}. Name one as its `key`.")
    return alike[:1]


def _recoded(cells: pd.Series, values: Mapping[str, object]) -> pd.Series:
    meanings = {
        cell: [value for pattern, value in values.items() if re.fullmatch(pattern, cell, re.IGNORECASE)]
        for cell in cells.dropna().unique()
    }
    if unknown := [cell for cell, found in meanings.items() if not found]:
        raise InputError(f"its `values` do not cover {some(unknown)}.")
    return cells.map({cell: found[0] for cell, found in meanings.items()})


def _numbers(cells: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(cells, errors="coerce")
    if len(wrong := cells[cells.notna() & numbers.isna()]):
        raise InputError(f"{some(wrong)} of {some(wrong.index)} is not a number.")
    return numbers


def _column(name: str, rule: Column, source: pd.DataFrame) -> pd.Series:
    keys = _keys(name, rule, source)
    require_one_value(source, keys, "in the source")
    cells = source[keys[0]].map(as_text).astype(object)
    for key in keys[1:]:
        cells = cells.where(cells.notna(), source[key].map(as_text))
    lacking = cells.isna()
    if rule.values:
        cells = _recoded(cells, rule.values)
    if rule.number or rule.times:
        cells = _numbers(cells) * (rule.times or 1)
    return cells if rule.absent is None else cells.astype(object).mask(lacking, rule.absent).infer_objects()


def named_columns(source: pd.DataFrame, rules: Mapping[str, Column | None], where: str) -> pd.DataFrame:
    """The columns that `rules` name. Without rules, every key as text."""
    if not rules:
        return source.map(as_text).dropna(axis=1, how="all")
    table = pd.DataFrame(index=source.index)
    for name, rule in rules.items():
        if rule is None:
            continue
        try:
            table[name] = _column(name, rule, source)
        except InputError as error:
            if not rule.optional:
                raise InputError(
                    f"{where}: the column {name!r} cannot be made: {error} Correct its rule under `datasets`, or "
                    f"give the values in a table under `labels`. {overview(source)}"
                ) from None
            logger.warning("%s: the optional column %r is left out: %s", where, name, error)
    return table


def having(table: pd.DataFrame, column: str, values: list) -> pd.Series:
    if column not in table:
        raise InputError(f"A dataset refers to a column {column!r}, but has only {some(table.columns, 20)}.")
    return table[column].map(as_text).isin([as_text(value) for value in values])


def check_counts(table: pd.DataFrame, source: pd.DataFrame, expect: Counts, where: str) -> None:
    for column, value in expect.among.items():
        table = table[having(table, column, [value])]
    checks = [("samples in the source", expect.found, len(source)), ("samples", expect.samples, len(table))]
    for column, counts in expect.values.items():
        for value, count in counts.items():
            checks.append((f"with {column} = {value}", count, int(having(table, column, [value]).sum())))
    if wrong := [
        f"{found} {what}, not {count}" for what, count, found in checks if count not in (None, found)
    ]:
        raise InputError(
            f"{where} does not have the known patient counts: it has {'; '.join(wrong)}. Correct the dataset's "
            f"`columns`, or set its expected counts to null to accept these. {overview(source)}"
        )
