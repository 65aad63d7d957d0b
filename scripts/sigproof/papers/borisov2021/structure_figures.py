"""Dendrograms and principal components of samples."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.cluster.hierarchy import dendrogram

from sigproof.figures.style import COLOURS, GREY, Plot, new_figure, short
from sigproof.papers.borisov2021.structure import principal_components


def _coloured(groups: pd.Series) -> Iterator[tuple[str, NDArray[np.bool_], str]]:
    for group, colour in zip(sorted(groups.unique()), COLOURS, strict=False):
        yield short(group), (groups == group).to_numpy(), colour


def dendrogram_with_reads(tree: NDArray[np.float64], samples: pd.DataFrame, fewest_reads: float) -> Plot:
    """The linkage `tree` of `samples`, with a bar for each one's `reads` in the colour of its `group`."""
    figure, (branches, bars) = new_figure(1, 2, (7, 1.3 + 0.105 * len(samples)), width_ratios=[3, 2])
    drawn = dendrogram(tree, orientation="left", ax=branches, no_labels=True, link_color_func=lambda _: GREY)
    branches.set_xlabel("Ward distance")
    branches.spines["left"].set_visible(False)
    leaves, rows = samples.iloc[drawn["leaves"]], np.arange(len(samples))
    for group, members, colour in _coloured(leaves["group"]):
        bars.barh(rows[members], leaves["reads"][members] / 1e6, color=colour, label=group)
    bars.axvline(fewest_reads / 1e6, color="black", linewidth=0.8, linestyle="--", label="QC threshold")
    bars.set_yticks(rows, [short(sample, 20) for sample in leaves.index], fontsize=6)
    bars.tick_params(axis="y", length=0)
    bars.set(xlabel="Reads (millions)", ylim=(-0.5, len(rows) - 0.5))
    figure.legend(loc="outside upper right", ncols=3)
    return Plot(figure, leaves[["group", "reads"]].rename_axis("sample").reset_index())


def pca_plot(values: pd.DataFrame, groups: pd.Series) -> Plot:
    """The rows of samples × features on their first two components."""
    scores, shares = principal_components(values)
    figure, axes = new_figure()
    for (group, members, colour), shape in zip(_coloured(groups), "o^sDvP*", strict=False):
        axes.scatter(*scores[members].to_numpy().T, s=20, color=colour, marker=shape, label=group)
    axes.set(xlabel=f"PC1 ({shares[0]:.1%} of variance)", ylabel=f"PC2 ({shares[1]:.1%})")
    figure.legend(loc="outside upper right", ncols=3)
    return Plot(figure, scores.assign(group=groups).rename_axis("sample").reset_index())
