"""GEO series matrix files: a header with one column per sample, then a features × samples table."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from sigproof.data.blocks import count_of
from sigproof.data.cells import NO_VALUE
from sigproof.data.characteristics import Entries, sample_table
from sigproof.data.matrix import check_size, too_large
from sigproof.data.plain_rows import PlainRows
from sigproof.data.tables import GZIP_ERRORS, open_unpacked
from sigproof.errors import InputError, some

_BEGIN, _END = b"!series_matrix_table_begin", b"!series_matrix_table_end"
_FIRST_LINE = re.compile(rb"\W*!(Series_\w+|Sample_\w+|series_matrix_table_begin)\s")
_BLOCK_BYTES = 1 << 18


@dataclass(frozen=True)
class SeriesMatrix:
    expression: pd.DataFrame  # samples × features; no features where the values are in a supplementary file
    samples: pd.DataFrame  # text: title, description, source and one column per characteristic key
    platform: str
    series_files: list[str]  # https links
    sample_files: dict[str, list[str]]


@contextmanager
def open_geo(path: Path | str) -> Iterator[io.BufferedIOBase]:
    """The bytes of a GEO text file, with or without gzip. Damage is reported by the file's name."""
    with open_unpacked(path) as handle:
        try:
            yield handle
        except GZIP_ERRORS as error:
            raise InputError(f"{path} is cut short or damaged ({error}). Download it again.") from None


def is_series_matrix(path: Path | str) -> bool:
    with open_geo(path) as handle:
        return bool(_FIRST_LINE.match(handle.read(200)))


def _cells(line: bytes) -> list[str]:
    """GEO quotes cells without escaping the quotes inside them, so a CSV parser would misread some."""
    cells = line.decode("utf-8", "replace").rstrip("\r\n").split("\t")
    return [cell.strip().removeprefix('"').removesuffix('"').strip() for cell in cells]


def _header(handle: io.BufferedIOBase, path: Path | str) -> dict[str, list[list[str]]]:
    """The rows under each field name, up to the start of the table."""
    fields: dict[str, list[list[str]]] = defaultdict(list)
    lines: list[bytes] = []
    for line in handle:
        if line.startswith(_BEGIN):
            for name, *cells in map(_cells, lines):
                fields[name].append(cells)
            return fields
        if lines and not line.startswith(b"!") and lines[-1].count(b'"') % 2:  # a cell holds a line break
            line = lines.pop().rstrip(b"\r\n") + b" " + line
        lines.append(line)
    raise InputError(f"{path} has no line {_BEGIN.decode()}. It is cut short, or is not a GEO series matrix.")


def _table_blocks(handle: io.BufferedIOBase, path: Path | str) -> Iterator[bytes]:
    """Whole lines of the table, a block at a time, so that the text is never all in memory."""
    while block := handle.read(_BLOCK_BYTES) + handle.readline():
        if b"!" in block and (end := block.find(_END)) >= 0:
            handle.read()  # gzip checks its sum at the end of the file
            yield block[:end]
            return
        if not block.endswith(b"\n"):
            break
        yield block
    raise InputError(f"{path} ends before the line {_END.decode()}, so it is cut short. Download it again.")


def _numbers(line: bytes, samples: list[str], path: Path | str) -> list[float]:
    feature, *cells = _cells(line)
    if len(cells) != len(samples):
        raise InputError(
            f"{path}: the row {feature!r} has {len(cells)} values for {len(samples)} samples. "
            "Download the file again, and use it unedited."
        )
    numbers = []
    for sample, cell in zip(samples, cells, strict=True):
        try:
            numbers.append(float(cell))
        except ValueError:
            if cell.casefold() not in NO_VALUE:
                raise InputError(
                    f"{path}: {cell!r}, for {feature} in {sample}, is not a number. Empty that cell."
                ) from None
            numbers.append(np.nan)
    return numbers


def _likely_rows(header: dict[str, list[list[str]]], samples: int, path: Path | str) -> int:
    """Room made at once is quicker than room that grows. A header that announces too much is put to the test."""
    counts = [int(cell) for row in header["!Sample_data_row_count"] for cell in row if cell.isdecimal()]
    rows = max(counts, default=0)
    if too_large(samples, rows):  # a filtered copy keeps the header of the whole
        rows = -1  # the line of sample names
        with open_geo(path) as handle:
            _header(handle, path)
            for block in _table_blocks(handle, path):
                rows += count_of("\n", block)
                check_size(path, samples, rows)
    return rows


def _odd_rows(block: bytes, samples: list[str], values: np.ndarray, path: Path | str) -> list[str]:
    """Fill `values` cell by cell, and return the features."""
    lines = [line for line in block.split(b"\n") if line.strip()]
    for row, line in zip(values, lines, strict=False):
        row[:] = _numbers(line, samples, path)
    return [_cells(line.partition(b"\t")[0])[0] for line in lines]


def _values(blocks: Iterator[bytes], samples: list[str], likely_rows: int, path: Path | str) -> pd.DataFrame:
    features: list[str] = []
    values = np.empty((likely_rows, len(samples)))
    plain = PlainRows("\t", len(samples) + 1, 0, range(1, len(samples) + 1))
    for block in blocks:
        most = len(features) + count_of("\n", block)
        check_size(path, len(samples), most)
        if most > len(values):
            values.resize((most, len(samples)), refcheck=False)  # in place; no view is used again
        rows, text = values[len(features) : most], block.replace(b"\r\n", b"\n") if b"\r" in block else block
        features += plain.read(text, ".", rows, values.size) or _odd_rows(block, samples, rows, path)
    index, columns = pd.Index(samples, name="sample"), pd.Index(features, dtype=object, name="feature")
    return pd.DataFrame(values[: len(features)].T, index, columns, copy=False)


def file_links(entries: Entries) -> list[str]:
    """The supplementary files among a record's header fields."""
    cells = [cell for field in entries if field.startswith("supplementary_file") for cell in entries[field]]
    return [cell for cell in cells if "://" in cell]


def read_series_matrix(path: Path | str, preview: bool = False) -> SeriesMatrix:
    """With `preview`, `expression` has only the first few features."""
    with open_geo(path) as handle:
        header = _header(handle, path)
        ids = [cell for row in header["!Sample_geo_accession"] for cell in row if cell]
        if not ids or len(set(ids)) < len(ids):
            raise InputError(f"{path} needs a line !Sample_geo_accession that names each sample once.")
        columns = _cells(next((line for line in handle if line.strip()), b""))[1:]
        if columns != ids:
            raise InputError(
                f"{path}: the table's columns ({some(columns) or 'none'}) are not the samples of its header "
                f"({some(ids)}). Download the file again, and use it unedited."
            )
        blocks, room = _table_blocks(handle, path), 0 if preview else _likely_rows(header, len(ids), path)
        expression = _values(islice(blocks, 1) if preview else blocks, ids, room, path)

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
