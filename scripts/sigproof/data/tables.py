"""Finding the table in a text, Excel or Parquet file, and reading its cells as text."""

import bz2
import csv
import io
import lzma
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, islice, tee
from math import inf
from pathlib import Path
from typing import Any, TextIO, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from charset_normalizer import from_bytes
from isal import igzip, isal_zlib
from python_calamine import CalamineError

from sigproof.data.cells import MISSING, is_number, matching
from sigproof.data.files import unguarded
from sigproof.data.formats import START, format_of
from sigproof.errors import InputError

Row = tuple[int, list[str]]  # the line number, and the stripped cells

_Item = TypeVar("_Item")

GZIP_ERRORS: tuple[Any, ...] = (EOFError, igzip.BadGzipFile, isal_zlib.error)  # isal mistypes its error
_PREVIEW_ROWS = 40
_PREVIEW_SIZE = 200_000
_TELLING_CELLS = 1_000
_MISSING = re.compile("|".join(map(re.escape, sorted(MISSING))), re.IGNORECASE)
_ENCODINGS = {
    "ascii": "utf-8-sig",
    "utf_8": "utf-8-sig",
    "utf_16": "utf-16",
    "cp1252": "cp1252",
}  # by preference
_TELLING_BYTES = 2**21
_PAST_THE_END = "\uffff"  # no character
_GCT = re.compile(r"#1\.[23] \d+ ([1-9]\d*)(?: (\d+) (\d+))?")
_CBIOPORTAL_TYPES = ("#STRING", "#NUMBER", "#BOOLEAN")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the failures of opening and decoding a file into a message."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except (IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path} cannot be opened ({error.strerror}). Give a readable file.") from None
    except UnicodeError:
        raise InputError(
            f"{path} is damaged, mixes text encodings, or has a rare one. Save it as 'CSV UTF-8', or as an Excel file."
        ) from None
    except MemoryError:
        raise InputError(f"{path} does not fit in this computer's memory. Filter it first.") from None
    except (OSError, pa.ArrowInvalid, lzma.LZMAError, *GZIP_ERRORS) as error:
        raise InputError(f"{path} is damaged or cut short ({error}). Copy or export it again.") from None


def unpacked(file: io.BufferedReader) -> io.BufferedReader:
    """ISA-L unpacks gzip three times as fast as zlib. A damaged file raises one of `GZIP_ERRORS`."""
    openers: dict[bytes, Any] = {rb"\x1f\x8b": igzip.open, rb"BZh\d1AY": bz2.open, rb"\xfd7zXZ": lzma.open}
    start = file.peek(8)
    return next(
        (io.BufferedReader(opener(file)) for mark, opener in openers.items() if re.match(mark, start)), file
    )


@contextmanager
def open_unpacked(path: Path | str) -> Iterator[io.BufferedReader]:
    with Path(path).open("rb") as stored:
        yield unpacked(stored)


def file_format(path: Path) -> str:
    """GEO gzips even workbooks, and R packs its files."""
    with open_unpacked(path) as file:
        return format_of(path, file.read(START))


def _encoding(path: Path) -> str:
    """The library's own ranking is not used, as it takes the UTF-8 of a label such as ≥65 for Windows-1252."""
    with open_unpacked(path) as file:
        start = file.read(_TELLING_BYTES) + file.readline()
    whole = start + b" " * (len(start) % 2)  # UTF-16 has two bytes to a line's end
    found = from_bytes(whole, cp_isolation=list(_ENCODINGS), threshold=inf, preemptive_behaviour=False)
    possible = {name for match in found for name in match.could_be_from_charset}
    return next((codec for name, codec in _ENCODINGS.items() if name in possible), "utf-8-sig")


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[TextIO]:
    with open_unpacked(path) as file, io.TextIOWrapper(file, encoding or _encoding(path)) as text:
        yield text


def _split_lines(lines: Iterable[str], separator: str) -> Any:
    """A `csv.reader`, whose `line_num` counts the lines consumed."""
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def index_first(table: pd.DataFrame) -> pd.DataFrame:
    """A stored index becomes the first columns. pandas keeps ids that count up as a range, but with their name."""
    if table.index.name or not isinstance(table.index, pd.RangeIndex):
        for place, name in enumerate(table.index.names):
            table.insert(
                place, name or "", table.index.get_level_values(place).to_numpy(), allow_duplicates=True
            )
    table.index = pd.RangeIndex(len(table))
    return table


def _text(cell: object) -> str:
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return ""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def _first_table_sheet(path: Path) -> pd.DataFrame:
    """Sheets of notes, which fill a single column, are passed over."""
    try:
        with open_unpacked(path) as file, pd.ExcelFile(io.BytesIO(file.read()), "calamine") as book:
            sheets = (
                pd.read_excel(book, name, header=None, dtype=object, na_filter=False)
                for name in book.sheet_names
            )
            return next((sheet for sheet in sheets if (sheet != "").any().sum() > 1), pd.DataFrame())
    except (CalamineError, ValueError) as error:
        raise InputError(
            f"{path} is a zip archive, or cannot be read as an Excel file ({error}). Unpack it, or export it again."
        ) from None


