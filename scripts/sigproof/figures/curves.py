"""Kaplan–Meier and cumulative incidence curves, with numbers at risk."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from sigproof.figures.sheet import LINE, Margins, fitted, journal_style, label_axes, sheet, width_of, wrapped
from sigproof.figures.style import BLUE, COLOURS, GREY, VERMILION, Plot, new_figure, short
from sigproof.stats.incidence import cumulative_incidence
from sigproof.stats.intervals import incidence_errors, wilson

Groups = Mapping[str, pd.DataFrame]  # label → time and event
Look = tuple[str, str]  # colour and line style


_MONTHS = (1, 2, 3, 6, 12, 24, 36, 48, 60, 120)


def time_ticks(end: float, unit: str | None) -> list[float]:
    """Round ones, which for months means parts or multiples of a year."""
    steps = [step for step in _MONTHS if unit == "months" and 3 <= end / step < 7]
    ticks = np.arange(7) * steps[0] if steps else MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, end)
    return [float(tick) for tick in ticks if 0 <= tick <= end]


def _curve(group: pd.DataFrame, margin: float | None) -> pd.DataFrame:
    """Survival or, with the column `competing`, cumulative incidence. Bands lie `margin` standard errors out."""
    time, event = group["time"].to_numpy(), group["event"].to_numpy() == 1
    competing = group["competing"].to_numpy() == 1 if "competing" in group else event & False
    steps = np.unique([0, *time[event], time.max()])
    risk = cumulative_incidence(time, event, competing).at(steps).round(12)
    name, values = ("incidence", risk) if "competing" in group else ("survival", 1 - risk)
    table = {"time": steps, name: values, "at_risk": len(time) - np.searchsorted(np.sort(time), steps)}
    if margin:
        table["lower"], table["upper"] = wilson(
            values, margin * incidence_errors(time, event, competing, steps)
        )
    return pd.DataFrame(table)


def _draw(
    axes: Any,
    counts: Any,
    groups: Groups,
    looks: Sequence[Look],
    unit: str | None,
    end: float,
    margin: float | None = None,
) -> pd.DataFrame:
    """With bands, or else with a mark for each censored patient."""
    ticks, tables, size = time_ticks(end, unit), [], mpl.rcParams["legend.fontsize"]
    for row, ((label, group), (colour, style)) in enumerate(zip(groups.items(), looks, strict=False)):
        for tick in ticks:
            counts.text(
                tick, row, str((group["time"] >= tick).sum()), ha="center", va="center", fontsize=size
            )
        if not len(group):
            continue
        curve = _curve(group, margin)
        time, values, start = curve["time"], curve.iloc[:, 1], float("survival" in curve)
        axes.step([0, *time], [start, *values], where="post", color=colour, ls=style, label=short(label))
        if margin:
            axes.fill_between(
                time, curve["lower"], curve["upper"], step="post", color=colour, alpha=0.15, lw=0
            )
        else:
            censored = group["time"][group["event"] != 1]
            heights = values.to_numpy()[time.searchsorted(censored, "right") - 1]
            axes.plot(censored, heights, "|", color=colour, markersize=4, markeredgewidth=0.5)
        tables.append(curve.assign(group=label)[["group", *curve]])
    axes.set(xlim=(-0.04 * end, 1.04 * end), ylim=(0, 1.03), xticks=ticks)
    counts.set(xlim=axes.get_xlim(), ylim=(len(groups) - 0.5, -0.5), xticks=[], frame_on=False)
    counts.set_yticks(range(len(groups)), [short(label) for label in groups], fontsize=size)
    counts.tick_params(length=0)
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _end(groups: Iterable[pd.DataFrame]) -> float:
    return max(group["time"].max() for group in groups if len(group))


def time_label(unit: str | None) -> str:
    return f"Time ({unit})" if unit else "Time"


class Curves(NamedTuple):
    title: str
    remark: str  # such as the hazard ratio
    groups: Groups
    margin: float  # of the bands, in standard errors


@journal_style
def banded_curves(panels: Sequence[Curves], unit: str | None, axis_label: str) -> Plot:
    """Two groups in each panel, with the key above the curves so that it hides none."""
    panels = [panel._replace(groups=_shortened(panel.groups)) for panel in panels]
    left = max(width_of(label for panel in panels for label in panel.groups) + 0.22, 0.5)
    remarks = [wrapped(panel.remark, 3.35) for panel in panels]
    above = 0.2 + LINE * max(len(remark.splitlines()) for remark in remarks)
    figure, grid = sheet(len(panels), 1.55, Margins(left, 0.15, above + 0.22, 0.88))
    tables, end = [], _end(group for panel in panels for group in panel.groups.values())
    for axes, panel, remark in zip(grid, panels, remarks, strict=True):
        counts = figure.add_axes(
            axes.get_position().shrunk(1, 0.18).translated(0, -0.78 / figure.get_figheight())
        )
        table = _draw(axes, counts, panel.groups, [(BLUE, "-"), (VERMILION, "--")], unit, end, panel.margin)
        tables.append(table.assign(panel=panel.title))
        counts.tick_params(pad=9)
        label_axes(axes, time_label(unit), axis_label)
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, columnspacing=1, borderaxespad=0)
        corner = {"xycoords": "axes fraction", "textcoords": "offset points", "va": "top"}
        x = -72 * (left - 0.08)
        axes.annotate(fitted(panel.title, 3.35, 8), (0, 1), (x, 72 * (above + 0.15)), fontsize=8, **corner)
        axes.annotate(remark, (0, 1), (x, 72 * above), **corner)
        axes.annotate("At risk", (0, 0), (x, -28), color=GREY, **corner)
    return Plot(figure, pd.concat(tables, ignore_index=True))


def _shortened(groups: Groups) -> Groups:
    """Two labels that become the same still stay apart."""
    cut = [fitted(label, 0.95) for label in groups]
    return {
        label + " " * cut[:place].count(label): group
        for place, (label, group) in enumerate(zip(cut, groups.values(), strict=True))
    }


def survival_curves(
    panels: Mapping[str, Groups], unit: str | None = None, looks: Sequence[Look] | None = None
) -> Plot:
    """One panel for each title, two to a row."""
    looks = looks or [(colour, style) for style in ("-", "--") for colour in COLOURS]
    columns = min(len(panels), 2)
    rows, lines = -(-len(panels) // columns), max(map(len, panels.values()))
    size = (5.2 * columns + 0.4, rows * (3.8 + 0.18 * lines))
    figure, grid = new_figure(2 * rows, columns, size, squeeze=False, height_ratios=[16, lines] * rows)
    places = list(zip(grid[::2].flat, grid[1::2].flat, strict=True))
    tables = []
    for (axes, counts), (title, groups) in zip(places, panels.items(), strict=False):
        axes.set_title(title, fontsize=9)
        table = _draw(axes, counts, groups, looks, unit, _end(groups.values()))
        tables.append(table.assign(panel=title.partition("\n")[0]))
        axes.set(xlabel=time_label(unit), ylabel="Survival")
        axes.legend(loc="best", handlelength=2.5)
        counts.set_title("At risk", fontsize=8, color=GREY, pad=2)
    for spare in places[len(panels) :]:
        for axes in spare:
            axes.remove()
    return Plot(figure, pd.concat(tables, ignore_index=True))


def by_arm(patients: pd.DataFrame, arms: tuple[str, str], prefix: str = "") -> Groups:
    """The treated, then the controls."""
    return {prefix + arms[arm]: patients[patients["arm"] == arm] for arm in (1, 0)}


def by_class_and_arm(patients: pd.DataFrame, arms: tuple[str, str]) -> Groups:
    """For `CLASS_AND_ARM_LOOKS`."""
    classes = ("benefit", "no benefit")
    parts = (by_arm(patients[patients["class"] == name], arms, f"{name}, ") for name in classes)
    return {label: group for part in parts for label, group in part.items()}


CLASS_AND_ARM_LOOKS = [(colour, style) for colour in (BLUE, VERMILION) for style in ("-", "--")]
