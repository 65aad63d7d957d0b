"""Fig 2d: the genes that every fold's classifier uses. Open links stand in for GeneMANIA's."""

import networkx as nx

from sigproof.papers.item import Inputs, Output
from sigproof.papers.network import network_plot
from sigproof.papers.ubels2018.genes import ALPHA, LARGEST_LINKING_SET, LEAST_CORRELATION, MOST_LINKED


def build(inputs: Inputs) -> Output:
    common = inputs.table("bortezomib_genes").query("in_every_fold == True").set_index("gene")
    shown = common.head(MOST_LINKED)
    graph = nx.from_pandas_edgelist(inputs.table("bortezomib_links"), "gene", "other")
    graph.add_nodes_from(shown.index)
    groups = (shown["p"] < ALPHA).map({True: f"over-represented, p < {ALPHA}", False: "not significant"})
    title = (
        f"Genes in every classifier ({len(shown)} of {len(common)} shown), sized by observed / expected count\n"
        f"Links, in place of GeneMANIA's: |r| ≥ {LEAST_CORRELATION} in this cohort, or a shared GO set of at most "
        f"{LARGEST_LINKING_SET} probes"
    )
    return Output({"fig2d": network_plot(graph, shown["ratio"].to_dict(), groups.to_dict(), title)})