def _sheet_rows(path: Path) -> list[Row]:
    if file_format(path) == "parquet":
        table = index_first(pd.read_parquet(path))
        cells = [table.columns, *table.astype(object).to_numpy()]
    else:
        cells = list(_first_table_sheet(path).to_numpy())
    rows = ((line, [cleaned(_text(cell)) for cell in row]) for line, row in enumerate(cells, 1))
    return [row for row in rows if any(row[1])]


def cleaned(cell: str) -> str:
    """Without stray spaces, our guard against formulas, or the NULs that pad a fixed-width export."""
    return unguarded(cell.replace("\0", "").strip())


def _swallows_rows(row: list[str], lines: list[str], separator: str) -> bool:
    """Whether a cell of several lines comes from a stray quotation mark, and is no note."""
    if not any("\n" in cell and 2 * cell.count(separator) >= max(len(row) - 1, 1) for cell in row):
        return False
    try:  # a note may well hold that many commas, but then nothing follows its closing mark
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    return separator == "\t"


def split_rows(path: Path, lines: Iterable[str], separator: str, first_line: int = 1) -> Iterator[Row]:
    """The rows that hold anything."""
    lines, again = tee(chain(lines, [_PAST_THE_END]))
    reader, line = _split_lines(lines, separator), first_line
    try:
        for row in reader:
            if (text := "".join(row)) == _PAST_THE_END:
                return
            # A stray quotation mark would swallow the rows up to the next one, or to the end of the file.
            own = list(islice(again, reader.line_num + first_line - line))
            if text.endswith(_PAST_THE_END) or (len(own) > 1 and _swallows_rows(row, own, separator)):
                raise csv.Error
            cells = list(map(cleaned if "'" in text or "\0" in text else str.strip, row))
            if any(cells):
                yield line, cells
            line = reader.line_num + first_line
    except csv.Error:
        raise InputError(
            f"{path}, line {line}: a cell never ends. Close its quotation mark, or remove it."
        ) from None


def _text_rows(path: Path, separator: str, encoding: str) -> Iterator[Row]:
    with open_text(path, encoding) as file:
        yield from split_rows(path, file, separator)


