"""A fast scan of tab-separated lines that hold a name and then plain decimal numbers."""

import numpy as np
from numpy.typing import NDArray

from sigproof.compiled import kernel

_TAB, _NEWLINE, _RETURN, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _UPPER_E, _LOWER_E, _N, _U, _L = (
    b"\t\n\r+-.09Eenul"
)
_POWERS = np.array([float(10**power) for power in range(23)])  # the powers of ten that a float holds exactly
_EXACT_DIGITS = 15


@kernel(_nrt=False)  # no reference counts in the inner loop
def _digits(text: NDArray[np.uint8], at: np.uint64, number: int) -> tuple[np.uint64, int]:
    while _ZERO <= text[at] <= _NINE:
        number = number * 10 + (np.int64(text[at]) - _ZERO)  # type: ignore[assignment]
        at += np.uint64(1)
    return at, number


@kernel(_nrt=False)
def _scan_row(text: NDArray[np.uint8], at: np.uint64, row: NDArray[np.float64]) -> bool:
    """Fill `row` from the tab at `at` onwards. False if the line holds anything but that many plain cells."""
    one = np.uint64(1)  # unsigned positions spare numba its check for negative indexes
    for column in range(len(row)):
        if text[at] != _TAB:
            return False
        at += one
        negative = text[at] == _MINUS
        start = at + np.uint64(negative)
        at, number = _digits(text, start, 0)
        count, power = np.int64(at - start), np.int64(0)
        if text[at] == _POINT:
            start = at + one
            at, number = _digits(text, start, number)
            power = -np.int64(at - start)
            count -= power
        if count == 0:
            if text[at - one] != _TAB:
                return False
            here = np.int64(at)
            if text[at] == _N and text[here + 1] == _U and text[here + 2] == _L and text[here + 3] == _L:
                at += np.uint64(4)
            row[column] = np.nan
            continue
        if text[at] == _LOWER_E or text[at] == _UPPER_E:
            sign = text[at + one]
            start = at + one + np.uint64(sign in (_MINUS, _PLUS))
            at, exponent = _digits(text, start, 0)
            if not 0 < at - start <= 3:
                return False
            power += -exponent if sign == _MINUS else exponent
        if count > _EXACT_DIGITS or abs(power) >= len(_POWERS):
            return False
        # One operation on two exact floats rounds as Python's float() does.
        value = number / _POWERS[-power] if power <= 0 else number * _POWERS[power]
        row[column] = -value if negative else value
    return text[at] == _NEWLINE or (text[at] == _RETURN and text[at + one] == _NEWLINE)


@kernel
def _scan_rows(
    text: NDArray[np.uint8], starts: NDArray[np.uint64], values: NDArray[np.float64], plain: NDArray[np.bool_]
) -> None:
    for line in range(len(starts)):
        at = starts[line]
        while text[at] != _TAB and text[at] != _NEWLINE:
            at += np.uint64(1)
        plain[line] = _scan_row(text, at, values[line])


def line_spans(text: bytes) -> list[tuple[int, int]]:
    """Where each line that is not blank starts, and where its newline is."""
    spans, start = [], 0
    while (end := text.find(b"\n", start)) >= 0:
        if end - start > 1 or text[start:end].strip():
            spans.append((start, end))
        start = end + 1
    return spans


def scan_rows(text: bytes, spans: list[tuple[int, int]], values: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Fill a row of `values` from each of the `line_spans`, with NaN for an empty cell or `null`.

    Returns which lines were plain enough to be read. The other rows are left for the caller to fill.
    """
    starts, plain = np.array([start for start, _ in spans], np.uint64), np.empty(len(spans), bool)
    _scan_rows(np.frombuffer(text, np.uint8), starts, values, plain)
    return plain
