"""Stepping through a file's bytes, and naming the file when they run out."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from isal import igzip
from numpy.typing import DTypeLike, NDArray

from sigproof.data.tables import GZIP_ERRORS
from sigproof.errors import InputError


class Cursor:
    def __init__(self, content: bytes, order: str, position: int = 0) -> None:
        self.content, self.order, self.position = content, order, position

    def skip(self, size: int) -> int:
        """Move past `size` bytes, and say where they start."""
        start, self.position = self.position, self.position + size
        if not 0 <= start <= self.position <= len(self.content):
            raise EOFError("it ends early")
        return start

    def numbers(self, codes: str) -> tuple[Any, ...]:
        layout = self.order + codes
        return struct.unpack_from(layout, self.content, self.skip(struct.calcsize(layout)))

    def count(self) -> int:
        return self.numbers("I")[0]

    def counted(self, width: int = 1) -> bytes:
        """Characters of `width` bytes that follow their count."""
        return self.content[self.skip(self.count() * width) : self.position]

    def array(self, dtype: DTypeLike, count: int) -> NDArray:
        return np.frombuffer(self.content, dtype, count, self.skip(count * np.dtype(dtype).itemsize))


@contextmanager
def parsing(name: str, content: bytes) -> Iterator[bytes]:
    """Yield the content, unpacked if it is gzipped. A failure to parse it becomes an error that names it."""
    try:
        yield igzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
    except InputError:
        raise
    except (LookupError, ValueError, *GZIP_ERRORS) as error:
        raise InputError(f"{name} is cut short or damaged ({error}). Download it again.") from error
