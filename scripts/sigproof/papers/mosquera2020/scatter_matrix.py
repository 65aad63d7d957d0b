"""Patients on every pair of a few features."""

import numpy as np
import pandas as pd

from sigproof.figures.style import VERMILION, Plot, new_figure, short


def scatter_matrix(values: pd.DataFrame, marked: pd.Series, names: tuple[str, str]) -> Plot:
    """`values` is patients × features. `names` are those of the other patients and of the `marked` ones."""
    count = values.shape[1]
    side = max(4.5, 1.7 * count)
    figure, grid = new_figure(count, count, (side, side + 0.3), squeeze=False, sharex="col")
    groups = ((values[~marked], "black", names[0]), (values[marked], VERMILION, names[1]))
    for (row, column), axes in np.ndenumerate(grid):
        for group, colour, name in groups:
            across = group.iloc[:, column]
            if row == column:
                bins = np.histogram_bin_edges(values.iloc[:, column], 20)
                axes.hist(across, bins, color=colour, alpha=0.6, label=name)
                axes.set_yticks([])
            else:
                axes.scatter(across, group.iloc[:, row], 6, colour, linewidths=0)
        axes.tick_params(labelsize=7)
    for position, feature in enumerate(values):
        grid[-1, position].set_xlabel(short(feature, 24), fontsize=8)
        grid[position, 0].set_ylabel(short(feature, 24), fontsize=8)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return Plot(figure, values.assign(group=np.where(marked, names[1], names[0])).reset_index())
