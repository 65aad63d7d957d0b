"""The cluster's probes and the GEP sets, chosen on all training patients as published."""

import pandas as pd
from scipy.stats import false_discovery_control

from sigproof.datasets.annotation import symbols_of
from sigproof.papers.item import Claim, Inputs, Output
from sigproof.papers.mosquera2020.selection import Selection
from sigproof.papers.mosquera2020.variables import GEP_SETS, OUTCOME, TRAINING
from sigproof.papers.prepared import prepared_together


def build(inputs: Inputs) -> Output:
    results, source = inputs.studies[TRAINING], inputs.source(TRAINING)
    probes = prepared_together(results)
    patients = results.cohort.samples[OUTCOME].join(results.cohort.covariates)
    selection = Selection(probes, patients[OUTCOME], results.study.models["mixture"], inputs.n_jobs)
    symbols = symbols_of(probes.columns, inputs.downloads, results.study.platform)

    def with_genes(table: pd.DataFrame) -> pd.DataFrame:
        table = table.sort_values("p", kind="stable").rename_axis("probe").reset_index()
        genes = symbols[symbols.index.isin(table["probe"])].groupby(level=0).agg("/".join)
        table.insert(1, "gene", [genes.get(probe, probe) for probe in table["probe"]])
        return table

    screen = selection.screen.dropna(subset="p")
    associated = with_genes(
        screen.assign(q=false_discovery_control(screen["p"])).query(f"q < {GEP_SETS['GEP_0.1']}")
    )
    gep = associated[["probe", "gene"]].assign(
        **{name: associated["probe"].isin(members) for name, members in selection.gep.items()}
    )
    clustered = with_genes(
        selection.cluster.probes_.set_index("feature").loc[selection.cluster.used_features_]
    )
    return Output(
        tables={
            "cluster_probes": clustered,
            "tableS1": associated,
            "tableS2": gep[gep["GEP_0.1"]],
            "training_variables": selection.variables(probes, patients).reset_index(),
        },
        claims=[
            Claim("Text", "probes in the cluster", len(clustered), source),
            Claim("Text", "genes in the cluster", " ".join(sorted(clustered["gene"])) or "none", source),
            *(
                Claim("Text", f"probes in {name}", len(members), source)
                for name, members in selection.gep.items()
            ),
        ],
    )
