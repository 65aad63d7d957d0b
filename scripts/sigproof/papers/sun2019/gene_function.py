"""Figs 5, S1 and 6: the biological processes of the signature's genes, and their clusters in a network."""

import numpy as np
import pandas as pd

from sigproof.datasets.annotation import gene_ontology
from sigproof.figures.estimates import ranked_bars
from sigproof.figures.notice import notice
from sigproof.figures.style import Plot, short
from sigproof.papers.enrichment import enrichment
from sigproof.papers.item import Claim, Inputs, Output
from sigproof.papers.network import network_plot
from sigproof.papers.prepared import prepared_together
from sigproof.papers.sun2019.coexpression import coexpression_graph, communities
from sigproof.papers.sun2019.names import COHORTS

_MOST_Q, _LEAST_FOLD, _SHOWN = 0.01, 2, 25
_CLUSTER_Q, _CLUSTERS_COLOURED = 0.05, 13


def _bars(processes: pd.DataFrame) -> Plot:
    if processes.empty:
        return notice(f"No biological process has q < {_MOST_Q} and a fold enrichment above {_LEAST_FOLD}.")
    named = processes.set_index("name")
    significance = -np.log10(named["p"].clip(lower=np.finfo(float).tiny))
    figure = ranked_bars({"−log10 p": significance, "Genes": named["count"]}, "").figure
    figure.set_figwidth(figure.get_figwidth() + 2)  # the end of a long name is often what sets it apart
    figure.axes[0].set_yticklabels([short(name, 84) for name in named.index], fontsize=8)
    figure.axes[1].tick_params(labelleft=False)
    return Plot(figure, processes)


def _ranks_within_cohorts(inputs: Inputs, genes: pd.Index) -> pd.DataFrame:
    """Ranked apart, so that differences between cohorts do not pass for co-expression."""
    prepared = map(prepared_together, inputs.studies.values())
    return pd.concat([table.reindex(columns=genes).rank(pct=True) for table in prepared], ignore_index=True)


def build(inputs: Inputs) -> Output:
    signature, measured = inputs.table("tableS1", index_col="gene"), inputs.table("importance")["gene"]
    terms = gene_ontology(inputs.downloads).query("ontology == 'BP'")

    def processes_of(genes: pd.Index) -> pd.DataFrame:
        return enrichment(genes, measured, terms["genes"].to_dict()).join(terms["name"], on="set")

    tested = processes_of(signature.index)
    enriched = tested[(tested["q"] < _MOST_Q) & (tested["fold_enrichment"] > _LEAST_FOLD)]

    graph = coexpression_graph(_ranks_within_cohorts(inputs, signature.index))
    clusters, rows = communities(graph), []
    groups: dict[str, str] = {}
    for number, members in clusters.groupby(clusters):
        best = processes_of(members.index).query(f"q < {_CLUSTER_Q}").head(1)
        process, q = best[["name", "q"]].iloc[0] if len(best) else ("no enriched process", np.nan)
        rows.append((number, len(members), process, q, " ".join(members.index)))
        if number <= _CLUSTERS_COLOURED:
            groups |= dict.fromkeys(members.index, f"{number}: {process}")
    title = "Co-expression, in place of the paper's functional network"
    network = network_plot(graph.subgraph(clusters.index), signature["importance"].to_dict(), groups, title)

    cohorts = (
        f"the {len(signature)} most important genes in {', '.join(map(COHORTS.__getitem__, inputs.studies))}"
    )
    return Output(
        {"fig5": _bars(enriched.head(_SHOWN)), "figS1": _bars(enriched), "fig6": network},
        {
            "enrichment": tested,
            "network_clusters": pd.DataFrame(rows, columns=["cluster", "size", "process", "q", "genes"]),
        },
        [
            Claim(
                "Fig 5",
                "enriched processes",
                len(enriched),
                f"{cohorts}; a hypergeometric test stands in for DAVID",
            ),
            Claim(
                "Fig 6",
                "clusters",
                len(rows),
                f"{cohorts}; co-expression stands in for the functional network",
            ),
        ],
    )
