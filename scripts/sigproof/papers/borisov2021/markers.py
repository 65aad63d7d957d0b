"""Tables 2 to 4: the cohorts and their core markers. Also the AUCs of bortezomib's targets."""

import numpy as np
import pandas as pd

from sigproof.papers.borisov2021.cohorts import OWN, TARGETS, WholeCohort, label
from sigproof.papers.item import Claim, Inputs, Output


def build(inputs: Inputs) -> Output:
    cohorts, markers, targets = [], {}, {}
    for name, results in inputs.studies.items():
        whole = WholeCohort(results)
        markers[name] = whole.markers
        targets[label(name)] = whole.aucs(whole.values.columns.intersection(TARGETS))
        cohorts.append(
            {
                "cohort": label(name),
                "patients": len(whole.response),
                "responders": whole.response.sum(),
                "non_responders": (1 - whole.response).sum(),
                "genes": whole.values.shape[1],
                "core_markers": len(whole.markers),
                "data": inputs.source(name),
            }
        )
    genes = pd.concat(markers, names=["cohort"]).reset_index()
    own = genes["cohort"].isin(OWN)
    genes = genes.assign(
        cohort=genes["cohort"].map(label), in_responders=np.where(genes["auc"] > 0.5, "up", "down")
    )
    table2 = genes[own].groupby(["gene", "in_responders"])["cohort"].agg(", ".join).reset_index()

    counts = [len(found) for name, found in markers.items() if name not in OWN]
    data, claims = f"{len(markers)} cohorts of Table 4", []
    if counts:
        claims.append(Claim("Text", "fewest core markers in a literature cohort", min(counts), data))
        claims.append(Claim("Text", "most core markers in a literature cohort", max(counts), data))
    if 0 < len(counts) < len(markers):
        shared = set(genes["gene"][own]) & set(genes["gene"][~own])
        claims.append(Claim("Text", "core markers shared with a literature cohort", len(shared), data))
    tables = {
        "table2": table2,
        "table3": pd.DataFrame(cohorts),
        "table4": genes,
        "target_aucs": pd.concat(targets, names=["cohort", "gene"]).reset_index(name="auc"),
    }
    return Output(tables=tables, claims=claims)
