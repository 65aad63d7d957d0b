"""The table of patients, with one getter for each kind of column."""

import re
from collections import Counter
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd

from sigproof.data import barcodes, cbioportal, gdc
from sigproof.data.cells import (
    AMBIGUOUS,
    NO_VALUE,
    TOTAL,
    all_folded,
    ambiguous_number,
    decimal_mark,
    folded,
    is_number,
    parse_numbers,
)
from sigproof.data.characteristics import FIELDS
from sigproof.data.coding import EVENT, MISSING, NO, RESPONSE, YES, Coding, Unclear, sides_of
from sigproof.data.expression import OBJECTS
from sigproof.data.folders import cbioportal_patients, gdc_follow_up
from sigproof.data.names import named
from sigproof.data.series_matrix import is_series_matrix, read_series_matrix
from sigproof.data.soft import is_family, read_family
from sigproof.data.tables import as_cells, file_format, read_cells, reading, with_missing
from sigproof.errors import InputError, some, suggest

# Where no column is named `sample`: R's row names, and the ids of cBioPortal and GDC.
_OTHER_IDS = ("", "SAMPLE_ID", "PATIENT_ID", "cases.submitter_id", "case_submitter_id")
_MOST_NEGATIVE_TIMES = 0.05
_CALENDAR_YEARS = (1900, 2100)
_FEWEST_DAYS_OF_A_DATE = 10_000  # since 1900, 1960 or 1970; as a time it would be 27 years


def _value_key(value: object) -> str:
    """Equal for 1, 1.0 and "1,0", and for spellings that differ in case, spaces or a full stop."""
    return re.sub(r"^(-?\d+)[.,]0{1,2}$|^(\w{3,})\.$", r"\1\2", folded(value))


def _spellings(value: object) -> frozenset[str]:
    """YAML reads a bare `yes` as True, so those are alike. A single letter may be an arm's name."""
    key = _value_key(value)
    return next((words for words in (YES, NO) if key in words - set("tyfn")), frozenset({key}))


def as_flags(sides: pd.Series, coding: Coding) -> pd.Series:
    """1.0 on the coding's first side, 0.0 on its others, and NaN where a value is missing or left out."""
    return sides.map({side: float(not position) for position, side in enumerate(coding.keys)}).astype(float)


class SampleSheet:
    """Text cells by sample id. Getters give a Series by sample id, with NaN where the value is missing.

    `table` is indexed by sample id. `source` and `lines` name the place in messages. `aliases` has the samples'
    other names.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        source: Path | str,
        lines: pd.Series | None = None,
        separator: str = "",
        id_column: str = "sample",
        aliases: pd.DataFrame | None = None,
    ) -> None:
        self.aliases = aliases
        self.table = table
        self.source = source
        self.name = Path(source).name
        self.id_column = id_column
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

    def spelling(self, name: str) -> str:
        """The column's name as the table has it."""
        return str(self._cells(name).name)

    def portal_mistakes(self, name: str) -> pd.Series:
        """Which times are negative, where that is a known fault of a few published records and not the user's."""
        negative = self._numbers(name)[0] < 0
        published = "PATIENT_ID" in (self.id_column, *self.columns) or bool(barcodes.parsed(self.ids[:1]))
        return negative & (published and negative.mean() <= _MOST_NEGATIVE_TIMES)

    def times(self, name: str) -> pd.Series:
        times, wrong = self._numbers(name)
        times = times.mask(self.portal_mistakes(name))
        cure = "Give the time since diagnosis or the start of treatment"
        dates = "For dates, name the date on which follow-up began, as in `columns: {start: its column}`."
        if (wrong := wrong | (times < 0)).any():
            self.refuse(
                name, wrong, f"is not a time. {cure} as a number of 0 or more, without a unit, or NA. {dates}"
            )
        low, high = times[times > 0].quantile([0.1, 0.9])
        if (
            _CALENDAR_YEARS[0] <= low <= high <= _CALENDAR_YEARS[1]
            or high < 2 * low > 2 * _FEWEST_DAYS_OF_A_DATE
        ):
            self.refuse(name, times >= low, f"is a year or a date, as most of the column is. {cure}. {dates}")
        # Days such as 1.230 that have been saved again, as 1.23, no longer look like thousands.
        fractions = times[times % 1 > 0]
        thousandths = fractions.round(3).eq(fractions).all() and fractions.round(2).ne(fractions).any()
        if thousandths and fractions.between(1, 10).all() and (times >= 100).mean() > 0.25:
            self.refuse(name, times % 1 > 0, AMBIGUOUS)
        return times

    def events(self, name: str, event_value: object = None) -> pd.Series:
        """1.0 for an event and 0.0 for censoring. `event_value` is one value or a list."""
        return as_flags(self.sides(name, EVENT, {"event": event_value}), EVENT)

    def responses(self, name: str, positive: object = None) -> pd.Series:
        """1.0 for a response. `positive` is one value or a list."""
        return as_flags(self.sides(name, RESPONSE, {"responder": positive}), RESPONSE)

    def sides(
        self, name: str, coding: Coding, listed: Mapping[str, object], samples: pd.Index | None = None
    ) -> pd.Series:
        """The side on which each of these samples falls. `listed` has the values that the study gives a side."""
        keys, side_of = self._keys(name), dict[str, str]()
        for side, values in listed.items():
            for key in () if values is None else keys[self.matches(name, values) == 1].unique():
                if side_of.setdefault(key, side) != side:
                    both = f"`{coding.keys[side_of[key]]}` and `{coding.keys[side]}`"
                    self.refuse(name, keys == key, f"is listed in both {both}. Keep one.")
        found = sides_of(coding, self.spelling(name), list(keys.dropna().unique()), side_of)
        keys = keys if samples is None else keys[samples]
        for key in sorted(keys.dropna().unique(), key=lambda key: key not in side_of):
            if isinstance(unclear := found[key], Unclear):
                holds = some(sorted(self.labels(name).dropna().unique()), 8)
                self.refuse(name, keys == key, f"{unclear.problem} The column holds {holds}.")
        return keys.map(found).astype(object).where(keys.notna(), MISSING)

    def labels(self, name: str) -> pd.Series:
        """Text, with spellings that differ only in case or spaces replaced by the most common one."""
        cells = self._cells(name)
        counts = Counter(cells.dropna())
        usual = {
            _value_key(label): label
            for label in sorted(counts, key=lambda label: (counts[label], -len(label), label))
        }
        return cells.map({label: usual[_value_key(label)] for label in counts}).astype(object)

    def holds(self, name: str, value: object) -> bool:
        return self._keys(name).isin(_spellings(value)).any()

    def matches(self, name: str, values: object) -> pd.Series:
        """1.0 where the label is one of `values`, each of which must occur."""
        keys = self._keys(name)
        wanted: set[str] = set()
        for value in values if isinstance(values, list | tuple | set | frozenset) else [values]:
            if not self.holds(name, value):
                choices = suggest(value, self.labels(name).dropna().unique())
                raise InputError(f"{self.source}: no sample has {str(value)!r} in column {name!r}. {choices}")
            wanted |= _spellings(value)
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
            self.refuse(name, wrong, "is not a number, as most of the column is. Correct it, or write NA.")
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

    def refuse(self, name: str, wrong: pd.Series, problem: str) -> NoReturn:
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


