"""Kaplan–Meier curves with numbers at risk."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from sigproof.figures.style import BLUE, COLOURS, GREY, VERMILION, Plot, new_figure, short
from sigproof.stats.curves import kaplan_meier

Groups = Mapping[str, pd.DataFrame]  # label → time and event
Look = tuple[str, str]  # colour and line style


def _draw(axes: Any, counts: Any, groups: Groups, looks: Sequence[Look], unit: str | None) -> pd.DataFrame:
    end = max(group["time"].max() for group in groups.values() if len(group))
    ticks = [tick for tick in MaxNLocator(6).tick_values(0, end) if 0 <= tick <= end]
    tables = []
    for row, ((label, group), (colour, style)) in enumerate(zip(groups.items(), looks, strict=False)):
        time, event = group["time"].to_numpy(), group["event"].to_numpy() == 1
        for tick in ticks:
            counts.text(tick, row, str((time >= tick).sum()), ha="center", va="center", fontsize=8)
        if len(time):
            curve, steps = kaplan_meier(time, event), np.unique([0, *time])
            axes.step(
                [0, *steps], [1, *curve.at(steps)], where="post", color=colour, ls=style, label=short(label)
            )
            axes.plot(
                time[~event], curve.at(time[~event]), "|", color=colour, markersize=4, markeredgewidth=0.5
            )
            at_risk = len(time) - np.searchsorted(np.sort(time), steps)
            tables.append(
                pd.DataFrame({"group": label, "time": steps, "survival": curve.at(steps), "at_risk": at_risk})
            )
    axes.set(xlim=(-0.04 * end, 1.04 * end), ylim=(0, 1.03), xticks=ticks, ylabel="Survival")
    axes.set_xlabel(f"Time ({unit})" if unit else "Time")
    axes.legend(loc="best", handlelength=2.5)
    counts.set(xlim=axes.get_xlim(), ylim=(len(groups) - 0.5, -0.5), xticks=[], frame_on=False)
    counts.set_yticks(range(len(groups)), [short(label) for label in groups], fontsize=8)
    counts.tick_params(length=0)
    counts.set_title("At risk", fontsize=8, color=GREY, pad=2)
    return pd.concat(tables, ignore_index=True)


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
        tables.append(_draw(axes, counts, groups, looks, unit).assign(panel=title.partition("\n")[0]))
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
