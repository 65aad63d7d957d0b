"""Models side by side, within and across cohorts."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.patches import Patch

from sigproof.figures.style import COLOURS, GREY, Plot, new_figure, panel_grid, short


def boxes_by_cohort(table: pd.DataFrame, metrics: Mapping[str, str]) -> Plot:
    """A panel for each column in `metrics` (column → label), with a box for each `cohort` and `model`."""
    cohorts, models = table["cohort"].unique(), table["model"].unique()
    size = (max(6, 1.2 + 0.45 * len(cohorts) * len(models)), 0.5 + 2.8 * len(metrics))
    figure, grid = new_figure(len(metrics), 1, size, squeeze=False)
    width = 0.8 / len(models)
    for axes, (metric, label) in zip(grid.flat, metrics.items(), strict=True):
        axes.axhline(0.5, color=GREY, linewidth=0.8, linestyle="--")
        for number, model in enumerate(models):
            own = table[table["model"] == model]
            axes.boxplot(
                [own[metric][own["cohort"] == cohort].dropna() for cohort in cohorts],
                positions=np.arange(len(cohorts)) + (number + 0.5) * width - 0.4,
                widths=0.8 * width,
                patch_artist=True,
                manage_ticks=False,
                boxprops={"facecolor": COLOURS[number % len(COLOURS)]},
                medianprops={"color": "black"},
                flierprops={"markersize": 3},
            )
        axes.set_xticks(range(len(cohorts)), map(short, cohorts))
        axes.set(ylabel=label, xlim=(-0.5, len(cohorts) - 0.5))
    keys = [Patch(color=COLOURS[n % len(COLOURS)], label=short(model)) for n, model in enumerate(models)]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(models))
    return Plot(figure, table)


def transfer_matrices(table: pd.DataFrame, metrics: Mapping[str, str]) -> Plot:
    """A matrix for each column in `metrics`, by `training` and `test` cohort. White is chance, 0.5."""
    cohorts = pd.unique(pd.concat([table["training"], table["test"]]))
    figure, grid = panel_grid(len(metrics), (4.6, 3.8))
    for axes, (metric, label) in zip(grid, metrics.items(), strict=True):
        values = (
            table.set_index(["training", "test"])[metric].unstack().reindex(index=cohorts, columns=cohorts)
        )
        axes.imshow(values.to_numpy(float), cmap="RdBu", vmin=0, vmax=1)
        for (row, column), value in np.ndenumerate(values.to_numpy(float)):
            text = "" if row == column else "–" if np.isnan(value) else f"{value:.3f}"
            colour = "white" if abs(value - 0.5) > 0.27 else "black"
            axes.text(column, row, text, ha="center", va="center", color=colour)
        axes.set_xticks(range(len(cohorts)), map(short, cohorts), rotation=30, ha="right")
        axes.set_yticks(range(len(cohorts)), map(short, cohorts))
        axes.set(title=label, xlabel="Tested on", ylabel="Trained on", frame_on=False)
    return Plot(figure, table)
