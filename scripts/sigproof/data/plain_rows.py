"""Lines that hold a name and plain numbers, read in bulk. Whatever needs a closer look is declined."""

import sys
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from sigproof.data.blocks import count_of
from sigproof.data.cells import NO_VALUE

_CELLS_THAT_REPAY_NUMBA = 15_000_000
_MISSING = pa.array({case(word) for word in NO_VALUE for case in (str.lower, str.upper, str.title)})
_NEWLINE, _QUOTE = b'\n"'


def worth_scanning(cells: int) -> bool:
    """The compiled scan is three times as quick as Arrow, but loading numba takes half a second."""
    return cells > _CELLS_THAT_REPAY_NUMBA or "numba" in sys.modules


def _floats(cells: pa.Array, missing: pa.Array) -> NDArray[np.float64] | None:
    try:
        numbers = (compute.if_else(missing, "nan", cells) if missing.true_count else cells).cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    return None if np.isinf(numbers).any() else numbers.to_numpy()


class PlainRows:
    """Of a line's `width` cells, one is its label, and the `wanted` ones are its values."""

    def __init__(self, separator: str, width: int, label: int, wanted: Sequence[int]) -> None:
        self.separator, self.width, self.label, self.wanted = separator, width, label, np.array(wanted)
        self.columns = np.full(width, -1)
        self.columns[self.wanted] = np.arange(len(wanted))

    def read(
        self, text: bytes, mark: str | None, values: NDArray[np.float64], cells: int
    ) -> list[str] | None:
        """Fill `values`, which has a row for each newline of `text`, and return the labels. None if any line is odd.

        Without a decimal `mark`, only whole numbers are plain. `cells` is the likely size of the whole file.
        """
        if worth_scanning(cells):
            from sigproof.data.number_rows import scan_rows

            labels = scan_rows(text, self.separator, mark, self.label, self.columns, values)
        else:
            labels = self._split(text, mark, values)
        return (
            None
            if labels is None
            else list(map(str.strip, labels.decode("utf-8", "replace").split("\n")[:-1]))
        )

    def _edges(self, text: bytes, rows: int) -> NDArray[np.int64] | None:
        """Where each cell starts and ends, within its quotes."""
        data = np.frombuffer(text, np.uint8)
        ends = np.flatnonzero((data == ord(self.separator)) | (data == _NEWLINE))
        if len(ends) != rows * self.width or (data[ends[self.width - 1 :: self.width]] != _NEWLINE).any():
            return None
        edges = np.zeros(2 * len(ends), np.int64)
        edges[2::2], edges[1::2] = ends[:-1] + 1, ends
        starts = edges[::2]
        if self.separator == " " and (starts == ends).any():  # several spaces are one separator
            return None
        if b'"' in text:
            quoted = (data[starts] == _QUOTE) & (data[ends - 1] == _QUOTE) & (ends - starts > 1)
            if 2 * np.count_nonzero(quoted) != count_of('"', text):
                return None
            edges[::2] += quoted
            edges[1::2] -= quoted
        return edges

    def _split(self, text: bytes, mark: str | None, values: NDArray[np.float64]) -> bytes | None:
        """The labels, one to a line."""
        if not len(values) or (edges := self._edges(text, len(values))) is None:
            return None

        def cells(source: bytes, kind: pa.DataType, columns: NDArray[np.int64] | int) -> pa.Array:
            pieces = pa.Array.from_buffers(kind, len(edges) - 1, [None, *map(pa.py_buffer, (edges, source))])
            return pieces.take(2 * np.add.outer(np.arange(len(values)) * self.width, columns).ravel())

        # Arrow knows only the decimal point, so any other point must not pass for one.
        written = pointed = cells(text, pa.large_string(), self.wanted)
        if mark != ".":
            swapped = text.translate(bytes.maketrans(b".,", b",." if mark else b",,"))
            pointed = cells(swapped, pa.large_string(), self.wanted)
        if (numbers := _floats(pointed, compute.is_in(written, _MISSING))) is None:
            return None
        values[:] = numbers.reshape(values.shape)
        return b"\n".join([*cells(text, pa.large_binary(), self.label).to_numpy(False), b""])
