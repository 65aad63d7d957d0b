"""A study as cBioPortal packs it: a file of patients, a file of their samples, and several of expression."""

import re
from pathlib import Path

import pandas as pd

from sigproof.data.folders import find
from sigproof.data.tables import find_table, read_cells, reading
from sigproof.errors import InputError, some

_NOT_TUMOUR_MRNA = re.compile(r"(?<!ref_)normal|mirna|outlier", re.IGNORECASE)


def with_patients(samples: Path, patients: Path) -> tuple[pd.DataFrame, str]:
    """A line for each sample, with its patient's columns, and the separator of the file that has the outcomes."""
    (own, _), (theirs, separator) = read_cells(samples), read_cells(patients)
    for path, cells in ((samples, own), (patients, theirs)):
        if list(cells.columns).count("PATIENT_ID") != 1:
            raise InputError(f"{path} needs one column 'PATIENT_ID', which joins samples to patients.")
    ids = theirs["PATIENT_ID"]
    if ids.duplicated().any():
        raise InputError(f"{patients}: the patient {some(ids[ids.duplicated()])} is repeated. Keep one line.")
    theirs = (
        theirs.loc[:, ~theirs.columns.isin(own.columns)]
        .set_axis(ids)
        .reindex(own["PATIENT_ID"], fill_value="")
    )
    joined = pd.concat([own, theirs.set_axis(own.index)], axis=1)
    return joined.assign(patient=own["PATIENT_ID"]), separator


def expression_files(folder: Path) -> list[Path]:
    """The best first: values before z-scores, which need not compare samples fairly, and then the most samples."""

    def rank(path: Path) -> tuple[bool, bool, int]:
        with reading(path):
            width = len(find_table(path).header)
        return "zscore" in path.name.casefold(), "all_sample" not in path.name, -width

    files = find(r"data_(.*_)?(mrna|rna_seq|expression).*\.txt", folder, 1)
    return sorted((path for path in files if not _NOT_TUMOUR_MRNA.search(path.name)), key=rank)
