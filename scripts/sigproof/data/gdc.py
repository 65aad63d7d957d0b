"""GDC's downloads: a clinical table with a line for each treatment, and a sheet that says whose each file is."""

import re
from collections.abc import Iterable
from itertools import islice
from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd

from sigproof.data import barcodes
from sigproof.data.cells import counted, parse_numbers
from sigproof.data.characteristics import SEVERAL
from sigproof.data.tables import find_table, open_text, read_cells, reading
from sigproof.errors import InputError, some

_MISSING = "--"  # written '--, and the apostrophe is gone once a cell is read
_SHEET = ["File Name", "Case ID", "Sample ID"]
_FIRST_TUMOUR = re.compile("(?<!New )Primary")
_VISIT = ["case_id", "days_to_follow_up"]


def _fields(names: Iterable[str]) -> list[str]:
    """Newer exports write `cases.case_id` for `case_id`."""
    return [name.rpartition(".")[2] for name in names]


def is_clinical(cells: pd.DataFrame) -> bool:
    fields = _fields(cells.columns)
    by_case = {"case_id", "vital_status"} <= set(fields) and "sample" not in " ".join(fields).casefold()
    return by_case and bool((cells == _MISSING).any(axis=None))


def _latest(path: Path, cases: pd.Series, days: pd.Series) -> pd.Series:
    """The most days of each case."""
    numbers, wrong = parse_numbers(days, ".")
    if wrong.any():
        line = days.index[wrong.argmax()]
        raise InputError(
            f"{path}, line {line}: {days[line]!r} is no number of days. Download the file again."
        )
    return pd.Series(numbers, days.index).groupby(cases).max()


def _last_visits(path: Path) -> pd.Series:
    with reading(path):
        with open_text(path) as file:
            if len(list(islice(filter(str.strip, file), 2))) < 2:  # a project without visits
                return pd.Series(dtype=float)
        table = find_table(path)
        if not set(_VISIT) <= set(fields := _fields(table.header)):
            raise InputError(
                f"{path} needs GDC's columns {some(_VISIT)}. Download it again, or move it away."
            )
        wanted = itemgetter(*map(fields.index, _VISIT))  # of some 200 columns
        visits = pd.DataFrame.from_dict({line: wanted(cells) for line, cells in table.rows()}, "index")
    return _latest(path, visits[0], visits[1])


def with_last_follow_up(cells: pd.DataFrame, path: Path, visits: Path | None) -> pd.DataFrame:
    """A case's last follow-up is the latest of its diagnoses and visits. Some releases have it only in the visits."""
    fields = _fields(cells.columns)
    if "days_to_last_follow_up" not in fields:
        return cells
    cases, days = (cells.iloc[:, fields.index(field)] for field in ("case_id", "days_to_last_follow_up"))
    last = cases.map(_latest(path, cases, days))
    if visits:
        last = np.fmax(last, cases.map(_last_visits(visits)))
    return cells.assign(**{days.name: last.map(lambda days: "" if np.isnan(days) else f"{days:.10g}")})


def one_row_per_case(cells: pd.DataFrame) -> pd.DataFrame:
    """The primary diagnosis of each case, with values that differ joined."""
    fields = _fields(cells.columns)
    cases = cells.iloc[:, fields.index("case_id")]
    if "diagnosis_is_primary_disease" in fields:
        primary = cells.iloc[:, fields.index("diagnosis_is_primary_disease")].str.casefold() == "true"
        cells = cells[primary | ~primary.groupby(cases).transform("any")]
    rows = {
        group.index[0]: [SEVERAL.join(sorted(set(column) - {"", _MISSING})) for column in group.to_numpy().T]
        for _, group in cells.groupby(cases, sort=False)
    }
    return pd.DataFrame(rows.values(), pd.Index(rows, name="line"), cells.columns, dtype=object)


def files_by_sample(files: list[Path], sheets: list[Path], notes: list[str]) -> dict[str, Path] | None:
    """By barcode or, in projects without barcodes, by case. None if the sheets are about other files."""
    tables = (read_cells(path)[0] for path in sheets)
    listed = [table for table in tables if set(_SHEET) <= set(table.columns)]
    by_name = {file.name.removesuffix(".gz"): file for file in files}
    sheet = pd.concat(listed or [pd.DataFrame(columns=_SHEET)], ignore_index=True).fillna("")
    sheet["file"] = sheet["File Name"].str.removesuffix(".gz").map(by_name)
    sheet = sheet.dropna(subset="file").drop_duplicates("file")
    if sheet.empty:
        return None
    if unlisted := sorted(set(by_name.values()) - set(sheet["file"])):
        raise InputError(
            f"{sheets[0]} does not list {some(unlisted, 2)}. Download the sheet of the same cart."
        )
    case, sample = (sheet[name].str.partition(",")[0] for name in _SHEET[1:])
    kind = sheet.filter(["Sample Type", "Tissue Type", "Tumor Descriptor"]).astype(str).agg(" ".join, axis=1)
    has_barcode = sample.isin(barcodes.parsed(sample))
    sheet = sheet.assign(name=sample.where(has_barcode, case), later=~kind.str.contains(_FIRST_TUMOUR))
    normal = kind.str.contains("Normal") & ~has_barcode
    notes += counted("Files of normal tissue left out", sheet["Sample ID"][normal])
    sheet = sheet[~normal].sort_values(["name", "later", "Sample ID", "File Name"])
    further = sheet["name"].duplicated()
    notes += counted("Further files of one sample or case left out", sheet["File Name"][further])
    return dict(zip(sheet["name"][~further], sheet["file"][~further], strict=True))
