"""Figs 3 and 4: each core marker's levels by response."""

from sigproof.figures.notice import notice
from sigproof.figures.response import marker_levels
from sigproof.papers.borisov2021.cohorts import WholeCohort, label
from sigproof.papers.item import Inputs, Output


def build(inputs: Inputs) -> Output:
    ((name, results),) = inputs.studies.items()
    whole = WholeCohort(results)
    if whole.markers.empty:
        plot = notice(f"The {label(name)} has no core marker.")
    else:
        plot = marker_levels(whole.values[whole.markers.index], whole.response, "Normalised counts")
        for axes, p in zip(plot.figure.axes, whole.markers["p"], strict=True):
            axes.set_title(f"{axes.get_title('left')}, p = {p:.2g}", fontsize=8)
        plot.figure.suptitle("Markers chosen on these patients, so AUC and p are optimistic", fontsize=8)
    return Output(figures={inputs.settings["figure"]: plot})
