"""A chip's probe pairs, from a text or binary (XDA) CDF file."""

import re
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.data.affymetrix.binary import Cursor, parsing
from sigproof.data.affymetrix.cel import Scan
from sigproof.errors import InputError, some

CELL = np.dtype(
    [("ATOM", "<i4"), ("X", "<u2"), ("Y", "<u2"), ("POS", "<i4"), ("PBASE", "S1"), ("TBASE", "S1")]
)
_NEEDED = ["ATOM", "X", "Y", "PBASE", "TBASE"]


class Layout(NamedTuple):
    path: Path
    chip: str  # empty in a binary file
    side: int  # cells along each edge
    probe_sets: pd.Index
    starts: NDArray[np.int64]  # where each probe set's pairs begin, and where the last one's end
    pm: NDArray[np.int64]  # per pair, the cell of the perfect match
    mm: NDArray[np.int64]  # and of the mismatch

    def check(self, name: str, scan: Scan) -> None:
        """Refuse a scan of another chip. Many chips share a size, so the name counts too."""
        if (scan.columns, scan.rows) != (self.side, self.side):
            raise InputError(
                f"{name} is a scan of {scan.chip or 'a chip'} with {scan.columns} × {scan.rows} cells, but "
                f"{self.path} describes {self.side} × {self.side}. Use that chip's CDF, or leave the file out."
            )
        if not any(_letters(scan.chip) in _letters(own) for own in (self.chip, self.path.name)):
            raise InputError(
                f"{name} is a scan of {scan.chip}, which {self.path} does not name. Use that chip's CDF, "
                f"with {scan.chip} in its file name, or leave the file out."
            )


class _Cells(NamedTuple):
    chip: str
    columns: int
    rows: int
    names: list[str]
    sizes: list[int]
    table: NDArray[np.void]


def _letters(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.casefold())


def _setting(section: bytes, key: str) -> str:
    start = section.index(f"\n{key}=".encode()) + len(key) + 2
    return section[start : section.index(b"\n", start)].decode("latin-1").strip()


def _text(content: bytes) -> _Cells:
    header, *units = content.split(b"\n[Unit")
    blocks = [unit + b"\n" for unit in units if b"_Block" in unit[: unit.index(b"]")]]
    expected = int(_setting(header, "NumberOfUnits"))
    if len(blocks) < expected:
        raise EOFError(f"it has {len(blocks):,} of {expected:,} probe sets")
    sizes = [int(_setting(block, "NumCells")) for block in blocks]
    lines = b"".join(block[block.index(b"\nCell1=") :] for block in blocks)
    fields = _setting(blocks[0], "CellHeader").split("\t")
    # "Cell1=" gets a column of its own.
    places = {fields.index(field) + 1: field for field in _NEEDED}
    cells = pd.read_csv(
        BytesIO(lines.replace(b"=", b"\t")), sep="\t", header=None, usecols=list(places), na_filter=False
    ).rename(columns=places)
    if len(cells) != sum(sizes):
        raise EOFError(f"it has {len(cells):,} of {sum(sizes):,} cells")
    table = np.zeros(len(cells), CELL)
    for field in _NEEDED:
        table[field] = cells[field]
    columns, rows = (int(_setting(header, key)) for key in ("Cols", "Rows"))
    names = [_setting(block, "Name") for block in blocks]
    return _Cells(_setting(header, "Name"), columns, rows, names, sizes, table)


def _binary(content: bytes) -> _Cells:
    cursor = Cursor(content, "<", 8)
    columns, rows, units, control_units = cursor.numbers("HHII")
    cursor.counted()  # a reference sequence
    cursor.skip(64 * units + 4 * control_units)  # unit names, and where the control units are
    names, sizes, parts = [], [], []
    for start in cursor.array("<u4", units).tolist():
        cursor.position = start
        for _ in range(cursor.numbers("7xI9x")[0]):
            size, name = cursor.numbers("4xI10x64s")
            names.append(name.partition(b"\0")[0].decode("latin-1"))
            sizes.append(size)
            parts.append(content[cursor.skip(size * CELL.itemsize) : cursor.position])
    return _Cells("", columns, rows, names, sizes, np.frombuffer(b"".join(parts), CELL))


def _pair_up(path: Path, cells: _Cells) -> Layout:
    table, names = cells.table, pd.Index(cells.names, name="feature")
    owner = np.repeat(np.arange(len(names)), cells.sizes)
    # A mismatch repeats the target's base, where the perfect match complements it.
    mismatch = np.strings.upper(table["PBASE"]) == np.strings.upper(table["TBASE"])
    pair = owner << 32 | table["ATOM"].astype(np.uint32)
    pm, mm = (side[pair[side].argsort(kind="stable")] for side in map(np.flatnonzero, (~mismatch, mismatch)))
    if cells.columns != cells.rows or not np.array_equal(pair[pm], pair[mm]) or not min(cells.sizes):
        raise InputError(
            f"{path} is not a square chip of perfect-match and mismatch pairs, which MAS5 needs."
        )
    if names.has_duplicates:
        raise InputError(f"{path} repeats the probe sets {some(names[names.duplicated()])}.")
    index = np.ravel_multi_index((table["Y"], table["X"]), (cells.rows, cells.columns))
    starts = np.append(0, np.cumsum(cells.sizes) // 2)
    return Layout(path, cells.chip, cells.rows, names, starts, index[pm], index[mm])


def read_cdf(path: Path | str) -> Layout:
    """The probe sets of an expression chip, in the file's order. The file may be gzipped."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"The chip layout {path} does not exist.")
    with parsing(str(path), path.read_bytes()) as content:
        if content.startswith(b"[CDF]"):
            return _pair_up(path, _text(content))
        if content.startswith(b"\x43\0\0\0\x01\0\0\0"):
            return _pair_up(path, _binary(content))
    raise InputError(f"{path} is neither a text CDF file nor a binary one of version 1.")
