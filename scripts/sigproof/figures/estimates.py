"""Estimates with intervals, ranked bars and null distributions."""

import pandas as pd

from sigproof.figures.style import BLUE, GREY, Plot, new_figure, panel_grid, ratio_axis, short


def with_interval(row: pd.Series) -> str:
    if pd.isna(row["estimate"]):
        return "not estimable"
    digits = ".0f" if abs(row["estimate"]) >= 100 else ".2f"
    interval = "" if pd.isna(row["lower"]) else f" ({row['lower']:{digits}} to {row['upper']:{digits}})"
    return f"{row['estimate']:{digits}}{interval}"


def forest_plot(table: pd.DataFrame, axis_label: str, reference: float, ratios: bool = False) -> Plot:
    """One line for each `label`, with its `estimate`, `lower`, `upper` and `n`. `ratios` go on a log axis."""
    figure, axes = new_figure(size=(7.2, 1.3 + 0.24 * len(table)))
    lines = range(len(table))
    axes.axvline(reference, color=GREY, linewidth=0.8, linestyle="--")
    axes.hlines(lines, table["lower"], table["upper"], color=BLUE)
    axes.plot(table["estimate"], lines, "s", color=BLUE, markersize=4)
    axes.set_yticks(
        lines, [f"{short(label, 48)} (n = {n})" for label, n in zip(table["label"], table["n"], strict=True)]
    )
    axes.set(ylim=(len(table) - 0.4, -0.6), xlabel=axis_label)
    if ratios:
        axes.set_xscale("log")
        ratio_axis(axes.xaxis)
    numbers = axes.secondary_yaxis("right")
    numbers.set_yticks(lines, [with_interval(row) for _, row in table.iterrows()], fontsize=8)
    numbers.tick_params(length=0)
    numbers.spines["right"].set_visible(False)
    return Plot(figure, table)


def ranked_bars(panels: dict[str, pd.Series], axis_label: str) -> Plot:
    """One panel for each title, with the bars in the order given."""
    bars = max(map(len, panels.values()))
    figure, grid = panel_grid(len(panels), (3.2, 0.9 + 0.18 * bars), extra_width=2.4)
    for axes, (title, values) in zip(grid, panels.items(), strict=True):
        axes.barh(range(len(values)), values, color=BLUE)
        axes.set_yticks(range(len(values)), [short(label, 48) for label in values.index], fontsize=8)
        axes.set(title=title, xlabel=axis_label, ylim=(bars - 0.4, -0.6))
        axes.locator_params("x", nbins=4)
    return Plot(figure, pd.concat(panels, names=["panel", "label"]).reset_index(name="value"))


def null_distributions(draws: pd.DataFrame, tests: pd.DataFrame, axis_label: str) -> Plot:
    """For each `model` of `tests`: its `statistic` against the `value`s from shuffled cohorts."""
    figure, grid = panel_grid(len(tests), (2.8, 2.4), extra_width=1.2)
    for axes, (_, test) in zip(grid, tests.iterrows(), strict=True):
        axes.hist(
            draws["value"][draws["model"] == test["model"]], bins=12, color=GREY, alpha=0.6, label="shuffled"
        )
        axes.axvline(test["statistic"], color=BLUE, linewidth=2, label="real")
        axes.set(title=f"{test['model']}: p = {test['p']:.2g}", xlabel=axis_label, ylabel="Runs")
        axes.yaxis.get_major_locator().set_params(integer=True)
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside right center")
    return Plot(figure, draws)
