"""Figs 2c and 2d: whether the patients group by response."""

from sigproof.papers.borisov2021.cohorts import trained_on
from sigproof.papers.borisov2021.quality import logged
from sigproof.papers.borisov2021.structure import form_a_branch, ward_tree
from sigproof.papers.borisov2021.structure_figures import dendrogram_with_reads, pca_plot
from sigproof.papers.item import Claim, Inputs, Output, yes_or_no


def build(inputs: Inputs) -> Output:
    (dataset,) = inputs.datasets.values()
    patients = trained_on(dataset)
    patients = patients.assign(group=patients["response"].map({1: "Good response", 0: "Poor response"}))
    values = logged(dataset.expression.loc[patients.index])
    tree = ward_tree(values)
    apart = any(form_a_branch(tree, patients["response"] == response) for response in (0, 1))
    figures = {
        "fig2c": dendrogram_with_reads(tree, patients, inputs.settings["fewest_reads"]),
        "fig2d": pca_plot(values, patients["group"]),
    }
    claim = Claim("Fig 2c", "good or poor responders form one cluster", yes_or_no(apart), dataset.source)
    return Output(figures, claims=[claim])
