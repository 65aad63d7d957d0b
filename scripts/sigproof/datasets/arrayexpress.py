"""ArrayExpress studies: their SDRF sample tables and the two studies that the papers use."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from sigproof.data.aliases import samples_by_name
from sigproof.data.expression import read_expression
from sigproof.datasets.download import Downloads
from sigproof.datasets.mismatch import Mismatch
from sigproof.errors import InputError, some

EMTAB4032_FILES = ("E-MTAB-4032.sdrf.txt", "training_set.txt", "validation_set.txt")
_ARRAY_FILE = "Array Data File"


def file_url(accession: str, name: str, store: str = "fire") -> str:
    prefix = accession.rstrip("0123456789")
    return f"https://ftp.ebi.ac.uk/biostudies/{store}/{prefix}/{accession[-3:]}/{accession}/Files/{name}"


def fetch(accession: str, name: str, downloads: Downloads) -> Path:
    """BioStudies keeps a study in one of two stores. Its documented web address finds either, but is slower."""
    documented = f"https://www.ebi.ac.uk/biostudies/files/{accession}/{name}"
    return downloads.fetch_first(file_url(accession, name), file_url(accession, name, "nfs"), documented)


def read_sdrf(path: Path) -> pd.DataFrame:
    """Text by `Source Name`. `Characteristics[age]` becomes `age`, and decimal commas become points."""
    table = pd.read_csv(
        path, sep="\t", dtype=str, na_filter=False, index_col=False, encoding_errors="replace"
    )
    table = table.rename(columns=lambda name: re.sub(r"^Characteristics ?\[(.*)\]$", r"\1", name.strip()))
    if lacking := [name for name in ("Source Name", _ARRAY_FILE) if name not in table]:
        raise InputError(f"{path} lacks the columns {some(lacking)}; it has {some(table.columns, 40)}.")
    table = table.loc[:, ~table.columns.duplicated()].replace(
        r"^\s*(\d[\d\s]*),(\d+(\s*[a-z]+)?)\s*$", r"\1.\2", regex=True
    )
    return table.set_axis(pd.Index(table.pop("Source Name"), name="sample"))


def emtab4032_files(downloads: Downloads, own_values: Path | None) -> list[Path]:
    names = EMTAB4032_FILES[:1] if own_values else EMTAB4032_FILES
    return [*(fetch("E-MTAB-4032", name, downloads) for name in names), *filter(None, [own_values])]


def emtab4032(downloads: Downloads, own_values: Path | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Expression and the SDRF. The two value files have a short header, and one repeats thousands of rows."""
    sdrf, *files = emtab4032_files(downloads, own_values)
    samples = read_sdrf(sdrf)
    samples = samples[~samples.index.duplicated()]
    values = pd.concat(map(read_expression, files), join="inner")
    sample_of = samples_by_name(values.index, samples[[_ARRAY_FILE]])
    if 2 * len(sample_of) <= len(values):
        raise Mismatch(
            f"The columns of the value files ({some(values.index, 3)}) do not match {sdrf}. Give a table whose "
            f"columns are named as its {_ARRAY_FILE}.",
            {"expression": "probes_by_samples.tsv"},
            samples,
        )
    return values.loc[list(sample_of)].rename(index=sample_of), samples


def etabm1138_cel_files(patients: Iterable[str], downloads: Downloads) -> dict[str, Path]:
    """Each patient's CEL file. The column that holds ids such as BL21135 is not documented, so all are tried."""
    path = fetch("E-TABM-1138", "E-TABM-1138.sdrf.txt", downloads)
    sdrf = read_sdrf(path).reset_index()
    sdrf = sdrf[sdrf[_ARRAY_FILE].str.contains(r"\.cel(?:\.gz)?$", case=False)]
    rows = pd.Series(map(" ".join, sdrf.to_numpy()), sdrf.index, object)
    names = {
        patient: sdrf[_ARRAY_FILE][rows.str.contains(rf"{re.escape(patient)}(?!\d)")].unique()
        for patient in patients
    }
    if unclear := [patient for patient, found in names.items() if len(found) != 1]:
        raise Mismatch(
            f"{path} does not give exactly one CEL file for {some(unclear)}. The run can go on without these patients.",
            {"etabm1138": False},
            sdrf,
        )
    return {patient: fetch("E-TABM-1138", found[0], downloads) for patient, found in names.items()}
