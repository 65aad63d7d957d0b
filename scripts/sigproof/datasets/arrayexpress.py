"""ArrayExpress studies: their SDRF sample tables and the two studies that the papers use."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from sigproof.data.expression import read_expression
from sigproof.datasets.download import Downloads
from sigproof.datasets.matching import samples_by_name
from sigproof.errors import InputError, some

EMTAB4032_FILES = ("E-MTAB-4032.sdrf.txt", "training_set.txt", "validation_set.txt")
_ARRAY_FILE = "Array Data File"


def file_url(accession: str, name: str) -> str:
    prefix = accession.rstrip("0123456789")
    return f"https://ftp.ebi.ac.uk/biostudies/fire/{prefix}/{accession[-3:]}/{accession}/Files/{name}"


def fetch(accession: str, name: str, downloads: Downloads) -> Path:
    """BioStudies has moved studies between stores. Its web address follows them, but is less dependable."""
    redirecting = f"https://www.ebi.ac.uk/biostudies/files/{accession}/{name}"
    return downloads.fetch_first(file_url(accession, name), redirecting)


def read_sdrf(path: Path) -> pd.DataFrame:
    """Text by `Source Name`. `Characteristics[age]` becomes `age`, and decimal commas become points."""
    table = pd.read_csv(
        path, sep="\t", dtype=str, na_filter=False, index_col=False, encoding_errors="replace"
    )
    table = table.rename(columns=lambda name: re.sub(r"^Characteristics ?\[(.*)\]$", r"\1", name.strip()))
    if lacking := [name for name in ("Source Name", _ARRAY_FILE) if name not in table]:
        raise InputError(f"{path} lacks the columns {some(lacking)}; it has {some(table.columns, 40)}.")
    table = table.loc[:, ~table.columns.duplicated()].replace(r"^(\d+),(\d{1,2})$", r"\1.\2", regex=True)
    return table.set_axis(pd.Index(table.pop("Source Name"), name="sample"))


def emtab4032(downloads: Downloads) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Expression and the SDRF. The two value files have a short header, and one repeats thousands of rows."""
    sdrf, *files = (fetch("E-MTAB-4032", name, downloads) for name in EMTAB4032_FILES)
    samples = read_sdrf(sdrf)
    samples = samples[~samples.index.duplicated()]
    values = pd.concat(map(read_expression, files), join="inner")
    sample_of = samples_by_name(values.index, samples[[_ARRAY_FILE]])
    if unmatched := [name for name in values.index if name not in sample_of]:
        raise InputError(
            f"{sdrf} has no {_ARRAY_FILE} for {some(unmatched)}; it has {some(samples[_ARRAY_FILE])}."
        )
    expression = values.rename(index=sample_of)
    return expression, samples.loc[expression.index]


def etabm1138_cel_files(patients: Iterable[str], downloads: Downloads) -> dict[str, Path]:
    """Each patient's CEL file. The column that holds ids such as BL21135 is not documented, so all are tried."""
    path = fetch("E-TABM-1138", "E-TABM-1138.sdrf.txt", downloads)
    sdrf = read_sdrf(path).reset_index()
    rows = sdrf.agg(" ".join, axis=1)
    names = {
        patient: sdrf[_ARRAY_FILE][rows.str.contains(rf"{re.escape(patient)}(?!\d)")].unique()
        for patient in patients
    }
    if unclear := [patient for patient, found in names.items() if len(found) != 1]:
        raise InputError(
            f"{path} does not give exactly one CEL file for {some(unclear)}. Its first row is {rows.iloc[0]!r}. "
            "Set `etabm1138: false` to go on without these patients."
        )
    return {patient: fetch("E-TABM-1138", found[0], downloads) for patient, found in names.items()}
