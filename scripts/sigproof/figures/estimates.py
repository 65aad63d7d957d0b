"""Estimates with intervals, ranked bars and null distributions."""

import numpy as np
import pandas as pd
from matplotlib.transforms import blended_transform_factory

from sigproof.figures.sheet import Margins, fitted, journal_style, label_axes, sheet, width_of
from sigproof.figures.style import BLUE, GREY, Plot, panel_grid, ratio_axis, short

_BEHIND = {"facecolor": "#e8e8e8", "linewidth": 0, "pad": 1.5}


@journal_style
def forest_plot(table: pd.DataFrame, axis_label: str, reference: float, ratios: bool = False) -> Plot:
    """A line for each `label`, under its `heading`, with its `estimate`, `lower`, `upper` and those as `text`.

    A `pooled` one is a diamond. `ratios` go on a log axis.
    """
    starts = (table["heading"] != table["heading"].shift()) & (table["heading"] != "")
    lines, labels = (
        np.arange(len(table)) + starts.cumsum(),
        table["label"].map(lambda label: fitted(label, 3)),
    )
    left, right = width_of(labels) + 0.3, width_of(table["text"]) + 0.2
    figure, (axes,) = sheet(1, 0.17 * (lines.max() + 1.2), Margins(left, right, 0.05, 0.42), wide=True)
    axes.axvline(reference, color=GREY, linewidth=0.7, linestyle=":")
    plain, pooled = ~table["pooled"], table["pooled"]
    axes.hlines(lines[plain], table["lower"][plain], table["upper"][plain], color=BLUE, linewidth=1)
    axes.plot(table["estimate"][plain], lines[plain], "s", color=BLUE, markersize=3.5)
    for line, row in zip(lines[pooled], table[pooled].itertuples(), strict=True):
        corners = [row.lower, row.estimate, row.upper, row.estimate]
        axes.fill(corners, line + np.array([0, 0.35, 0, -0.35]), color="black", linewidth=0)
    axes.set(ylim=(lines.max() + 0.6, -0.6), yticks=[], xscale="log" if ratios else "linear")
    axes.spines["left"].set_visible(False)
    label_axes(axes, axis_label)
    if ratios:
        ratio_axis(axes.xaxis)
    across = blended_transform_factory(figure.transFigure, axes.transData)
    for line, label, start, row in zip(lines, labels, starts, table.itertuples(), strict=True):
        if start:
            figure.text(0.005, line - 1, fitted(row.heading, 7), transform=across, va="center", bbox=_BEHIND)
        figure.text(0.025, line, label, transform=across, va="center")
        figure.text(0.995, line, row.text, transform=across, va="center", ha="right")
    return Plot(figure, table.drop(columns=["text", "pooled"]))


def _bar_table(panels: dict[str, pd.Series]) -> pd.DataFrame:
    return pd.concat(panels, names=["panel", "label"]).reset_index(name="value")


@journal_style
def bars_by_panel(panels: dict[str, pd.Series], axis_labels: list[str]) -> Plot:
    """`ranked_bars` at a journal's size."""
    labels = [[fitted(label, 1.6) for label in values.index] for values in panels.values()]
    bars, left = max(map(len, labels)), max(map(width_of, labels)) + 0.15
    figure, grid = sheet(len(panels), max(0.135 * bars, 0.4), Margins(left, 0.2, 0.27, 0.42))
    for axes, (title, values), own, about in zip(grid, panels.items(), labels, axis_labels, strict=True):
        axes.barh(range(len(values)), values, color=BLUE)
        axes.set(ylim=(bars - 0.4, -0.6), yticks=[])
        for row, label in enumerate(own):
            axes.text(-0.02, row, label, transform=axes.get_yaxis_transform(), ha="right", va="center")
        axes.locator_params("x", nbins=3)
        label_axes(axes, about, title=title)
    return Plot(figure, _bar_table(panels))


def ranked_bars(panels: dict[str, pd.Series], axis_label: str) -> Plot:
    """One panel for each title, with the bars in the order given."""
    bars = max(map(len, panels.values()))
    figure, grid = panel_grid(len(panels), (3.2, 0.9 + 0.18 * bars), extra_width=2.4)
    for axes, (title, values) in zip(grid, panels.items(), strict=True):
        axes.barh(range(len(values)), values, color=BLUE)
        axes.set_yticks(range(len(values)), [short(label, 48) for label in values.index], fontsize=8)
        axes.set(title=title, xlabel=axis_label, ylim=(bars - 0.4, -0.6))
        axes.locator_params("x", nbins=4)
    return Plot(figure, _bar_table(panels))


@journal_style
def null_distributions(draws: pd.DataFrame, tests: pd.DataFrame, axis_label: str, counted: str) -> Plot:
    """For each `model` of `tests`, under its `title`: its `statistic` against the `value`s that chance gives."""
    figure, grid = sheet(len(tests), 1.3, Margins(0.55, 0.15, 0.4, 0.45))
    for axes, test in zip(grid, tests.itertuples(), strict=True):
        counts, edges = np.histogram(draws["value"][draws["model"] == test.model], 16)
        axes.stairs(counts, edges, fill=True, color="#bbbbbb")
        axes.axvline(test.statistic, color=BLUE, linewidth=1.5)
        axes.locator_params(nbins=4)
        axes.yaxis.get_major_locator().set_params(integer=True)
        label_axes(axes, axis_label, counted, test.title)
    return Plot(figure, draws)