def _preview(items: Iterable[_Item], size: Callable[[_Item], int]) -> list[_Item]:
    """The first lines or rows; fewer of them in a very wide file."""
    first, budget = [], _PREVIEW_SIZE
    for item in islice(items, _PREVIEW_ROWS):
        first.append(item)
        budget -= min(size(item), _PREVIEW_SIZE // 5)
        if budget <= 0:
            break
    return first


def _separator(path: Path, encoding: str) -> str:
    """The mark that splits most lines alike. Spaces come last, as they also occur within cells."""
    with open_text(path, encoding) as file:
        lines = _preview((line for line in file if line.strip()), len)
    lines = [line for line in lines if not line.startswith("#")] or lines

    def agreement(separator: str) -> int:
        try:
            widths = Counter(len(row) for row in _split_lines(lines, separator) if len(row) > 1)
        except csv.Error:  # a wide line, unsplit, is longer than a cell may be
            return 0
        return max((count + widths[width - 1] for width, count in widths.items()), default=0)

    if 2 * sum("\t" in line for line in lines) >= len(lines):
        return "\t"
    scores = {separator: agreement(separator) for separator in ";,|"}
    best = max(scores, key=scores.__getitem__)
    if 3 * scores[best] >= len(lines):
        return best
    return " " if agreement(" ") >= max(2, len(lines) - 1) else "\t"


def _header_position(rows: list[Row]) -> int:
    """Titles and comments come before the header, and fill fewer cells than it does."""
    for types in (position for position, (_, cells) in enumerate(rows) if cells[0] in _CBIOPORTAL_TYPES):
        return next((p for p in range(types, len(rows)) if not rows[p][1][0].startswith("#")), len(rows))
    filled = [sum(map(bool, cells)) for _, cells in rows]
    numeric = [any(map(is_number, cells[:_TELLING_CELLS])) for _, cells in rows]
    for position, (line, cells) in enumerate(rows[:-1]):
        next_is_header = not numeric[position + 1] and any(numeric[position + 2 :])
        set_apart = rows[position + 1][0] > line + 1 and cells[0] != ""
        fewer = filled[position] < filled[position + 1]
        is_title = (
            2 * filled[position] < max(filled)
            or len(cells) + 1 < min(filled[position + 1 : position + 3])
            or (cells[0].startswith("#") and next_is_header)
            or (fewer and cells[0] != "" and next_is_header)
            or (filled[position] == 1 < max(filled) and cells[0] != "" and (not fewer or set_apart))
        )
        if not is_title:
            return position
    return len(rows) - 1


@dataclass(frozen=True)
class Table:
    """Where a file's table lies. Use it inside `reading(path)`."""

    path: Path
    separator: str  # empty for Excel and Parquet
    header_line: int
    header: list[str]
    preview: list[Row] = field(default_factory=list)  # the first rows below the header, as wide as it
    sheet: list[Row] = field(default_factory=list)  # every row of an Excel or Parquet file
    encoding: str = "utf-8"
    annotation: int = 0  # the columns after the first that the file declares to be no samples

    def body(self) -> Iterator[str]:
        """The lines below the header of a text file."""
        if self.separator:
            with open_text(self.path, self.encoding) as file:
                yield from islice(file, self.header_line, None)

    def rows(self) -> Iterator[Row]:
        """The rows below the header that hold anything."""
        rows = _text_rows(self.path, self.separator, self.encoding) if self.separator else self.sheet
        return ((line, self.fitted(line, cells)) for line, cells in rows if line > self.header_line)

    def fitted(self, line: int, cells: list[str]) -> list[str]:
        width = len(self.header)
        if len(cells) == width:
            return cells
        if any(cells[width:]):
            raise InputError(
                f"{self.path}, line {line}: {len(cells):,} cells, but the header on line {self.header_line} "
                f"has {width:,}. Remove the extra cells, or put quotes around text that holds the separator."
            )
        return cells[:width] + [""] * (width - len(cells))


def _gct(table: Table, first: list[Row]) -> Table | None:
    """After its version, GCT counts its rows and columns, and in 1.3 also those that only describe them."""
    counts = _GCT.fullmatch(" ".join(cell for _, cells in first[:2] for cell in cells if cell))
    if not counts or len(first) < 3:
        return None
    line, header = first[2]
    # Some writers of 1.2 leave out the Description, and then the samples fill the header after its first cell.
    described = sum(map(bool, header[1:])) != int(counts[1]) or header[1].casefold() == "description"
    annotation = int(counts[2] or described)
    table = replace(table, header_line=line + int(counts[3] or 0), header=header, annotation=annotation)
    return replace(table, preview=_preview(table.rows(), lambda row: len(row[1])))


def find_table(path: Path) -> Table:
    kind = file_format(path)
    if kind in ("h5ad", "r"):
        raise InputError(f"{path} is an R or HDF5 file, and here a text, Excel or Parquet table is needed.")
    is_text = kind == "text"
    encoding = _encoding(path) if is_text else ""
    separator, sheet = (_separator(path, encoding), []) if is_text else ("", _sheet_rows(path))
    rows = _preview(_text_rows(path, separator, encoding) if is_text else sheet, lambda row: len(row[1]))
    if (gct := _gct(Table(path, separator, 0, [], [], sheet, encoding), rows)) and gct.preview:
        return gct
    position = 0 if not rows or kind == "parquet" else _header_position(rows)
    if len(rows) < position + 2:
        raise InputError(f"{path} holds no table. It needs a header line and at least one line of values.")
    (header_line, header), body = rows[position], rows[position + 1 :]
    # R's write.table leaves out the cell above the row names. A trailing separator looks alike, but is empty.
    longer = [cells for _, cells in body if len(cells) == len(header) + 1]
    if 2 * len(longer) > len(body) and any(cells[-1] for cells in longer):
        header = ["", *header]
    table = Table(path, separator, header_line, header, [], sheet, encoding)
    table.preview.extend((line, table.fitted(line, cells)) for line, cells in body)
    return table


def read_cells(path: Path | str) -> tuple[pd.DataFrame, str]:
    """Every cell as written, by line number, and the file's separator."""
    with reading(Path(path)):
        table = find_table(Path(path))
        rows = {line: cells for line, cells in table.rows() if cells != table.header}
    cells = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="line"), table.header, dtype=object)
    return cells.loc[:, (cells.columns != "") | (cells != "").any().to_numpy()], table.separator


def as_cells(table: pd.DataFrame) -> pd.DataFrame:
    """An object's table as `read_cells` would give it. An index named `sample` outranks a column of that name."""
    if table.index.name == "sample":
        table = table.rename(columns={"sample": "sample (column)"})
    cells = index_first(table).astype(object).map(_text).rename(columns=str)
    return cells.set_axis(pd.RangeIndex(1, len(cells) + 1, name="line"))


def with_missing(cells: pd.DataFrame) -> pd.DataFrame:
    missing = matching(_MISSING, cells.to_numpy().ravel()).reshape(cells.shape)
    return pd.DataFrame(np.where(missing, np.nan, cells.to_numpy()), cells.index, cells.columns, dtype=object)


def read_table(path: Path | str) -> pd.DataFrame:
    """Stripped text cells, NaN where missing, indexed by the file's line numbers.

    A `sample` or `feature` may be called NA, so there only an empty cell is missing.
    """
    cells = read_cells(path)[0]
    ids = cells.columns.str.casefold().isin(["sample", "feature"])
    return cells.where(with_missing(cells).notna().to_numpy() | (ids & (cells != "").to_numpy()))
