"""Figures of one or two journal columns. They are laid out by arithmetic, since a layout engine doubles the time."""

from collections.abc import Iterable
from textwrap import fill
from typing import Any, NamedTuple

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from sigproof.figures.style import short
from sigproof.figures.text import printable

ONE_COLUMN, TWO_COLUMNS = 3.5, 7.2  # inches
LINE = 0.125  # of text
_POINTS, _CHARACTER = 7, 0.056

journal_style = mpl.rc_context(
    {
        "font.size": _POINTS,
        "axes.linewidth": 0.6,
        "legend.fontsize": _POINTS,
        "legend.handlelength": 2.6,
        "legend.labelspacing": 0.25,
        "lines.linewidth": 1.1,
        "lines.markersize": 3.5,
    }
)


class Margins(NamedTuple):
    """Around each panel, in inches."""

    left: float
    right: float
    top: float
    bottom: float


def columns_for(count: int) -> int:
    return 3 if count in (3, 5, 6) or count > 8 else min(count, 2)


def sheet(count: int, height: float, margins: Margins, wide: bool = False, columns: int = 2) -> Any:
    """A figure and a list of `count` axes of this height. A single one takes one column, unless it is `wide`."""
    columns = min(count, columns)
    rows, width = -(-count // columns), TWO_COLUMNS if wide or count > 1 else ONE_COLUMN
    across, down = width / columns, margins.top + height + margins.bottom
    figure = Figure(figsize=(width, rows * down))
    for row, column in (divmod(place, columns) for place in range(count)):
        left, bottom = column * across + margins.left, (rows - row - 1) * down + margins.bottom
        inner = across - margins.left - margins.right
        axes = figure.add_axes((left / width, bottom / (rows * down), inner / width, height / (rows * down)))
        axes.tick_params(labelsize=_POINTS, length=2.5, width=0.6, pad=2)
    return figure, figure.axes


def label_axes(axes: Any, x: str, y: str = "", title: str = "") -> None:
    """At fixed places, which spares measuring the ticks."""
    width, height = axes.get_position().size * axes.figure.get_size_inches()
    axes.set_xlabel(fitted(x, min(width + 1.5, axes.figure.get_figwidth() - 0.3)))
    axes.set_ylabel(wrapped(y, height + 0.35))
    axes.xaxis.set_label_coords(0.5, -0.22 / height)
    axes.yaxis.set_label_coords(-0.33 / width, 0.5)
    lines = (fitted(line, width + 0.15, 8) for line in title.splitlines())
    axes.set_title("\n".join(lines), fontsize=8, y=1, pad=5)


def _width(text: str, points: float = _POINTS) -> float:
    return text_to_path.get_text_width_height_descent(text, FontProperties(size=points), False)[0] / 72


def width_of(labels: Iterable[str]) -> float:
    """Of the widest, in inches."""
    return max(map(_width, sorted(set(labels), key=lambda label: (len(label), label))[-3:]))


def fitted(label: object, inches: float, points: float = _POINTS) -> str:
    """Cut in the middle, since long names often differ only at one end."""
    text = " ".join(printable(str(label)).split())
    if len(text) * points / 72 < inches or (width := _width(text, points)) <= inches:
        return text
    half = int(len(text) * inches / width / 2) - 1
    return f"{text[:half]}…{text[-half:]}" if half > 0 else "…"


def wrapped(text: str, inches: float) -> str:
    return "\n".join(fill(short(line, 200), int(inches / _CHARACTER)) for line in text.splitlines())
