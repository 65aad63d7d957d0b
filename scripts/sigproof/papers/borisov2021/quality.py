"""Figs 1, 2a and 2b: the profiles and the healthy controls, before and after the read check."""

import pandas as pd

from sigproof.papers.borisov2021.structure import form_a_branch, ward_tree
from sigproof.papers.borisov2021.structure_figures import dendrogram_with_reads, pca_plot
from sigproof.papers.item import Claim, Inputs, Output, yes_or_no
from sigproof.prepare.pipeline import Preparation

HEALTHY = "Healthy"


def logged(counts: pd.DataFrame) -> pd.DataFrame:
    return Preparation(["log2", "quantile"]).fit_transform(counts)


def build(inputs: Inputs) -> Output:
    patients, controls = inputs.datasets["gse159426"], inputs.datasets["gse120795"]
    counts = pd.concat([patients.expression, controls.expression], join="inner")
    everyone = pd.concat([patients.samples.assign(group="Myeloma"), controls.samples.assign(group=HEALTHY)])
    figures, claims = {}, []
    for samples, figure, item, quantity in (
        (everyone, "fig1", "Fig 1", "all controls form one cluster"),
        (everyone.query("passes_qc == 1"), "fig2a", "Fig 2a", "the controls that pass QC form one cluster"),
    ):
        values = logged(counts.loc[samples.index])
        tree = ward_tree(values)
        figures[figure] = dendrogram_with_reads(tree, samples, inputs.settings["fewest_reads"])
        apart = form_a_branch(tree, samples["group"] == HEALTHY)
        claims.append(Claim(item, quantity, yes_or_no(apart), f"{patients.source}, {controls.source}"))
    return Output(figures | {"fig2b": pca_plot(values, samples["group"])}, claims=claims)
