"""GEO series matrix files: a header with one column per sample, then a features × samples table."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pandas as pd

from sigproof.data.characteristics import Entries, sample_table
from sigproof.data.tables import GZIP_ERRORS, Table, open_unpacked
from sigproof.data.text_matrix import read_values
from sigproof.errors import InputError, some

_BEGIN, _END = "!series_matrix_table_begin", "!series_matrix_table_end"
_FIRST_LINE = re.compile(rb"\W*!(Series_\w+|Sample_\w+|series_matrix_table_begin)\s")
_PREVIEW_ROWS = 1_000


@dataclass(frozen=True)
class SeriesMatrix:
    expression: pd.DataFrame  # samples × features; no features where the values are in a supplementary file
    samples: pd.DataFrame  # text: title, description, source and one column per characteristic key
    platform: str
    series_files: list[str]  # https links
    sample_files: dict[str, list[str]]


@contextmanager
def open_geo(path: Path | str) -> Iterator[io.BufferedReader]:
    """The bytes of a GEO text file, with or without gzip. Damage is reported by the file's name."""
    with open_unpacked(path) as handle:
        try:
            yield handle
        except GZIP_ERRORS as error:
            raise InputError(f"{path} is cut short or damaged ({error}). Download it again.") from None


def is_series_matrix(path: Path | str) -> bool:
    with open_geo(path) as handle:
        return bool(_FIRST_LINE.match(handle.read(200)))


def geo_lines(path: Path | str) -> Iterator[str]:
    """Submitters' text is not always UTF-8, and a bare carriage return in it ends no line."""
    with open_geo(path) as handle:
        yield from io.TextIOWrapper(handle, "utf-8", "replace", newline="\n")


def table_lines(lines: Iterator[str], end: str, path: Path | str) -> Iterator[str]:
    for line in lines:
        if line.startswith(end):
            return
        yield line
    raise InputError(f"{path} ends before the line {end}, so it is cut short. Download it again.")


def _cells(line: str) -> list[str]:
    """GEO quotes cells without escaping the quotes inside them, so a CSV parser would misread some."""
    return [
        cell.strip().removeprefix('"').removesuffix('"').strip() for cell in line.rstrip("\r\n").split("\t")
    ]


def _header(path: Path | str) -> tuple[dict[str, list[list[str]]], Table]:
    """The rows under each field name, and where the table lies."""
    fields: dict[str, list[list[str]]] = defaultdict(list)
    lines: list[str] = []
    numbered = enumerate(geo_lines(path), 1)
    for _, line in numbered:
        if line.startswith(_BEGIN):
            for name, *cells in map(_cells, lines):
                fields[name].append(cells)
            number, line = next((pair for pair in numbered if pair[1].strip()), (0, ""))
            return fields, Table(Path(path), "\t", number, _cells(line))
        if lines and not line.startswith("!") and lines[-1].count('"') % 2:  # a cell holds a line break
            line = lines.pop().rstrip("\r\n") + " " + line
        lines.append(line)
    raise InputError(f"{path} has no line {_BEGIN}. It is cut short, or is not a GEO series matrix.")


def file_links(entries: Entries) -> list[str]:
    """The supplementary files among a record's header fields."""
    cells = [cell for field in entries if field.startswith("supplementary_file") for cell in entries[field]]
    return [cell for cell in cells if "://" in cell]


def read_series_matrix(path: Path | str, preview: bool = False) -> SeriesMatrix:
    """With `preview`, `expression` has only the first few features."""
    header, table = _header(path)
    ids = [cell for row in header["!Sample_geo_accession"] for cell in row if cell]
    if not ids or len(set(ids)) < len(ids):
        raise InputError(f"{path} needs a line !Sample_geo_accession that names each sample once.")
    if table.header[1:] != ids:
        raise InputError(
            f"{path}: the table's columns ({some(table.header[1:]) or 'none'}) are not the samples of its header "
            f"({some(ids)}). Download the file again, and use it unedited."
        )

    def body() -> Iterator[str]:
        lines = islice(geo_lines(path), table.header_line, None)
        yield from islice(table_lines(lines, _END, path), _PREVIEW_ROWS if preview else None)
        if not preview:
            list(lines)  # gzip checks its sum at the end of the file

    matrix = read_values(table, 0, list(range(1, len(ids) + 1)), body)
    features = pd.Index(matrix.rows, dtype=object, name="feature")
    expression = pd.DataFrame(matrix.values.T, pd.Index(ids, name="sample"), features, copy=False)

    entries: dict[str, dict[str, list[str]]] = {sample: defaultdict(list) for sample in ids}
    for name, rows in header.items():
        if name.startswith("!Sample_"):
            for row in rows:
                for sample, cell in zip(ids, row, strict=False):
                    entries[sample][name.removeprefix("!Sample_")].append(cell)
    return SeriesMatrix(
        expression,
        sample_table(entries),
        next(iter(entries[ids[0]]["platform_id"]), ""),
        file_links(
            {"supplementary_file": [cell for row in header["!Series_supplementary_file"] for cell in row]}
        ),
        {sample: file_links(fields) for sample, fields in entries.items()},
    )
