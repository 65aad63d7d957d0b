"""The table of patients, with one getter for each kind of column."""

import re
from collections import Counter
from pathlib import Path
from typing import NoReturn

import numpy as np
import pandas as pd

from sigproof.data.cells import (
    NO_VALUE,
    TOTAL,
    all_folded,
    ambiguous_number,
    decimal_mark,
    folded,
    is_number,
    parse_numbers,
)
from sigproof.data.names import named
from sigproof.data.tables import read_cells, with_missing
from sigproof.errors import InputError, some, suggest

_YES_NO = dict.fromkeys(("1", "true", "yes"), 1.0) | dict.fromkeys(("0", "false", "no"), 0.0)
_BINARY = _YES_NO | {"t": 1.0, "y": 1.0, "f": 0.0, "n": 0.0}
_EVENTS = (
    _BINARY
    | dict.fromkeys(("dead", "died", "death", "deceased", "event", "1:deceased", "1:progression"), 1.0)
    | dict.fromkeys(("progressed", "progression", "relapse", "relapsed", "recurred", "recurrence"), 1.0)
    | dict.fromkeys(("alive", "living", "censored", "no event", "0:living", "0:censored"), 0.0)
    | dict.fromkeys(("no progression", "no relapse", "no recurrence", "norecurrence"), 0.0)
)
# A bare "R" is left out: it stands for both "responder" and "resistant".
_RESPONSES = (
    _BINARY
    | dict.fromkeys(("responder", "response", "sensitive"), 1.0)
    | dict.fromkeys(("non-responder", "nonresponder", "non responder", "non_responder"), 0.0)
    | dict.fromkeys(("no response", "resistant"), 0.0)
)


def _value_key(value: object) -> str:
    """Equal for 1, 1.0 and "1,0", and for spellings that differ in case, spaces or a full stop."""
    return re.sub(r"^(-?\d+)[.,]0{1,2}$|^(\w{3,})\.$", r"\1\2", folded(value))


