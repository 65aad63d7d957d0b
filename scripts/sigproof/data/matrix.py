"""Reading a large labelled table of numbers, whichever way round it lies."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from sigproof.data.cells import NO_VALUE, ambiguous_number, decimal_mark, is_number, parse_numbers
from sigproof.data.tables import Table, find_table, open_text, read_parquet, split_lines
from sigproof.errors import InputError

MAX_SAMPLES = 20_000
MAX_FEATURES = 250_000
MAX_CELLS = 1_000_000_000

_BLOCK_CELLS = 250_000
_MOST_ANNOTATION_COLUMNS = 100
FEATURE_HEADER = re.compile("gene|probe|feature|symbol|transcript|entrez|id_ref", re.IGNORECASE)
SAMPLE_HEADER = re.compile("sample|patient|subject", re.IGNORECASE)
# Columns of numbers that describe a gene, as featureCounts and cBioPortal write them.
_ANNOTATION = re.compile(
    r"chr|chrom(osome)?|start|end|strand|(gene.?|effective.?)?length|width|total|entrez.?(gene)?.?(id)?|gene.?id",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Matrix:
    """The numbers as they lie in the file."""

    values: NDArray[np.float64]
    rows: list[str]
    lines: list[int]
    columns: list[str]
    corner: str  # the header above the row labels
    annotation: list[str]  # columns left out


def too_large(samples: int, features: int) -> bool:
    return samples > MAX_SAMPLES or features > MAX_FEATURES or samples * features > MAX_CELLS


def check_size(path: Path | str, samples: int, features: int) -> None:
    if too_large(samples, features):
        raise InputError(
            f"{path} is too large: at least {samples:,} samples × {features:,} features. The limits are "
            f"{MAX_SAMPLES:,} samples, {MAX_FEATURES:,} features and {MAX_CELLS:,} values. Filter it first."
        )


def _count_rows(table: Table, width: int) -> int:
    """At least the number of rows, found without parsing them. Stops as soon as the file is too large."""
    if not table.separator:
        return len(table.sheet)
    count = 0
    with open_text(table.path) as file:
        lines = islice(file, table.header_line, None)
        while block := [not line.isspace() for line in islice(lines, 1 + _BLOCK_CELLS // width)]:
            count += sum(block)
            check_size(table.path, min(count, width), max(count, width))
    return count


def names_labels(header: str) -> bool:
    """Whether a column's header announces names, and not a sample such as `Sample 1`."""
    words = FEATURE_HEADER.search(header) or SAMPLE_HEADER.search(header)
    return header.casefold() in ("", "id", "name") or bool(words and not header[-1].isdigit())


def _column_roles(table: Table) -> tuple[int, list[int], list[int]]:
    """The positions of the row labels, of the values and of annotation, judged by the first rows."""
    columns = list(zip(*(cells for _, cells in table.preview), strict=True))
    used = [position for position, name in enumerate(table.header) if name or any(columns[position])]

    def is_text(position: int) -> bool:
        given = [cell for cell in columns[position] if cell.casefold() not in NO_VALUE]
        return 2 * sum(map(is_number, given)) < len(given)

    label, texts = used[0], [position for position in used if is_text(position)]
    first = columns[label]
    if all(map(is_number, first)):
        numbering = [tuple(map(str, range(start, start + len(first)))) for start in (0, 1)]
        if not table.header[label] and first in numbering and texts[:1] == used[1:2] != []:
            label, used = used[1], used[1:]
        elif not names_labels(table.header[label]):
            if texts:
                label = texts[0]
            elif len(set(first)) < len(first) - 1 or not all(map(str.isdigit, first)):
                raise InputError(f"{table.path} has no names for its rows. Put them in the first column.")
    others = [position for position in used if position != label]
    annotation = {p for p in others if _ANNOTATION.fullmatch(table.header[p]) or is_text(p)}
    return label, [p for p in others if p not in annotation], sorted(annotation)


def _records(table: Table, label: int, wanted: list[int]) -> Iterator[tuple[int, str, str]]:
    """Each row's line, label and values, one to a line. Plain rows are never split into Python strings."""

    def record(line: int, cells: list[str]) -> tuple[int, str, str]:
        return line, cells[label], "\n".join(cells[p].replace("\n", " ").replace('"', "'") for p in wanted)

    if not table.separator:
        yield from (record(*row) for row in table.rows())
        return
    separator, first, width = table.separator, wanted[0], len(table.header)
    mark = re.escape(separator)
    leading = re.compile(rf'(?:(?:"[^"]*"|[^"{mark}]*){mark}){{{first}}}')
    values_come_last = len(wanted) == width - first and separator != " "
    with open_text(table.path) as file:
        lines = islice(enumerate(file, 1), table.header_line, None)
        for line, text in lines:
            if values_come_last and (start := leading.match(text)):
                rest = text[start.end() :].removesuffix("\n")
                if '"' not in rest and rest.count(separator) == len(wanted) - 1:
                    name = next(split_lines([start[0]], separator))[label].strip()
                    if name and name != table.header[label]:
                        yield line, name, rest.replace(separator, "\n")
                        continue
            following = (text for _, text in lines)  # a quoted cell may span lines
            cells = [cell.strip() for cell in next(split_lines(chain([text], following), separator))]
            if len(cells) <= wanted[-1] and any(cells[1:]):
                raise InputError(
                    f"{table.path}, line {line}: {len(cells):,} cells, but the header has {width:,}. "
                    "The file may be cut short. Export it again, with NA for missing values."
                )
            if any(cells) and cells != table.header:
                yield record(line, table.fitted(line, cells))


