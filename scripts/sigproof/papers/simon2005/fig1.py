"""Fig 1: the distribution of errors on pure noise."""

import pandas as pd

from sigproof.figures.style import VERMILION, Plot, new_figure
from sigproof.papers.item import Inputs, Output


def build(inputs: Inputs) -> Output:
    (design,) = inputs.table("null_design").to_dict("records")
    counts = pd.RangeIndex(design["profiles"] + 1, name="misclassified")
    shares = (
        inputs.table("null_errors").apply(pd.Series.value_counts, normalize=True).reindex(counts).fillna(0)
    )
    figure, axes = new_figure(size=(6.5, 3.8))
    for place, (level, share) in enumerate(shares.items()):
        axes.bar(counts + 0.28 * (place - 1), share, 0.28, label=level.capitalize())
    axes.set(
        xlabel="Misclassified profiles",
        ylabel="Proportion of simulated data sets",
        xticks=counts,
        ylim=(0, 1),
    )
    title = "Simulated, by the paper's design: {data_sets:,} data sets of {profiles} profiles × {genes:,} noise genes"
    axes.set_title(title.format(**design), fontsize=8, color=VERMILION)
    axes.legend()
    return Output(figures={"fig1": Plot(figure, shares.reset_index())})
