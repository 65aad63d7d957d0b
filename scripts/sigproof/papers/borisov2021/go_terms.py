"""The biological processes in which each cohort's differential genes gather."""

import pandas as pd

from sigproof.datasets.annotation import gene_ontology
from sigproof.papers.borisov2021.cohorts import label
from sigproof.papers.borisov2021.degs import LARGEST_Q
from sigproof.papers.enrichment import enrichment
from sigproof.papers.item import Claim, Inputs, Output, yes_or_no


def build(inputs: Inputs) -> Output:
    processes = gene_ontology(inputs.downloads).query("ontology == 'BP'")
    tables, claims = {}, []
    for name, genes in inputs.all_rows().groupby("cohort", sort=False):
        chosen = genes["gene"][genes["differential"]]
        tables[label(name)] = terms = enrichment(chosen, genes["gene"], processes["genes"].to_dict())
        found = (terms["q"] < LARGEST_Q).sum()
        data = (
            f"{found} processes at q < {LARGEST_Q} among {len(chosen)} genes; direct GO annotations of 2022"
        )
        claims.append(Claim("Text", f"{label(name)}: enriched GO terms", yes_or_no(found), data))
    table = pd.concat(tables, names=["cohort"]).reset_index(level=0)
    table.insert(2, "name", table["set"].map(processes["name"]))
    return Output(tables={"go_enrichment": table}, claims=claims)
