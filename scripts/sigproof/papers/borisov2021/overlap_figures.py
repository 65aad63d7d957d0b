"""What several lists of genes share."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from sigproof.figures.notice import notice
from sigproof.figures.style import BLUE, GREY, VERMILION, Plot, new_figure, short

_MOST_COLUMNS = 40


def upset_plot(lists: Mapping[str, Collection[str]]) -> Plot:
    """How many genes are in exactly each combination of lists (Lex 2014). The table has every combination."""
    owners: dict[str, tuple[int, ...]] = {}
    for row, genes in enumerate(lists.values()):
        for gene in sorted(set(genes)):
            owners[gene] = (*owners.get(gene, ()), row)
    if not owners:
        return notice("No list has any gene.")
    exclusive: dict[tuple[int, ...], list[str]] = {}
    for gene, rows in owners.items():
        exclusive.setdefault(rows, []).append(gene)
    ranked = sorted(exclusive, key=lambda rows: (-len(exclusive[rows]), rows))
    shown, names, lines = ranked[:_MOST_COLUMNS], list(lists), np.arange(len(lists))

    size = (4 + 0.22 * len(shown), 2.8 + 0.22 * len(lists))
    ratios = {"width_ratios": [6, len(shown) + 4], "height_ratios": [10, len(lists) + 1]}
    figure, ((corner, bars), (totals, dots)) = new_figure(2, 2, size, **ratios)
    corner.remove()
    bars.bar_label(
        bars.bar(range(len(shown)), [len(exclusive[rows]) for rows in shown], color=BLUE), fontsize=7
    )
    bars.set(ylabel="Genes in just these lists", xticks=[], xlim=(-0.7, len(shown) - 0.3))
    bars.yaxis.set_major_locator(MaxNLocator(integer=True))
    if len(ranked) > len(shown):
        bars.set_title(f"The largest {len(shown)} of {len(ranked)} combinations")
    dots.scatter(*np.meshgrid(range(len(shown)), lines), color="#DDDDDD", s=25)
    for column, rows in enumerate(shown):
        dots.plot([column] * len(rows), rows, "o-", color="black", markersize=5)
    dots.set(xlim=bars.get_xlim(), ylim=(len(lists) - 0.5, -0.5), xticks=[], frame_on=False)
    dots.set_yticks(lines, map(short, names))
    dots.tick_params(length=0)
    totals.barh(lines, [len(set(genes)) for genes in lists.values()], color=GREY)
    totals.set(xlabel="Genes in the list", yticks=[], ylim=dots.get_ylim())
    totals.xaxis.set_major_locator(MaxNLocator(3, integer=True))
    totals.spines["left"].set_visible(False)
    totals.invert_xaxis()
    table = [
        (" & ".join(names[row] for row in rows), len(exclusive[rows]), " ".join(exclusive[rows]))
        for rows in ranked
    ]
    return Plot(figure, pd.DataFrame(table, columns=["lists", "count", "genes"]))


def observed_against_random(pairs: pd.DataFrame, title: str) -> Plot:
    """The table of `stats.overlap.random_overlap_test`."""
    if pairs.empty:
        return notice("There is only one list, so no pair to compare.")
    figure, axes = new_figure(size=(6.5, 1.4 + 0.18 * len(pairs)))
    lines = range(len(pairs))
    axes.hlines(lines, pairs["lower"], pairs["upper"], color=GREY)
    axes.plot(
        pairs["expected"], lines, "|", color=GREY, markersize=7, label="Random lists: mean and 95% range"
    )
    axes.plot(pairs["shared"], lines, "o", color=VERMILION, markersize=4, label="Observed")
    axes.set_yticks(lines, pairs["first"].map(short) + " & " + pairs["second"].map(short), fontsize=8)
    axes.set(xlabel="Shared genes", ylim=(len(pairs) - 0.4, -0.6), title=title)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    figure.legend(loc="outside lower right", ncols=2)
    return Plot(figure, pairs)
