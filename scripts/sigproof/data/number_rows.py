"""The compiled scan behind `plain_rows`."""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from sigproof.data.cells import NO_VALUE
from sigproof.kernels.compiled import kernel

Bytes = NDArray[np.uint8]
Place = np.uint64  # unsigned positions spare numba its check for negative indexes

_NEWLINE, _SPACE, _QUOTE, _PLUS, _MINUS, _ZERO, _NINE, _LOWER_E, _UPPER_A, _UPPER_Z = b'\n "+-09eAZ'
_LOWER_CASE = 32
_NO_MARK = 255  # never occurs in UTF-8
_ONE, _DECLINED = np.uint64(1), np.uint64(0)
_MISSING_WORDS = np.array(sorted(int.from_bytes(w.encode()) for w in NO_VALUE if len(w.encode()) < 8))
_MOST_DIGITS, _EXACT_WHOLE, _EXACT_POWER, _MOST_POWER = 19, np.uint64(2**53), 22, 200
_POWERS = [Fraction(10) ** power for power in range(-_MOST_POWER, _MOST_POWER + 1)]
_TENS = np.array([float(power) for power in _POWERS])
_TENS_REMAINDER = np.array([float(power - Fraction(float(power))) for power in _POWERS])


@kernel(_nrt=False, forceinline=True)
def _halves(value: float) -> tuple[float, float]:
    """Two parts of 26 bits, whose products are exact (Dekker 1971)."""
    scaled = value * (2.0**27 + 1)
    upper = scaled - (scaled - value)
    return upper, value - upper


@kernel(_nrt=False)  # no reference counts in the inner loop
def _rounded(whole: np.uint64, power: int) -> float:
    """`whole` × 10^`power`, worked to about 100 bits. Negative if even that leaves the nearest float in doubt."""
    if abs(power) > _MOST_POWER:
        return -1.0
    number, ten = float(whole), _TENS[_MOST_POWER + power]
    (a, b), (c, d), product = _halves(number), _halves(ten), number * ten
    rest = a * c - product + a * d + b * c + b * d
    rest += number * _TENS_REMAINDER[_MOST_POWER + power] + np.int64(whole - np.uint64(number)) * ten
    doubt = product * 2.0**-95
    return product + rest if product + (rest - doubt) == product + (rest + doubt) else -1.0


@kernel(_nrt=False, forceinline=True)
def _digits(text: Bytes, at: Place, whole: np.uint64) -> tuple[Place, np.uint64]:
    while _ZERO <= text[at] <= _NINE:
        whole = whole * np.uint64(10) + np.uint64(text[at] & 15)
        at += _ONE
    return at, whole


@kernel(_nrt=False)
def _missing_word(text: Bytes, at: Place, end: int) -> Place:
    word = 0
    for _ in range(8):
        letter = int(text[at])
        if letter in (end, _NEWLINE, _SPACE):
            for known in _MISSING_WORDS:
                if word == known:
                    return at
            break
        if letter == 0:  # it would leave no trace in the word
            break
        word = word << 8 | (letter + _LOWER_CASE if _UPPER_A <= letter <= _UPPER_Z else letter)
        at += _ONE
    return _DECLINED


@kernel(_nrt=False, forceinline=True)
def _number(text: Bytes, cell: Place, end: int, mark: int) -> tuple[Place, float]:
    """Where the number or missing value ends, and the very float that Python reads it as."""
    negative = text[cell] == _MINUS
    first = cell + np.uint64(negative)
    at, whole = _digits(text, first, np.uint64(0))
    count, power = np.int64(at - first), np.int64(0)
    if text[at] == mark and mark != end:
        start = at + _ONE
        at, whole = _digits(text, start, whole)
        power = -np.int64(at - start)
        count -= power
    if count == 0:
        return _missing_word(text, cell, end), np.nan
    if text[at] | _LOWER_CASE == _LOWER_E:
        sign = text[at + _ONE]
        start = at + _ONE + np.uint64(sign in (_MINUS, _PLUS))
        at, exponent = _digits(text, start, np.uint64(0))
        if not 0 < at - start <= 3:
            return _DECLINED, np.nan
        power += -np.int64(exponent) if sign == _MINUS else np.int64(exponent)
    while count > _MOST_DIGITS:  # only leading zeros can make up for that
        if _ZERO < text[first] <= _NINE:
            return _DECLINED, np.nan
        count -= text[first] == _ZERO
        first += _ONE
    if whole <= _EXACT_WHOLE and -_EXACT_POWER <= power <= 0:  # one operation on two exact floats
        value = np.int64(whole) / _TENS[np.uint64(_MOST_POWER - power)]
    else:
        value = _rounded(whole, power)
        if value < 0:
            return _DECLINED, np.nan
    return at, -value if negative else value


@kernel(_nrt=False)
def _scan(
    text: Bytes, separator: int, mark: int, label: int, columns: NDArray, values: NDArray, labels: Bytes
) -> int:
    """The length of the labels, one to a line, or -1. `columns` has each cell's column in `values`, or -1."""
    at, written = np.uint64(0), 0
    for row in range(len(values)):
        for cell in range(len(columns)):
            column, end = columns[cell], separator
            while text[at] == _SPACE:
                at += _ONE
            if text[at] == _QUOTE:
                at, end = at + _ONE, _QUOTE
            if column >= 0:
                at, values[row, np.uint64(column)] = _number(text, at, end, mark)
                if at == _DECLINED:
                    return -1
            else:
                while text[at] != end and text[at] != _NEWLINE:
                    labels[written] = text[at]
                    written += cell == label
                    at += _ONE
            if end == _QUOTE:
                if text[at] != _QUOTE:
                    return -1
                at += _ONE
            wanted = separator if cell < len(columns) - 1 else _NEWLINE
            while text[at] != wanted:
                if text[at] != _SPACE or separator == _SPACE:
                    return -1
                at += _ONE
            at += _ONE
        labels[written] = _NEWLINE
        written += 1
    return written


def scan_rows(
    text: bytes,
    separator: str,
    mark: str | None,
    label: int,
    columns: NDArray[np.int64],
    values: NDArray[np.float64],
) -> bytes | None:
    labels, point = np.empty(len(text), np.uint8), ord(mark) if mark else _NO_MARK
    length = _scan(np.frombuffer(text, np.uint8), ord(separator), point, label, columns, values, labels)
    return None if length < 0 else labels[:length].tobytes()
