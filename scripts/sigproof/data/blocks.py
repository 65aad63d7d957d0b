"""Large text files as blocks of whole lines, so that the text is never all in memory."""

import csv
from collections.abc import Iterator
from io import BufferedIOBase

import numpy as np

_BLOCK_BYTES = 1 << 18


def count_of(character: str, text: bytes) -> int:
    """Many times quicker than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(character)))


def line_blocks(file: BufferedIOBase) -> Iterator[bytes]:
    """Every line ends in a bare newline, and a quoted cell that spans lines stays in one block."""
    while block := file.read(_BLOCK_BYTES) + file.readline():
        if b'"' in block and count_of('"', block) % 2:
            closing = bytearray()
            while len(closing) < csv.field_size_limit() and (line := file.readline()):
                closing += line
                if line.count(b'"') % 2:
                    break
            block += closing
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield block if block.endswith(b"\n") else block + b"\n"
