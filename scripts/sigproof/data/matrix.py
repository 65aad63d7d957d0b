"""A large labelled table of numbers, whichever way round it lies: its limits, and which columns hold what."""

import re
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from sigproof.data.cells import NO_VALUE, NUMBER, is_number, matching
from sigproof.data.names import named
from sigproof.data.tables import Table, index_first
from sigproof.errors import InputError, some

MAX_SAMPLES = 20_000
MAX_FEATURES = 250_000
MAX_CELLS = 1_000_000_000

FEATURE_HEADER = re.compile("gene|probe|feature|symbol|transcript|entrez|id_ref", re.IGNORECASE)
SAMPLE_HEADER = re.compile("sample|patient|subject", re.IGNORECASE)
# Columns of numbers that describe a gene, as featureCounts and cBioPortal write them.
_POSITION = re.compile("#?(chr|chrom(osome)?|start|end|strand)", re.IGNORECASE)
_ANNOTATION = re.compile(
    rf"{_POSITION.pattern}|(gene.?|effective.?)?length|width|total|entrez.?(gene)?.?(id)?|gene.?id",
    re.IGNORECASE,
)
_NO_TEXT = NO_VALUE | {"inf", "-inf"}  # a sample with many logs of 0 is no annotation


@dataclass(frozen=True)
class Matrix:
    """The numbers as they lie in the file."""

    values: NDArray[np.float64]
    rows: list[str]
    lines: list[int]
    columns: list[str]
    corner: str  # the header above the row labels
    annotation: list[str]  # columns left out


def most_rows(columns: int) -> int:
    """The limit for a table with so many columns, whichever way round it lies."""
    return min(MAX_FEATURES if columns <= MAX_SAMPLES else MAX_SAMPLES, MAX_CELLS // columns)


def check_size(path: Path | str, samples: int, features: int) -> None:
    if samples > MAX_SAMPLES or features > MAX_FEATURES or samples * features > MAX_CELLS:
        raise InputError(
            f"{path} is too large: at least {samples:,} samples × {features:,} features. The limits are "
            f"{MAX_SAMPLES:,} samples, {MAX_FEATURES:,} features and {MAX_CELLS:,} values. Filter it first, "
            "or sum single cells by patient."
        )


def choose_layer(path: Path, layer: str | None, layers: list[str], notes: list[str] | None = None) -> str:
    """Which of a file's several matrices or measures is read."""
    found = layers if layer is None else named(layer, layers)
    if len(found) != 1:
        problem = "does not say which values to use" if layer is None else f"has no layer {layer!r}"
        raise InputError(
            f"{path} {problem}. Set `layer` (or --layer) to one of these: {some(layers, 20) or 'none'}."
        )
    if notes is not None and (others := [name for name in layers if name != found[0]]):
        notes.append(f"Read {found[0]!r} from {path.name}. `layer` can name another: {some(others)}.")
    return found[0]


def dense(sparse: Any) -> NDArray[np.float64]:
    sparse.check_format()  # scipy would follow a damaged index out of the array
    return sparse.astype(np.float64, copy=False).toarray()


def names_labels(header: str) -> bool:
    """Whether a column's header announces names, and not a sample such as `Sample 1`."""
    words = FEATURE_HEADER.search(header) or SAMPLE_HEADER.search(header)
    return header.casefold() in ("", "id", "name") or bool(words and not header[-1].isdigit())


def column_roles(table: Table) -> tuple[int, list[int], list[int]]:
    """The positions of the row labels, of the values and of annotation, judged by the first rows."""
    rows = [cells for _, cells in table.preview]
    numbers = matching(NUMBER, list(chain.from_iterable(rows))).reshape(len(rows), -1).sum(axis=0)
    used = [p for p, name in enumerate(table.header) if name or any(cells[p] for cells in rows)]
    if table.annotation:
        # Some files number their rows from 0, and name them in the next column.
        label = int(all(cells[0] == str(number) for number, cells in enumerate(rows)))
        return label, [p for p in used if p > table.annotation], list(range(label + 1, table.annotation + 1))
    texts = [
        p
        for p in np.flatnonzero(2 * numbers < len(rows)).tolist()
        if 2 * numbers[p] < sum(cells[p].casefold() not in _NO_TEXT for cells in rows)
    ]
    label = used[0]
    first = tuple(cells[label] for cells in rows)
    if all(map(is_number, first)):
        numbering = [tuple(map(str, range(start, start + len(first)))) for start in (0, 1)]
        if not table.header[label] and first in numbering and texts[:1] == used[1:2] != []:
            label, used = used[1], used[1:]
        elif not names_labels(table.header[label]):
            if texts:
                label = texts[0]
            elif len(set(first)) < len(first) - 1 or not all(map(str.isdigit, first)):
                raise InputError(f"{table.path} has no names for its rows. Put them in the first column.")
    if _POSITION.fullmatch(table.header[label]):
        label = next((p for p in used if FEATURE_HEADER.search(table.header[p]) and p in texts), -1)
        if label < 0:
            raise InputError(f"{table.path} has no names for its rows. Put them in the first column.")
    annotation = {*texts, *np.flatnonzero(matching(_ANNOTATION, table.header)).tolist()} - {label}
    return label, [p for p in used if p != label and p not in annotation], sorted(annotation)


def read_parquet_matrix(path: Path) -> Matrix:
    from pyarrow import parquet

    stored = parquet.read_metadata(path)
    check_size(path, *sorted((stored.num_rows, stored.num_columns - 1)))
    decimals = [field.name for field in stored.schema.to_arrow_schema() if pa.types.is_decimal(field.type)]
    table = pd.read_parquet(path)
    matrix = frame_matrix(path, table.astype(dict.fromkeys(decimals, float)) if decimals else table)
    del table
    pa.default_memory_pool().release_unused()  # Arrow would keep as much again as the matrix
    return matrix


def frame_matrix(path: Path, table: pd.DataFrame) -> Matrix:
    """The labels are the stored index, or else the first column of text or whole numbers."""
    holds_ids = any(header.search(str(table.index.name)) for header in (FEATURE_HEADER, SAMPLE_HEADER))
    names_follow = table.shape[1] and table.dtypes.iloc[0].kind == "O"
    if isinstance(table.index, pd.RangeIndex) and names_follow and not holds_ids:
        table.index.name = None  # it only numbers the rows
    table = index_first(table)
    names, kinds = [str(name).strip() for name in table.columns], [dtype.kind for dtype in table.dtypes]
    label = 1 if names[0] == "" and kinds[:2] == ["i", "O"] else 0
    if kinds[label] != "O" and not names_labels(names[label]):  # a sample, if the names come later
        later = (p for p, name in enumerate(names) if kinds[p] == "O" and names_labels(name))
        label = next((p for p in later if 2 * table.iloc[:, p].nunique() > len(table)), label)
    if kinds[label] == "f":
        raise InputError(f"{path} has no names for its rows. Put the feature or sample names in column one.")
    others = [p for p in range(len(names)) if p > label or (p < label and names[p])]
    annotation = matching(_ANNOTATION, names)
    wanted = [p for p in others if kinds[p] in "fiu" and not annotation[p]]
    # A slice is no copy.
    numbers = (
        table.iloc[:, label + 1 :] if wanted == list(range(label + 1, len(names))) else table.iloc[:, wanted]
    )
    return Matrix(
        numbers.to_numpy(np.float64),
        [str(name).strip() for name in table.iloc[:, label].astype(object).to_numpy(na_value="")],
        list(range(2, len(table) + 2)),
        [names[position] for position in wanted],
        names[label],
        [names[position] for position in sorted(set(others) - set(wanted))],
    )
