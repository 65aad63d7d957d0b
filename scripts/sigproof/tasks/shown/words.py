"""Numbers and lists as a paper prints them."""

from collections.abc import Iterable

import numpy as np

from sigproof.data.source import DAYS_IN

NOT_ESTIMABLE = "not estimable"


def listed(items: Iterable[str]) -> str:
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def decimal(value: float, digits: int = 2) -> str:
    return f"{round(value, digits) + 0:,.{digits}f}".replace("-", "−")


def three_digits(value: float) -> str:
    return (f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}").replace("-", "−")


def ratio(value: float) -> str:
    """A small one is never printed as 0."""
    return decimal(value, 0 if value >= 100 else max(2, -int(np.floor(np.log10(value)))))


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def axis_unit(longest: float, unit: str | None) -> tuple[str | None, float]:
    """A unit that suits follow-up of this length, and how many of the study's make one of it."""
    if unit not in ("days", "weeks") or (days := longest * DAYS_IN[unit]) < 200:
        return unit, 1
    better = "years" if days > 3 * DAYS_IN["years"] else "months"
    return better, DAYS_IN[better] / DAYS_IN[unit]


def moment(time: float, unit: str | None) -> str:
    """As in "2,900 days (7.9 years)"."""
    better, size = axis_unit(time, unit)
    if not unit:
        return f"time {time:,g}"
    return f"{time:,g} {unit.removesuffix('s' * int(time == 1))}" + f" ({time / size:.2g} {better})" * (
        size != 1
    )
