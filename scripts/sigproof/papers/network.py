"""A gene network."""

from collections.abc import Mapping

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.patheffects import withStroke

from sigproof.figures.style import COLOURS, GREY, Plot, new_figure, short

MARKERS = "os^D"
_MOST_LABELS = 40


def network_plot(
    graph: nx.Graph,
    sizes: Mapping[str, float] | None = None,
    groups: Mapping[str, str] | None = None,
    title: str = "",
) -> Plot:
    """Nodes with an area that grows with `sizes` (default: degree), coloured by `groups`; the largest are named.

    The legend follows the order of `groups`. The table is `node group size x y neighbours`.
    """
    groups = groups or {}
    # The order of nodes shapes the layout, and a subgraph's order can change from one process to the next.
    graph = nx.compose(nx.empty_graph(sorted(graph, key=str)), nx.Graph(graph))
    places = nx.spring_layout(graph, seed=1, iterations=150, method="energy", gravity=3)
    table = pd.DataFrame(
        [
            (
                node,
                groups.get(node, "other" if groups else ""),
                graph.degree[node] if sizes is None else sizes[node],
                *places[node],
                " ".join(sorted(map(str, graph[node]))),
            )
            for node in graph
        ],
        columns=["node", "group", "size", "x", "y", "neighbours"],
    )
    figure, axes = new_figure(size=(7.5, min(2 + 0.25 * len(table), 7.5)))
    axes.set(title=title)
    axes.set_axis_off()
    if table.empty:
        axes.text(0.5, 0.5, "No gene to show", ha="center", color=GREY)
        return Plot(figure, table)
    nx.draw_networkx_edges(graph, places, ax=axes, edge_color="#BBBBBB", width=0.5)
    area = 14 + 130 * table["size"] / (table["size"].max() or 1)
    shown = [
        name for name in dict.fromkeys([*groups.values(), *table["group"]]) if name in set(table["group"])
    ]
    for number, name in enumerate(shown):
        rows = table["group"] == name
        turn, colour = divmod(number, len(COLOURS))
        axes.scatter(
            table["x"][rows],
            table["y"][rows],
            area[rows],
            color=COLOURS[colour],
            marker=MARKERS[turn % len(MARKERS)],
            edgecolors="white",
            linewidths=0.5,
            label=short(name, 64),
            zorder=2,
        )
    for row in _apart(table):
        axes.annotate(
            short(row["node"], 16),
            row[["x", "y"]],
            (0, 5),
            textcoords="offset points",
            ha="center",
            fontsize=7,
            path_effects=[withStroke(linewidth=2, foreground="white")],  # real clusters are dense
        )
    if groups:
        for key in figure.legend(loc="outside lower center", ncols=2).legend_handles:
            key.set_sizes([40])
    return Plot(figure, table)


def _apart(table: pd.DataFrame) -> list[pd.Series]:
    """The largest nodes, without those whose name would cover another's."""
    room = np.ptp(table[["x", "y"]].to_numpy(), axis=0) * (0.09, 0.025)
    named: list[pd.Series] = []
    for _, row in table.sort_values("size", ascending=False, kind="stable").iterrows():
        if len(named) < _MOST_LABELS and all(
            (abs(row[["x", "y"]] - other[["x", "y"]]) >= room).any() for other in named
        ):
            named.append(row)
    return named