class SampleCells(NamedTuple):
    """A sample table before its column of ids is known."""

    cells: pd.DataFrame  # text, by line
    source: Path | str
    separator: str = ""
    has_lines: bool = False
    aliases: pd.DataFrame | None = None


def read_sample_cells(path: Path | str, layer: str | None = None) -> SampleCells:
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder, and not a table of samples. Name that table as `samples`.")
    with reading(path):
        kind = file_format(path)
        if kind in OBJECTS:
            return SampleCells(as_cells(import_module(OBJECTS[kind]).read_samples(path, layer)), path)
        if kind == "text" and (is_series_matrix(path) or is_family(path)):
            table = (read_family(path) if is_family(path) else read_series_matrix(path, preview=True)).samples
            return SampleCells(as_cells(table.copy()), path, aliases=table.filter(FIELDS))
    if patients := cbioportal_patients(path):
        cells, separator = cbioportal.with_patients(path, patients)
        return SampleCells(cells, f"{path} with {patients.name}", separator)
    cells, separator = read_cells(path)
    if not gdc.is_clinical(cells):
        return SampleCells(cells, path, separator, has_lines=True)
    visits = gdc_follow_up(path)
    cells = gdc.one_row_per_case(gdc.with_last_follow_up(cells, path, visits))
    return SampleCells(cells, f"{path} with {visits.name}" if visits else path, separator, not visits)


def read_samples(path: Path | str, sample_column: str = "sample", layer: str | None = None) -> SampleSheet:
    """One row per sample. Without a `sample` column, R's row names or a portal's ids serve."""
    return sheet_of(read_sample_cells(path, layer), sample_column)


def sheet_of(found: SampleCells, sample_column: str) -> SampleSheet:
    cells, path = found.cells, found.source
    columns = list(cells.columns)
    if sample_column == "sample" and not named("sample", columns):
        sample_column = next(
            (name for name in _OTHER_IDS if name in (columns if name else columns[:1])), "sample"
        )
    position = _find_column(columns, sample_column, path) if sample_column else 0
    if cells.empty:
        raise InputError(f"{path} holds no samples.")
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
    lines = pd.Series(cells.index, index) if found.has_lines else None
    aliases = None if found.aliases is None else found.aliases.set_axis(index)
    return SampleSheet(table, path, lines, found.separator, columns[position], aliases)
