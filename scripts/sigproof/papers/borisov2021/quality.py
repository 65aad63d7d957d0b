"""Figs 1 and 2: the profiles and the healthy controls, before and after the read check."""

import numpy as np
import pandas as pd

from sigproof.papers.borisov2021.structure import form_a_branch, ward_tree
from sigproof.papers.borisov2021.structure_figures import dendrogram_with_reads, pca_plot
from sigproof.papers.item import Claim, Inputs, Output, yes_or_no
from sigproof.prepare.pipeline import Preparation

HEALTHY = "Healthy"


def build(inputs: Inputs) -> Output:
    patients, controls = inputs.datasets["gse159426"], inputs.datasets["gse120795"]
    counts = pd.concat([patients.expression, controls.expression], join="inner")
    everyone = pd.concat([patients.samples.assign(group="Myeloma"), controls.samples.assign(group=HEALTHY)])
    passed = everyone[everyone["passes_qc"] == 1]
    graded = passed.dropna(subset="response")
    graded = graded.assign(group=np.where(graded["response"] == 1, "Good response", "Poor response"))

    figures, apart = {}, {}
    for samples, tree_name, pca_name in (
        (everyone, "fig1", ""),
        (passed, "fig2a", "fig2b"),
        (graded, "fig2c", "fig2d"),
    ):
        values = Preparation(["log2", "quantile"]).fit_transform(counts.loc[samples.index])
        tree = ward_tree(values)
        figures[tree_name] = dendrogram_with_reads(tree, samples, inputs.settings["fewest_reads"])
        if pca_name:
            figures[pca_name] = pca_plot(values, samples["group"])
        apart[tree_name] = {
            name: form_a_branch(tree, samples["group"] == name) for name in samples["group"].unique()
        }

    both, failed = f"{patients.source}, {controls.source}", int((controls.samples["passes_qc"] == 0).sum())
    claims = [
        Claim("Fig 1", "healthy controls", len(controls.samples), controls.source),
        Claim("Fig 1", "healthy controls that fail QC", failed, controls.source),
        Claim("Fig 1", "all controls form one cluster", yes_or_no(apart["fig1"][HEALTHY]), both),
        Claim(
            "Fig 2a",
            "the controls that pass QC form one cluster",
            yes_or_no(apart["fig2a"].get(HEALTHY)),
            both,
        ),
        Claim(
            "Fig 2c",
            "good or poor responders form one cluster",
            yes_or_no(any(apart["fig2c"].values())),
            both,
        ),
    ]
    return Output(figures=figures, claims=claims)