class SampleSheet:
    """Text cells by sample id. Getters give a Series by sample id, with NaN where the value is missing.

    `table` is indexed by sample id. `source` and `lines` name the place in messages.
    """

    def __init__(
        self, table: pd.DataFrame, source: Path | str, lines: pd.Series | None = None, separator: str = ""
    ) -> None:
        self.table = table
        self.source = source
        self._lines = lines
        self._separator = separator

    @property
    def ids(self) -> pd.Index:
        return self.table.index

    @property
    def columns(self) -> list[str]:
        return list(self.table.columns)

    def has(self, name: str) -> bool:
        return bool(named(name, self.columns))

    def times(self, name: str) -> pd.Series:
        times, wrong = self._numbers(name)
        if (wrong := wrong | (times < 0)).any():
            self._refuse(name, wrong, "is not a time. Give a number of 0 or more, without a unit, or NA.")
        return times

    def events(self, name: str, event_value: object = None) -> pd.Series:
        """1.0 for an event and 0.0 for censoring. `event_value` is one value or a list."""
        if event_value is None:
            return self._coded(name, _EVENTS, "an event or censoring", "event_value", "an event")
        events = self.matches(name, event_value).mask(self._keys(name).isin(NO_VALUE))
        if (surviving := (events == 1) & self._keys(name).isin(("alive", "living", "censored"))).any():
            self._refuse(name, surviving, "would count as an event. Set `event_value` to the other value.")
        others = self._keys(name)[events == 0]
        contrary = (others.map(_EVENTS) == 1) & (others != "1")  # 1 may be a competing event
        if contrary.any() and others.nunique() > 1:
            self._refuse(name, contrary, "would count as censored. List it in `event_value`, or correct it.")
        return events

    def responses(self, name: str, positive: object = None) -> pd.Series:
        """1.0 for a response. `positive` is one value or a list."""
        if positive is None:
            return self._coded(name, _RESPONSES, "a response or none", "positive", "a response")
        unknown = self._keys(name).isin((NO_VALUE - {"-", "none"}) | {"ne", "not evaluable"})
        return self.matches(name, positive).mask(unknown)

    def labels(self, name: str) -> pd.Series:
        """Text, with spellings that differ only in case or spaces replaced by the most common one."""
        cells = self._cells(name)
        counts = Counter(cells.dropna())
        usual = {
            _value_key(label): label
            for label in sorted(counts, key=lambda label: (counts[label], -len(label), label))
        }
        return cells.map({label: usual[_value_key(label)] for label in counts}).astype(object)

    def matches(self, name: str, values: object) -> pd.Series:
        """1.0 where the label is one of `values`. YAML reads a bare `yes` as True, so those are alike."""
        keys = self._keys(name)
        present = set(keys.dropna())
        wanted: set[str] = set()
        for value in values if isinstance(values, list | tuple | set | frozenset) else [values]:
            key = _value_key(value)
            alike = {word for word in _BINARY if _BINARY[word] == _YES_NO.get(key)}
            found = present & (alike | {key})
            if not found:
                choices = suggest(value, self.labels(name).dropna().unique())
                raise InputError(f"{self.source}: no sample has {str(value)!r} in column {name!r}. {choices}")
            wanted |= found
        return keys.isin(wanted).astype(float).where(keys.notna())

    def covariate(self, name: str) -> pd.Series:
        """Numbers, or else a category. A few words among many different numbers are taken for mistakes."""
        given = self._cells(name)[~self._keys(name).isin(NO_VALUE)].dropna()
        numeric = given[given.map(is_number).astype(bool)]
        words = given.drop(numeric.index)
        # Stages such as 1, 2, 3a, 3b are categories.
        graded = words.str.fullmatch(r"\d ?[A-Za-z]\d?").all() and numeric.nunique() < 10
        if len(words) and (len(numeric) <= len(words) or graded):
            return self.labels(name).astype("category")
        numbers, wrong = self._numbers(name)
        if wrong.any():
            self._refuse(name, wrong, "is not a number, as most of the column is. Correct it, or write NA.")
        return numbers

    def _cells(self, name: str) -> pd.Series:
        return self.table.iloc[:, _find_column(self.columns, name, self.source)]

    def _keys(self, name: str) -> pd.Series:
        return self._cells(name).map(_value_key, na_action="ignore").astype(object)

    def _numbers(self, name: str) -> tuple[pd.Series, pd.Series]:
        cells = self._cells(name)
        mark = decimal_mark(cells.dropna(), self._separator)
        if mark is None:
            raise InputError(f"{self.source}, column {name!r}: {ambiguous_number(cells.dropna())}")
        numbers, wrong = parse_numbers(cells, mark)
        return pd.Series(numbers, self.ids, name=cells.name), pd.Series(wrong, self.ids)

    def _coded(self, name: str, codes: dict[str, float], kind: str, setting: str, meaning: str) -> pd.Series:
        keys = self._keys(name)
        coded = keys.map(codes).astype(float)
        if (wrong := coded.isna() & keys.notna() & ~keys.isin(NO_VALUE)).any():
            found = some(sorted(self.labels(name).dropna().unique()), 8)
            cure = f"The column holds {found}. Correct it, or set `{setting}` to what means {meaning}."
            self._refuse(name, wrong, f"does not plainly mean {kind}. {cure}")
        return coded

    def _refuse(self, name: str, wrong: pd.Series, problem: str) -> NoReturn:
        sample = wrong.idxmax()
        line = "" if self._lines is None else f", line {self._lines[sample]}"
        value = self._cells(name)[sample]
        raise InputError(f"{self.source}{line} (sample {sample!r}), column {name!r}: {value!r} {problem}")


def _find_column(columns: list[str], name: str, source: Path | str) -> int:
    found = named(name, columns)
    if not found:
        raise InputError(f"{source} has no column {name!r}. {suggest(name, filter(None, columns))}")
    if len(found) > 1:
        raise InputError(f"{source} has {len(found)} columns named {name!r}. Rename or remove all but one.")
    return columns.index(found[0])


def read_samples(path: Path | str, sample_column: str = "sample") -> SampleSheet:
    """One row per sample. Without a `sample` column, an unnamed first column (R's row names) gives the ids."""
    cells, separator = read_cells(path)
    columns = list(cells.columns)
    row_names = columns[0] == "" and sample_column == "sample" and not named("sample", columns)
    position = 0 if row_names else _find_column(columns, sample_column, path)
    if TOTAL.fullmatch(cells.iat[-1, position]):
        cells = cells.iloc[:-1]
    ids = cells.iloc[:, position]
    if (ids == "").any():
        raise InputError(
            f"{path}, line {(ids == '').idxmax()}: the sample has no id. Name it, or remove the line."
        )
    keys = pd.Series(all_folded(ids), ids.index)
    if keys.duplicated().any():
        repeated = ids[keys == keys[keys.duplicated()].iloc[0]]
        raise InputError(
            f"{path}, lines {', '.join(map(str, repeated.index[:5]))}: the sample {repeated.iloc[0]!r} is "
            "repeated. Keep one line, or give each sample its own id and link them with a `patient` column."
        )
    index = pd.Index(ids.to_numpy(), name="sample")
    table = with_missing(cells.iloc[:, np.arange(len(columns)) != position]).set_axis(index)
    return SampleSheet(table, path, pd.Series(cells.index, index), separator)