def _parse_plain(text: str, mark: str) -> NDArray[np.float64] | None:
    """One long column parses equally fast for tall and wide files. None if any cell needs a closer look."""
    try:
        parsed = arrow_csv.read_csv(
            pa.py_buffer(text.encode() + b"\n"),
            arrow_csv.ReadOptions(column_names=["value"], use_threads=pa.cpu_count() > 1),
            arrow_csv.ParseOptions(delimiter="\x1f", quote_char=False, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types={"value": pa.float64()}, decimal_point=mark),
        )
    except pa.ArrowInvalid:
        return None
    values = parsed["value"].to_numpy()
    return None if np.isinf(values).any() else values


def _decimal_mark(table: Table, cells: list[str]) -> str | None:
    """None for as long as only whole numbers have been seen."""
    if not any("." in cell or "," in cell for cell in cells if is_number(cell)):
        return None
    if mark := decimal_mark(cells, table.separator):
        return mark
    raise InputError(f"{table.path}, below line {table.header_line}: {ambiguous_number(cells)}")


def read_matrix(path: Path) -> Matrix:
    """A text or Excel table. Memory beyond the result stays within a few blocks."""
    table = find_table(path)
    check_size(path, 1, len(table.header) - _MOST_ANNOTATION_COLUMNS)
    label, wanted, annotation = _column_roles(table)
    if not wanted:
        raise InputError(f"{path} has no columns of numbers below the header on line {table.header_line}.")
    columns = [table.header[position] for position in wanted]
    values = np.empty((_count_rows(table, len(columns)), len(columns)))
    first = [cells[position] for _, cells in table.preview for position in wanted[:500]]
    mark = _decimal_mark(table, first)
    rows: list[str] = []
    lines: list[int] = []
    records = _records(table, label, wanted)
    while block := list(islice(records, 1 + _BLOCK_CELLS // len(columns))):
        text = "\n".join(cells for _, _, cells in block)
        if mark is None and ("." in text or "," in text):
            mark = _decimal_mark(table, text.split("\n"))
        numbers = _parse_plain(text, mark or ".")
        if numbers is None:
            cells = pd.Series(text.split("\n"))
            numbers, wrong = parse_numbers(cells, mark or ".")
            if wrong.any():
                row, column = divmod(int(wrong.argmax()), len(columns))
                raise InputError(
                    f"{path}, line {block[row][0]}, column {columns[column]!r}: {cells[wrong.argmax()]!r} is "
                    f"not a finite number like 12{mark or '.'}5. Correct it, or write NA."
                )
        values[len(rows) : len(rows) + len(block)] = numbers.reshape(len(block), -1)
        rows += [name for _, name, _ in block]
        lines += [line for line, _, _ in block]
    left_out = [table.header[position] for position in annotation]
    return Matrix(values[: len(rows)], rows, lines, columns, table.header[label], left_out)


def read_parquet_matrix(path: Path) -> Matrix:
    """The labels are the stored index, or else the first column of text or whole numbers."""
    from pyarrow import parquet

    stored = parquet.read_metadata(path)
    check_size(path, *sorted((stored.num_rows, stored.num_columns - 1)))
    table = read_parquet(path)
    names, kinds = [str(name).strip() for name in table.columns], [dtype.kind for dtype in table.dtypes]
    label = 1 if names[0] == "" and kinds[:2] == ["i", "O"] else 0
    if kinds[label] == "f":
        raise InputError(f"{path} has no names for its rows. Put the feature or sample names in column one.")
    others = range(label + 1, len(names))
    wanted = [p for p in others if kinds[p] in "fiu" and not _ANNOTATION.fullmatch(names[p])]
    return Matrix(
        table.iloc[:, wanted].to_numpy(np.float64, na_value=np.nan),
        ["" if pd.isna(name) else str(name).strip() for name in table.iloc[:, label]],
        list(range(2, len(table) + 2)),
        [names[position] for position in wanted],
        names[label],
        [names[position] for position in sorted(set(others) - set(wanted))],
    )
