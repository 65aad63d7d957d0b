"""The files that counting tools write, one for each sample: salmon, kallisto, RSEM, STAR, HTSeq and featureCounts."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from sigproof.data import gdc
from sigproof.data.cells import counted, is_number, matching
from sigproof.data.folders import gdc_sheets, is_named_by_tool, sample_files
from sigproof.data.matrix import Matrix, check_size, choose_layer, column_roles, names_labels
from sigproof.data.sample_ids import labels_of, named_after_files
from sigproof.data.tables import find_table, open_unpacked, reading
from sigproof.data.text_matrix import read_matrix
from sigproof.errors import InputError, some

# As GDC's STAR, salmon, kallisto and RSEM name them.
_COUNTS = re.compile("unstranded|NumReads|est_counts|expected_count")
_MEASURE = re.compile(r"(tpm|fpkm|fpkm_uq)(_unstranded)?|eff_length|IsoPct", re.IGNORECASE)
_STAR = ["unstranded", "stranded_first", "stranded_second"]
_UNNAMED = {1: ["counts"], 3: _STAR}  # HTSeq and STAR write no header


def _lacks_header(matrix: Matrix) -> bool:
    """`gene_id` starts a header, but `gene-TP53` and `__no_feature` do not."""
    numbers = all(map(is_number, matrix.columns))
    return (
        numbers
        and len(matrix.columns) in _UNNAMED
        and (bool(re.search("^_|[-:]", matrix.corner)) or not names_labels(matrix.corner))
    )


def holds_one_sample(matrix: Matrix) -> bool:
    """Whether the columns are one sample's measures, and not samples."""
    if _lacks_header(matrix):
        return matrix.corner == "N_unmapped" or (len(matrix.columns) == 1 and "__no_feature" in matrix.rows)
    measures = len(matrix.columns) > 1 and matching(_MEASURE, matrix.columns).all()
    return bool(measures or matching(_COUNTS, matrix.columns).any())


def one_measure(path: Path, matrix: Matrix, layer: str | None) -> Matrix:
    """The column `layer` of one sample's file, or else its counts."""
    if _lacks_header(matrix):
        first = np.array(matrix.columns, float)
        values, rows = np.vstack([first, matrix.values]), [matrix.corner, *matrix.rows]
        matrix = Matrix(values, rows, [matrix.lines[0] - 1, *matrix.lines], _UNNAMED[len(first)], "", [])
    usual = matrix.columns[matching(_COUNTS, matrix.columns).argmax()]
    name = choose_layer(path, layer or usual, matrix.columns)
    return replace(matrix, values=matrix.values[:, [matrix.columns.index(name)]], columns=[name])


def read_sample_file(path: Path, layer: str | None = None) -> Matrix:
    with reading(path):
        matrix = read_matrix(path)
    if len(matrix.columns) > 1 and not holds_one_sample(matrix):
        raise InputError(f"{path} holds {some(matrix.columns)}, and not one sample's counts.")
    return one_measure(path, matrix, layer)


def _reader_like(path: Path, first: Matrix) -> Callable[[Path], np.ndarray | None]:
    """A quick reader for files with the header and features of this one. It gives None for any other."""
    table, (measure,) = find_table(path), first.columns
    if has_header := measure in table.header:
        label, column = table.header.index(first.corner), table.header.index(measure)
    else:
        label, column = 0, 1 + (_STAR.index(measure) if measure in _STAR else 0)
    with open_unpacked(path) as file:
        header = [file.readline() for _ in range(table.header_line - (not has_header))]
    keys, features = list(map(str, range(len(table.header)))), pa.chunked_array([first.rows])
    types = {keys[label]: pa.string(), keys[column]: pa.float64()}

    def read(other: Path) -> np.ndarray | None:
        with reading(other), suppress(pa.ArrowInvalid), open_unpacked(other) as file:
            if [file.readline() for _ in header] == header:
                parsed = csv.read_csv(
                    pa.py_buffer(file.read()),
                    csv.ReadOptions(column_names=keys, use_threads=False),
                    csv.ParseOptions(delimiter=table.separator or "\t"),
                    csv.ConvertOptions(column_types=types, include_columns=list(types), check_utf8=False),
                )
                return parsed.column(1).to_numpy() if parsed.column(0).equals(features) else None
        return None

    return read


def _aligned(path: Path, matrix: Matrix, first_path: Path, first: Matrix) -> np.ndarray:
    if matrix.columns != first.columns and any(map(_COUNTS.fullmatch, matrix.columns + first.columns)):
        raise InputError(
            f"{path} has {matrix.columns[0]!r}, and {first_path} {first.columns[0]!r}. Use one tool."
        )
    if matrix.rows == first.rows:
        return matrix.values[:, 0]
    rows = pd.Index(matrix.rows)
    if rows.has_duplicates or sorted(rows) != sorted(first.rows):
        raise InputError(
            f"{path} has {len(rows):,} features and {first_path} has {len(first.rows):,}; only one has "
            f"{some(rows.symmetric_difference(first.rows), 3)}. One is cut short, or counted with another annotation. "
            "Count it again, or move it out of the folder."
        )
    return matrix.values[rows.get_indexer(first.rows), 0]


def _holds_counts(path: Path) -> bool:
    with suppress(InputError), reading(path):
        table = find_table(path)
        by_header = "N_unmapped" in table.header or matching(_COUNTS, table.header).any()
        return bool(by_header or len(column_roles(table)[1]) == 1)
    return False


def _by_sample(folder: Path, ids: Collection[str], notes: list[str]) -> dict[str, Path]:
    files = sample_files(folder)
    if by_sample := gdc.files_by_sample(files, gdc_sheets(folder), notes):
        return by_sample
    if files and not is_named_by_tool(files[0]):
        # The sample table may lie among them. A file that bears a sample's name is never passed over.
        named = set(labels_of(ids, {file.name.partition(".")[0] for file in files}).values())
        others = [
            file for file in files if file.name.partition(".")[0] not in named and not _holds_counts(file)
        ]
        notes += counted("Other tables in the folder left out", [file.name for file in others])
        files = [file for file in files if file not in others]
    if not files:
        raise InputError(
            f"{folder} is a folder without a file for each sample from salmon, kallisto, RSEM, STAR or HTSeq. Name "
            "the table itself. For CEL files, give `cdf`. For a cBioPortal study, `sigproof init` finds the tables."
        )
    names = named_after_files([str(file.absolute()) for file in files], ids)
    if len(ids) and "star_gene_counts" in files[0].name and not labels_of(ids, names):
        raise InputError(
            f"{folder} has GDC's files. Put the cart's gdc_sample_sheet*.tsv in it, to say whose each is."
        )
    return dict(zip(names, files, strict=True))


def read_folder(folder: Path, ids: Collection[str], layer: str | None, notes: list[str]) -> Matrix:
    """Samples in rows."""
    files = _by_sample(folder, ids, notes)
    first_path = next(iter(files.values()))
    first = read_sample_file(first_path, layer)
    check_size(folder, len(files), len(first.rows))
    quickly, values = _reader_like(first_path, first), np.empty((len(files), len(first.rows)))
    for row, path in enumerate(files.values()):
        column = quickly(path)
        values[row] = (
            _aligned(path, read_sample_file(path, layer), first_path, first) if column is None else column
        )
    notes.append(
        f"Read {first.columns[0]!r} from {len(files):,} files such as {first_path.relative_to(folder)}."
    )
    return Matrix(values, list(files), list(range(1, len(files) + 1)), first.rows, "sample", [])
