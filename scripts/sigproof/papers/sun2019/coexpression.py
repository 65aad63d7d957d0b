"""A co-expression network, the open stand-in for functional networks that cannot be downloaded."""

import networkx as nx
import numpy as np
import pandas as pd

NEIGHBOURS, WEAKEST = 3, 0.3


def coexpression_graph(expression: pd.DataFrame) -> nx.Graph:
    """Join each column of samples × genes to the `NEIGHBOURS` that it follows or opposes most closely.

    An edge's `weight` is the absolute Spearman correlation, and at least `WEAKEST`. Every gene is a node.
    """
    ranks = expression.rank()
    unit = (ranks - ranks.mean()).div(ranks.std()).fillna(0).to_numpy()  # a constant gene joins nothing
    strength = np.abs(unit.T @ unit) / (len(unit) - 1)
    np.fill_diagonal(strength, -1)
    genes = expression.columns
    graph = nx.Graph()
    graph.add_nodes_from(genes)
    graph.add_weighted_edges_from(
        (genes[gene], genes[other], float(row[other]))
        for gene, row in enumerate(strength)
        for other in np.argsort(-row, kind="stable")[:NEIGHBOURS]
        if row[other] >= WEAKEST
    )
    return graph


def communities(graph: nx.Graph) -> pd.Series:
    """Each joined node's cluster by greedy modularity (Clauset, Newman and Moore 2004); 1 is the largest."""
    joined = graph.copy()
    joined.remove_nodes_from(list(nx.isolates(graph)))
    found = nx.community.greedy_modularity_communities(joined, weight="weight") if joined else []
    ordered = sorted(map(sorted, found), key=lambda nodes: (-len(nodes), nodes))
    return pd.Series({node: number for number, nodes in enumerate(ordered, 1) for node in nodes}, dtype=int)
