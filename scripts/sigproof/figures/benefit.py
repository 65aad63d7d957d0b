"""Figures that only benefit studies have."""

import pandas as pd

from sigproof.figures.style import GREY, Plot, new_figure, ratio_axis


def hr_against_size(curves: pd.DataFrame, overall: float, markers: pd.DataFrame | None = None) -> Plot:
    """`curves` and the single points in `markers` have `model`, `share` and `hr`."""
    figure, axes = new_figure(size=(5.5, 4) if markers is None else (7, 4.2))
    axes.axhline(overall, color=GREY, linestyle=":", label="everyone")
    for model, curve in curves.groupby("model", sort=False):
        axes.plot(100 * curve["share"], curve["hr"], marker=".", markersize=4, label=model)
    if markers is not None:
        for shape, (_, point) in zip("osD^v<>PXp*h" * 3, markers.iterrows(), strict=False):
            axes.plot(100 * point["share"], point["hr"], shape, markersize=5, label=point["model"])
    axes.set(
        xlim=(0, 102),
        yscale="log",
        xlabel="Patients in the benefit class (%)",
        ylabel="HR of treatment in the class",
    )
    ratio_axis(axes.yaxis)
    axes.legend(**({} if markers is None else {"loc": "upper left", "bbox_to_anchor": (1, 1)}))
    return Plot(figure, pd.concat([curves, markers], ignore_index=True))


def ensemble_sizes(curves: pd.DataFrame) -> Plot:
    """By `fold` and `size`: the `median` inner HR, its `loess` fit and the `chosen` size."""
    figure, axes = new_figure()
    for fold, curve in curves.groupby("fold", sort=False):
        chosen = curve[curve["chosen"]]
        (line,) = axes.plot(curve["size"], curve["loess"], label=f"{fold}: {chosen['size'].iloc[0]} sets")
        axes.plot(curve["size"], curve["median"], ".", color=line.get_color(), markersize=2, alpha=0.35)
        axes.plot(chosen["size"], chosen["loess"], "o", color=line.get_color(), markeredgecolor="black")
    axes.set(xlabel="Gene sets that vote", ylabel="Median HR in the inner folds (optimistic)")
    axes.legend(title="Without fold", title_fontsize=8)
    return Plot(figure, curves)
