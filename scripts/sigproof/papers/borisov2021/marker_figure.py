"""Figs 3 and 4: each core marker's levels by response."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sigproof.figures.notice import notice
from sigproof.figures.response import marker_levels
from sigproof.papers.borisov2021.cohorts import WholeCohort, label
from sigproof.papers.item import Inputs, Output


def _log_scale(axes: Axes, counts: pd.Series) -> None:
    """On a linear axis, one high count flattens the rest. log(1 + count) keeps the zeros."""
    low, high = np.log1p([counts.min(), counts.max()])
    axes.set_ylim(*np.expm1([low - 0.05 * (high - low), high + 0.05 * (high - low)]))
    axes.set_yscale("function", functions=(np.log1p, np.expm1))
    axes.set_yticks(sorted({round(float(f"{tick:.1g}")) for tick in np.expm1(np.linspace(low, high, 4))}))


def build(inputs: Inputs) -> Output:
    ((name, results),) = inputs.studies.items()
    whole = WholeCohort(results)
    if whole.markers.empty:
        plot = notice(f"The {label(name)} has no core marker.")
    else:
        plot = marker_levels(
            whole.values[whole.markers.index], whole.response, "Normalised counts (log scale)"
        )
        for axes, (gene, p) in zip(plot.figure.axes, whole.markers["p"].items(), strict=True):
            _log_scale(axes, whole.values[gene])
            axes.set_title(f"{axes.get_title('left')}, p = {p:.2g}", fontsize=8)
        plot.figure.suptitle("Markers chosen on these patients, so AUC and p are optimistic", fontsize=8)
    return Output(figures={inputs.settings["figure"]: plot})
