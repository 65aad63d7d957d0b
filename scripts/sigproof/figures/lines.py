"""Lines or points in panels, each with its key underneath, where it can hide nothing."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sigproof.figures.sheet import (
    LINE,
    TWO_COLUMNS,
    Margins,
    columns_for,
    fitted,
    journal_style,
    label_axes,
    sheet,
    wrapped,
)
from sigproof.figures.style import BLUE, GREEN, GREY, PURPLE, SKY, VERMILION, Plot, ratio_axis

# Each differs in line and marker too, for print in grey.
_LOOKS = [
    (BLUE, "-", "o"),
    (VERMILION, "--", "s"),
    (GREEN, "-.", "^"),
    ("black", ":", "D"),
    (PURPLE, (0, (6, 1.5, 1, 1.5, 1, 1.5)), "v"),
    (SKY, (0, (8, 3)), "P"),
]


class Axis(NamedTuple):
    column: str
    label: str
    limits: tuple[float, float] | None = None
    ticks: list[float] | None = None
    log: bool = False
    percent: bool = False


def _set_up(axis: Any, about: Axis) -> None:
    name = axis.axis_name
    axis.axes.set(**{f"{name}scale": "log" if about.log else "linear", f"{name}lim": about.limits})
    if about.log:
        ratio_axis(axis)
    else:
        axis.get_major_locator().set_params(nbins=5, steps=[1, 2, 5, 10])
    if about.ticks:
        axis.set_ticks(about.ticks)
    axis.set_major_formatter(
        lambda value, _: f"{round(value * (100 if about.percent else 1), 9) + 0:g}".replace("-", "−")
    )


@journal_style
def line_panels(
    table: pd.DataFrame,
    x: Axis,
    y: Axis,
    series: str = "model",
    remarks: Mapping[tuple[str, str], str] | None = None,
    reference: float | str | None = None,
    points: bool = False,
    wide: bool = False,
) -> Plot:
    """A panel for each `panel`, and in it a line for each of `series`, with any `lower` and `upper` as bars.

    `remarks` add to the key, by panel and series (or ""). The `reference` is a level, or "diagonal".
    Text on `x` makes groups of points.
    """
    panels = dict(list(table.groupby("panel", sort=False))) if "panel" in table else {"": table}
    columns, names = columns_for(len(panels)), list(dict.fromkeys(table[series]))
    if all(": " in title for title in panels) and len(panels) % 2 == 0:  # a row for each cohort
        columns = 2
    room = TWO_COLUMNS / (1 if wide else max(columns, 2)) - 0.55
    keys = {
        (title, name): wrapped(fitted(name, room) + (remarks or {}).get((title, name), ""), room)
        for title, rows in panels.items()
        for name in rows[series].unique()
    }
    keys |= {key: wrapped(remark, room) for key, remark in (remarks or {}).items() if not key[1]}
    lines = max(
        sum(len(key.splitlines()) for (own, _), key in keys.items() if own == title) for title in panels
    )
    titles = {
        title: wrapped(title, 0.8 * min(room, 2.6 if reference == "diagonal" else room)) for title in panels
    }
    above = 0.1 + 0.15 * max(len(title.splitlines()) for title in titles.values())
    margins = Margins(0.62, 0.15, above, 0.47 + LINE * lines)
    height = 2.2 if reference == "diagonal" and columns < 3 else 1.65
    if reference == "diagonal" and columns < 3:
        margins = margins._replace(right=0.7)  # square
    figure, grid = sheet(len(panels), height, margins, wide, columns)
    groups = list(dict.fromkeys(table[x.column])) if table[x.column].dtype == object else None
    for axes, (title, rows) in zip(grid, panels.items(), strict=True):
        for place, (name, (colour, style, marker)) in enumerate(zip(names, cycle(_LOOKS))):
            if not len(own := rows[rows[series] == name]):
                continue
            along = own[x.column]
            if groups:
                along = along.map(groups.index) + 0.4 * (place - (len(names) - 1) / 2) / len(names)
            look = {"ls": "" if groups else style, "marker": marker if points or groups else ""}
            axes.plot(
                along,
                own[y.column],
                color=colour,
                label=keys[title, name],
                clip_on=not (points or groups),
                **look,
            )
            if "lower" in own:
                axes.vlines(along, own["lower"], own["upper"], color=colour, linewidth=0.7)
        if (title, "") in keys:
            axes.plot([], [], " ", label=keys[title, ""])
        guide = {"color": GREY, "linewidth": 0.5, "zorder": 0}
        if reference == "diagonal":
            axes.plot([0, 1], [0, 1], **guide)
        elif reference is not None:
            axes.axhline(reference, **guide)
        if groups:
            labels = [fitted(group, (room - 0.25) / len(groups)) for group in groups]
            axes.set(xticks=np.arange(len(groups)), xticklabels=labels, xlim=(-0.5, len(groups) - 0.5))
        else:
            _set_up(axes.xaxis, x)
        _set_up(axes.yaxis, y)
        label_axes(axes, x.label, y.label, titles[title])
        inner = axes.get_position().width * figure.get_figwidth()
        if axes.get_legend_handles_labels()[0]:
            axes.legend(loc="upper left", bbox_to_anchor=(-0.5 / inner, -0.36 / height), borderaxespad=0)
    return Plot(figure, table)
