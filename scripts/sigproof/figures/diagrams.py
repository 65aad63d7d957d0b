"""The flow of patients, and the heat map of a panel."""

import numpy as np
import pandas as pd

from sigproof.figures.sheet import LINE, Margins, fitted, journal_style, label_axes, sheet, width_of, wrapped
from sigproof.figures.style import Plot

_BOX = {"boxstyle": "square,pad=0.5", "facecolor": "white", "linewidth": 0.6}


@journal_style
def flow_diagram(table: pd.DataFrame) -> Plot:
    """For each `cohort`, the `text` of its steps: the first, those that leave, and the last."""
    cohorts = {name: list(rows["text"]) for name, rows in table.groupby("cohort", sort=False)}
    leaving = {
        name: wrapped("\n".join(steps[1:-1]) or "None left out", 2.45) for name, steps in cohorts.items()
    }
    ends = {name: wrapped(steps[-1], 3.1) for name, steps in cohorts.items()}
    middle, last = (
        LINE * max(len(text.splitlines()) for text in texts.values()) for texts in (leaving, ends)
    )
    height = 0.85 + middle + last
    figure, grid = sheet(len(cohorts), height, Margins(0.15, 0.15, 0.22, 0.08))
    for axes, (name, steps) in zip(grid, cohorts.items(), strict=True):
        axes.set(xlim=(0, 3.3), ylim=(height, 0))
        axes.set_axis_off()
        axes.set_title(fitted(name, 3.2, 8), fontsize=8, y=1, pad=4)
        turn, arrow = (
            0.4 + middle / 2,
            {"arrowstyle": "-|>", "color": "black", "linewidth": 0.6, "shrinkA": 0},
        )
        axes.annotate("", (0.3, 0.66 + middle), (0.3, 0.15), arrowprops=arrow)
        axes.annotate("", (0.6, turn), (0.3, turn), arrowprops=arrow)
        axes.text(0.05, 0.06, steps[0], va="top", bbox=_BOX)
        axes.text(0.63, turn, leaving[name], va="center", bbox=_BOX)
        axes.text(0.05, 0.7 + middle, ends[name], va="top", bbox=_BOX)
    return Plot(figure, table.drop(columns="text"))


@journal_style
def heat_map(values: pd.DataFrame, x_label: str, scale_label: str) -> Plot:
    """Its colours run from dark to light, so that they survive print in grey."""
    labels = [fitted(label, 1.3) for label in values.index]
    height = max(0.125 * len(values), 1.2)
    figure, (axes,) = sheet(1, height, Margins(width_of(labels) + 0.15, 0.72, 0.08, 0.42))
    reach = max(np.ceil(2 * np.nanmax(np.abs(values))) / 2, 0.5)
    cells = axes.pcolormesh(values.to_numpy(), cmap="cividis", vmin=-reach, vmax=reach)
    axes.set(ylim=(len(values), 0), yticks=[], frame_on=False)
    axes.set_xticks(np.arange(values.shape[1]) + 0.5, values.columns)
    for row, label in enumerate(labels):
        axes.text(-0.02, row + 0.5, label, transform=axes.get_yaxis_transform(), ha="right", va="center")
    label_axes(axes, x_label)
    box = axes.get_position()
    tall = 1.2 / figure.get_figheight()
    bar = figure.colorbar(
        cells, figure.add_axes((box.x1 + 0.02, box.y1 - tall, 0.03, tall)), ticks=[-reach, 0, reach]
    )
    bar.set_label(scale_label)
    return Plot(figure, values.reset_index())
