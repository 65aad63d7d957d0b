"""GDC's downloads: a clinical table with a line for each treatment, and a sheet that says whose each file is."""

from pathlib import Path

import pandas as pd

from sigproof.data import barcodes
from sigproof.data.cells import counted
from sigproof.data.characteristics import SEVERAL
from sigproof.data.tables import read_cells
from sigproof.errors import InputError, some

_MISSING = "--"  # written '--, and the apostrophe is gone once a cell is read
_SHEET = ["File Name", "Case ID", "Sample ID"]


def one_row_per_case(cells: pd.DataFrame) -> pd.DataFrame:
    """The primary diagnosis of each case, with values that differ joined. Any other table is left as it is."""
    fields = [name.rpartition(".")[2] for name in cells.columns]
    if not {"case_id", "vital_status"} <= set(fields) or any(
        "sample" in field.casefold() for field in fields
    ):
        return cells
    if not (cells == _MISSING).any(axis=None):
        return cells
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
    sheet = sheet.assign(name=sample.where(has_barcode, case), later=~kind.str.contains("Primary"))
    normal = kind.str.contains("Normal") & ~has_barcode
    notes += counted("Files of normal tissue left out", sheet["Sample ID"][normal])
    sheet = sheet[~normal].sort_values(["name", "later", "Sample ID", "File Name"])
    further = sheet["name"].duplicated()
    notes += counted("Further files of one sample or case left out", sheet["File Name"][further])
    return dict(zip(sheet["name"][~further], sheet["file"][~further], strict=True))
