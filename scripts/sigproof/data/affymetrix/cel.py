"""One scan's cell intensities, from CEL version 3 (text), version 4 (binary) or Command Console."""

import re
from io import BytesIO
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sigproof.data.affymetrix.binary import Cursor, parsing
from sigproof.errors import InputError

CELL = np.dtype([("mean", "<f4"), ("sd", "<f4"), ("pixels", "<i2")])  # in version 4


class Scan(NamedTuple):
    chip: str  # empty if the file does not say
    columns: int
    rows: int
    intensities: NDArray[np.float64]  # the cell at (x, y) has the index y × columns + x


def _describe(header: bytes) -> tuple[str, int, int]:
    settings = dict(re.findall(r"^(\w+)=(.*)", header.decode("latin-1"), re.MULTILINE))
    chip = re.search(r"([^\s\x14]+)\.1sq", settings.get("DatHeader", ""))
    return chip[1] if chip else "", int(settings["Cols"]), int(settings["Rows"])


def _version_3(content: bytes) -> Scan:
    table = content.index(b"CellHeader=", content.index(b"[INTENSITY]"))
    chip, columns, rows = _describe(content[:table])
    count, whole_lines = columns * rows, content[table : content.rindex(b"\n") + 1]
    cells = pd.read_csv(BytesIO(whole_lines), sep="\t", usecols=[0, 1, 2], nrows=count, dtype=np.float64)
    if len(cells) < count:
        raise EOFError(f"it has {len(cells):,} of {count:,} cells")
    x, y, mean = cells.to_numpy().T
    intensities = np.full(count, np.nan)
    intensities[np.ravel_multi_index((y.astype(int), x.astype(int)), (rows, columns))] = mean
    return Scan(chip, columns, rows, intensities)


def _version_4(content: bytes) -> Scan:
    cursor = Cursor(content, "<", 20)
    chip, columns, rows = _describe(cursor.counted())
    cursor.counted(), cursor.counted()  # the algorithm and its parameters
    cursor.skip(16)  # the margin, and the numbers of outliers, masked cells and subgrids
    return Scan(chip, columns, rows, cursor.array(CELL, columns * rows)["mean"].astype(np.float64))


def _wide_text(cursor: Cursor) -> str:
    return cursor.counted(2).decode("utf-16-be")


def _parameters(cursor: Cursor) -> dict[str, bytes]:
    triples = [(_wide_text(cursor), cursor.counted(), _wide_text(cursor)) for _ in range(cursor.count())]
    return {name: value for name, value, _ in triples}


def _command_console(content: bytes) -> Scan:
    cursor = Cursor(content, ">", 6)
    first_group = cursor.count()
    settings: dict[str, bytes] = {}
    headers = 1
    while headers:  # the file's own header, then those of the files that it was made from
        cursor.counted(), cursor.counted(), _wide_text(cursor), _wide_text(cursor)  # type, id, date, locale
        settings = _parameters(cursor) | settings
        headers += cursor.count() - 1
    columns, rows = (int.from_bytes(settings[f"affymetrix-cel-{axis}"][:4]) for axis in ("cols", "rows"))
    chip = settings.get("affymetrix-array-type", b"").decode("utf-16-be").partition("\0")[0]

    cursor.position = first_group
    _, following, table_count = cursor.numbers("III")
    tables = {}
    for _ in range(table_count):
        cursor.position = following
        start, following = cursor.numbers("II")
        name, _ = _wide_text(cursor), _parameters(cursor)
        fields = [(_wide_text(cursor), cursor.numbers("xI")[0]) for _ in range(cursor.count())]
        width = sum(size for _, size in fields)
        tables[name] = Cursor(content, ">", start).array(np.uint8, width * cursor.count())
    return Scan(
        chip, columns, rows, tables["Intensity"].view(">f4").reshape(rows * columns).astype(np.float64)
    )


_READERS = {b"[CEL]": _version_3, b"\x40\0\0\0\x04\0\0\0": _version_4, b"\x3b\x01": _command_console}


def read_cel(name: str, content: bytes) -> Scan:
    """The scan in a file's bytes, gzipped or not. Masks and outlier lists are ignored, as in R's affy."""
    with parsing(name, content) as plain:
        reader = next((reader for start, reader in _READERS.items() if plain.startswith(start)), None)
        if reader is None:
            raise InputError(f"{name} is not a CEL file of version 3, version 4 or Command Console.")
        scan = reader(plain)
        if not np.isfinite(scan.intensities).all():
            raise ValueError("some cells have no intensity")
        return scan
