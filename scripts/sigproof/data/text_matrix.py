"""The numbers of a text or Excel table, a GEO series matrix or a SOFT sample.

Arrow's CSV reader parses a block of lines at a time, so the text is never all in memory. A block that it declines
is taken cell by cell, which allows for empty rows and thousands separators, and names the cell that is wrong.
"""

import csv
from collections.abc import Callable, Iterable, Iterator
from itertools import compress, count, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from sigproof.data.cells import ambiguous_number, decimal_mark, is_number, parse_numbers
from sigproof.data.matrix import Matrix, check_size, column_roles, most_rows
from sigproof.data.tables import Row, Table, cleaned, find_table, split_rows
from sigproof.errors import InputError

Part = tuple[list[str], list[int], NDArray[np.float64]]  # some rows' labels, lines and values

_BLOCK_CELLS, _FEWEST_BLOCK_LINES = 600_000, 100
_MOST_ANNOTATION_COLUMNS = 100
_NO_MARK = "\x1f"
# Arrow builds this list anew for each column, so the rarer words are left to the slow way.
_USUAL_MISSING = ["", "NA", "N/A", "null", "NULL", "#N/A", "-", "."]


def _blocks(lines: Iterator[str], width: int) -> Iterator[tuple[list[str], bytes]]:
    """Lines, and their text. A quoted cell that spans lines stays in one block."""
    while block := list(islice(lines, max(_BLOCK_CELLS // width, _FEWEST_BLOCK_LINES))):
        text = "".join(block).encode()
        limit = len(text) + csv.field_size_limit()
        is_open = bool(np.count_nonzero(np.frombuffer(text, np.uint8) == ord('"')) % 2)
        while is_open and len(text) < limit and (line := next(lines, "")):
            block.append(line)
            text, is_open = text + line.encode(), not line.count('"') % 2
        yield block, text


class _Parser:
    def __init__(self, table: Table, label: int, wanted: list[int], mark: str | None) -> None:
        self.table, self.label, self.wanted = table, label, wanted
        self.mark = mark  # None for as long as no number has shown which it is
        self.keys = list(map(str, range(len(table.header))))
        self.types = {str(label): pa.string()} | dict.fromkeys(map(str, wanted), pa.float64())

    def parts(self, lines: Iterator[str]) -> Iterator[Part]:
        table, line = self.table, self.table.header_line + 1
        for block, text in _blocks(lines, len(table.header)):
            filled = list(compress(count(line), map(str.lstrip, block)))
            yield self.with_arrow(text, filled) or self.by_cell(
                split_rows(table.path, block, table.separator, line)
            )
            line += len(block)

    def with_arrow(self, text: bytes, lines: list[int]) -> Part | None:
        try:
            parsed = arrow_csv.read_csv(
                pa.py_buffer(text),
                arrow_csv.ReadOptions(column_names=self.keys, use_threads=False, block_size=len(text) + 1),
                arrow_csv.ParseOptions(delimiter=self.table.separator),
                arrow_csv.ConvertOptions(
                    column_types=self.types,
                    include_columns=list(self.types),
                    null_values=_USUAL_MISSING,
                    true_values=[],
                    false_values=[],
                    decimal_point=self.mark or _NO_MARK,
                ),
            )
        except pa.ArrowInvalid:
            return None
        if len(parsed) != len(lines) or not lines:
            return None
        labels = list(
            map(cleaned if b"'" in text or b"\0" in text else str.strip, parsed.column(0).to_numpy())
        )
        numbers = parsed.remove_column(0).combine_chunks().to_batches()[0]
        values = numbers.to_tensor(null_to_nan=True).to_numpy()
        empty = "" in labels and np.isnan(values[np.equal(labels, "")]).all(axis=1).any()
        header_again = (corner := self.table.header[self.label]) and corner in labels
        if empty or header_again or '"' in "".join(labels) or np.isinf(values).any():
            return None
        return labels, lines, values

    def by_cell(self, rows: Iterable[Row]) -> Part:
        table, wanted = self.table, self.wanted
        labels, lines, cells = [], [], list[str]()
        for line, row in rows:
            if len(row) <= wanted[-1] and any(row[1:]):
                raise InputError(
                    f"{table.path}, line {line}: {len(row):,} cells, but the header has {len(table.header):,}. "
                    "The file may be cut short. Export it again, with NA for missing values."
                )
            if (row := table.fitted(line, row)) != table.header:
                cells += map(row.__getitem__, wanted)
                labels.append(row[self.label])
                lines.append(line)
        if self.mark is None and _has_marks(cells):
            self.mark = decimal_mark(cells, table.separator)
            if self.mark is None:
                raise InputError(f"{table.path}, below line {table.header_line}: {ambiguous_number(cells)}")
        values, wrong = parse_numbers(pd.Series(cells, dtype=object), self.mark or ".")
        if wrong.any():
            number, column = divmod(int(wrong.argmax()), len(wanted))
            raise InputError(
                f"{table.path}, line {lines[number]}, column {table.header[wanted[column]]!r}: "
                f"{cells[wrong.argmax()]!r} is not a finite number like 12{self.mark or '.'}5. Correct it, or write NA."
            )
        return labels, lines, values.reshape(-1, len(wanted))


def _has_marks(cells: list[str]) -> bool:
    return any(is_number(cell) for cell in cells if "." in cell or "," in cell)


def read_values(
    table: Table, label: int, wanted: list[int], body: Callable[[], Iterator[str]], mark: str | None = "."
) -> Matrix:
    """`body` gives the lines below the header. They are counted first, so that too many are refused unparsed."""
    parser = _Parser(table, label, wanted, mark)
    rows = sum(1 for _ in islice(filter(str.lstrip, body()), most_rows(len(wanted)) + 1))
    check_size(table.path, *sorted((rows or len(table.sheet), len(wanted))))
    values, labels, lines = np.empty((rows or len(table.sheet), len(wanted))), list[str](), list[int]()
    for part in parser.parts(body()) if table.separator else [parser.by_cell(table.rows())]:
        values[len(labels) :][: len(part[0])] = part[2]
        labels += part[0]
        lines += part[1]
    return Matrix(
        values[: len(labels)], labels, lines, [table.header[p] for p in wanted], table.header[label], []
    )


def read_matrix(path: Path) -> Matrix:
    table = find_table(path)
    check_size(path, 1, len(table.header) - _MOST_ANNOTATION_COLUMNS)
    label, wanted, annotation = column_roles(table)
    if not wanted:
        raise InputError(f"{path} has no columns of numbers below the header on line {table.header_line}.")
    first = [cells[position] for _, cells in table.preview for position in wanted[:500]]
    mark = decimal_mark(first, table.separator) if _has_marks(first) else None
    matrix = read_values(table, label, wanted, table.body, mark)
    matrix.annotation.extend(table.header[position] for position in annotation)
    return matrix
