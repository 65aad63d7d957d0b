"""The numbers of a text or Excel table. Memory beyond the result stays within a few blocks."""

from collections.abc import Iterable, Iterator
from io import BufferedIOBase, StringIO
from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from sigproof.data.blocks import count_of, line_blocks
from sigproof.data.cells import ambiguous_number, decimal_mark, is_number, parse_numbers
from sigproof.data.files import unguarded
from sigproof.data.matrix import Matrix, check_size, column_roles, too_large
from sigproof.data.plain_rows import PlainRows
from sigproof.data.tables import Row, Table, find_table, open_unpacked, split_rows, unpacked
from sigproof.errors import InputError

_MOST_ANNOTATION_COLUMNS = 100
_SPARE_ROOM = 1.5  # room that is never written takes no memory


def _parse_plain(cells: list[str], mark: str) -> NDArray[np.float64] | None:
    """One long column parses equally fast for tall and wide files. None if any cell needs a closer look."""
    try:
        parsed = arrow_csv.read_csv(
            pa.py_buffer("\n".join(cells).encode() + b"\n"),
            arrow_csv.ReadOptions(column_names=["value"], use_threads=False),
            arrow_csv.ParseOptions(delimiter="\x1f", quote_char=False, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types={"value": pa.float64()}, decimal_point=mark),
        )
    except pa.ArrowInvalid:
        return None
    values = parsed["value"].to_numpy()
    return None if len(values) != len(cells) or np.isinf(values).any() else values


def _body(file: BufferedIOBase, header_line: int) -> Iterator[bytes]:
    for block in line_blocks(file):
        *above, block = block.split(b"\n", header_line)
        header_line -= len(above)
        if block:
            yield block


class _Reader:
    def __init__(self, table: Table, label: int, wanted: list[int]) -> None:
        self.table, self.label, self.wanted = table, label, wanted
        self.plain = PlainRows(table.separator, len(table.header), label, wanted)
        self.values = np.empty((0, len(wanted)))
        self.names: list[str] = []
        self.lines: list[int] = []
        self.mark: str | None = None  # for as long as only whole numbers have been seen
        self._find_mark([cells[position] for _, cells in table.preview for position in wanted[:500]])

    def read_sheet(self) -> None:
        self._make_room(len(self.table.sheet))
        self._add_cells(self.table.rows())

    def read_text(self) -> None:
        table, width = self.table, len(self.wanted)
        size, line, counted = table.path.stat().st_size, table.header_line + 1, False
        with table.path.open("rb") as stored, unpacked(stored) as file:
            for block in _body(file, table.header_line):
                count = count_of("\n", block)
                likely = (len(self.names) + count) * max(size, stored.tell()) // stored.tell()
                if not counted and too_large(*sorted((likely, width))):
                    self._check_size()
                    counted = True
                self._make_room(likely)
                if not self._add_plain(block, line, count):
                    self._add_cells(split_rows(table.path, StringIO(block.decode()), table.separator, line))
                line += count

    def _check_size(self) -> None:
        """Count the lines without parsing them, and stop as soon as there are too many."""
        count = 0
        with open_unpacked(self.table.path) as file:
            for block in _body(file, self.table.header_line):
                count += sum(map(bool, map(bytes.strip, block.split(b"\n"))))
                check_size(self.table.path, *sorted((count, len(self.wanted))))

    def _make_room(self, rows: int) -> None:
        if rows > len(self.values):
            filled = self.values[: len(self.names)]
            self.values = np.empty((int(rows * _SPARE_ROOM), len(self.wanted)))
            self.values[: len(filled)] = filled

    def _add_plain(self, block: bytes, line: int, count: int) -> bool:
        """Add the block's rows, if all of them are plain."""
        if not block.isascii():
            block.decode()  # refuses other encodings
        values = self.values[len(self.names) :][:count]
        names = self.plain.read(block, self.mark, values, int(self.values.size / _SPARE_ROOM))
        if names is None or self.table.header[self.label] in names:  # perhaps the header again
            return False
        if "" in names and np.isnan(values[np.equal(names, "")]).all(axis=1).any():  # perhaps an empty row
            return False
        self.names += map(unguarded, names)
        self.lines += range(line, line + count)
        return True

    def _find_mark(self, cells: list[str]) -> None:
        text = "".join(cells)
        if ("." in text or "," in text) and any(is_number(c) for c in cells if "." in c or "," in c):
            self.mark = decimal_mark(cells, self.table.separator)
            if not self.mark:
                path, line = self.table.path, self.table.header_line
                raise InputError(f"{path}, below line {line}: {ambiguous_number(cells)}")

    def _add_cells(self, rows: Iterable[Row]) -> None:
        table, wanted, first = self.table, self.wanted, len(self.names)
        unbroken = wanted[-1] - wanted[0] == len(wanted) - 1
        pick = itemgetter(slice(wanted[0], wanted[-1] + 1)) if unbroken else itemgetter(*wanted)
        cells: list[str] = []
        for line, row in rows:
            if len(row) <= wanted[-1] and any(row[1:]):
                raise InputError(
                    f"{table.path}, line {line}: {len(row):,} cells, but the header has {len(table.header):,}. "
                    "The file may be cut short. Export it again, with NA for missing values."
                )
            if row != table.header:
                row = table.fitted(line, row)
                cells += pick(row)
                self.names.append(row[self.label])
                self.lines.append(line)
        if cells:
            self.values[first : len(self.names)] = self._numbers(cells, first).reshape(-1, len(wanted))

    def _numbers(self, cells: list[str], first_row: int) -> NDArray[np.float64]:
        if self.mark is None:
            self._find_mark(cells)
        mark = self.mark or "."
        if (numbers := _parse_plain(cells, mark)) is not None:
            return numbers
        numbers, wrong = parse_numbers(pd.Series(cells), mark)
        if wrong.any():
            row, column = divmod(int(wrong.argmax()), len(self.wanted))
            raise InputError(
                f"{self.table.path}, line {self.lines[first_row + row]}, column "
                f"{self.table.header[self.wanted[column]]!r}: {cells[wrong.argmax()]!r} is not a finite number "
                f"like 12{mark}5. Correct it, or write NA."
            )
        return numbers


def read_matrix(path: Path) -> Matrix:
    table = find_table(path)
    check_size(path, 1, len(table.header) - _MOST_ANNOTATION_COLUMNS)
    label, wanted, annotation = column_roles(table)
    if not wanted:
        raise InputError(f"{path} has no columns of numbers below the header on line {table.header_line}.")
    reader = _Reader(table, label, wanted)
    if table.separator:
        reader.read_text()
    else:
        reader.read_sheet()
    columns, left_out = ([table.header[position] for position in each] for each in (wanted, annotation))
    values = reader.values[: len(reader.names)]
    return Matrix(values, reader.names, reader.lines, columns, table.header[label], left_out)
