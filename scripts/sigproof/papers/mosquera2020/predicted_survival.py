"""Each patient's predicted survival curve, and the error of such curves over time."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sigproof.figures.style import GREEN, GREY, VERMILION, Plot, new_figure, panel_grid
from sigproof.stats.curves import nelson_aalen


def individual_curves(
    panels: Mapping[str, pd.DataFrame], outcomes: Mapping[str, pd.DataFrame], unit: str
) -> Plot:
    """For each title, patients × times survival with its mean, beside what that title's `outcomes` show."""
    figure, grid = panel_grid(len(panels), (4.4, 3.6))
    tables = {}
    for axes, (title, curves) in zip(grid, panels.items(), strict=True):
        times, outcome = curves.columns.to_numpy(float), outcomes[title]
        observed = np.exp(-nelson_aalen(outcome["time"], outcome["event"]).at(times))
        lines = curves.T.assign(
            mean=curves.mean(), observed=np.where(times <= outcome["time"].max(), observed, np.nan)
        )
        axes.step(times, curves.T, where="post", color="black", linewidth=0.4, linestyle=":", alpha=0.6)
        axes.step(times, lines["mean"], where="post", color=VERMILION, linewidth=2.5, label="Mean prediction")
        axes.step(
            times, lines["observed"], where="post", color=GREEN, linewidth=2, label="Observed (Nelson–Aalen)"
        )
        axes.set(title=title, xlabel=f"Time ({unit})", ylabel="Survival", ylim=(0, 1.03))
        tables[title] = lines.stack()
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return Plot(figure, pd.concat(tables, names=["panel", "time", "curve"]).reset_index(name="survival"))


def crps_curves(table: pd.DataFrame, unit: str) -> Plot:
    """`crps` by event `time` for each `group`. The first group is everyone."""
    figure, axes = new_figure()
    (name, everyone), *groups = table.groupby("group", sort=False)
    axes.plot(everyone["time"], everyone["crps"], color=VERMILION, linewidth=2.5, label=name)
    for (name, group), style in zip(groups, (":", "-.", "--", "-"), strict=False):
        axes.plot(group["time"], group["crps"], color=GREY, linestyle=style, linewidth=1, label=name)
    axes.vlines(everyone["time"], 0, 0.025, "black", linewidth=0.5, transform=axes.get_xaxis_transform())
    axes.set(xlabel=f"Time ({unit})", ylabel="Out-of-bag CRPS")
    figure.legend(loc="outside lower center", ncols=3)
    return Plot(figure, table)
