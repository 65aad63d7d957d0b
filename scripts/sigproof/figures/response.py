"""Figures for classifiers of response."""

import numpy as np
import pandas as pd

from sigproof.figures.style import BLUE, COLOURS, VERMILION, Plot, panel_grid, short
from sigproof.stats.classification import auc

_RATES = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "auc": "AUC",
}


def rates_by_balance(table: pd.DataFrame) -> Plot:
    """A panel for each `model`: its rates against `balance`."""
    models = dict(list(table.groupby("model", sort=False)))
    figure, grid = panel_grid(len(models), (2.7, 2.6), extra_width=1.6)
    for axes, (model, rows) in zip(grid, models.items(), strict=True):
        for (rate, name), colour, shape in zip(_RATES.items(), COLOURS, "os^vD", strict=False):
            if rate in rows:
                axes.plot(rows["balance"], rows[rate], marker=shape, ms=3, color=colour, label=name)
        axes.set(title=model, xscale="log", ylim=(-0.03, 1.03), xlabel="B: cost of a false positive")
        axes.set_xticks(rows["balance"].unique(), [f"{balance:g}" for balance in rows["balance"].unique()])
        axes.minorticks_off()
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside right center")
    return Plot(figure, table)


def marker_levels(expression: pd.DataFrame, response: pd.Series, axis_label: str = "Expression") -> Plot:
    """Each feature's values in non-responders and responders."""
    figure, grid = panel_grid(expression.shape[1], (1.9, 2.2), most_columns=4)
    jitter = np.random.default_rng(0).uniform(-0.2, 0.2, len(response))
    for axes, (feature, values) in zip(grid, expression.items(), strict=True):
        axes.scatter(response + jitter, values, s=7, c=np.where(response == 1, BLUE, VERMILION), linewidths=0)
        axes.hlines(values.groupby(response).median(), [-0.3, 0.7], [0.3, 1.3], color="black", linewidth=1)
        separation = auc(response[values.notna()], values.dropna())
        axes.set_title(f"{short(feature, 20)}\nAUC {max(separation, 1 - separation):.2f}", fontsize=8)
        axes.set_xticks([0, 1], ["no", "yes"])
    figure.supxlabel("Response", fontsize=9)
    figure.supylabel(axis_label, fontsize=9)
    return Plot(figure, expression.assign(response=response).rename_axis("sample").reset_index())
