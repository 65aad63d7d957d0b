"""Figs 1 and 2: the two clusters' survival, and their probes."""

from sigproof.figures.curves import survival_curves
from sigproof.figures.notice import notice
from sigproof.papers.item import Inputs, Output
from sigproof.papers.mosquera2020.cluster_effect import CLUSTERS
from sigproof.papers.mosquera2020.scatter_matrix import scatter_matrix
from sigproof.papers.mosquera2020.variables import NO_CLUSTER, NO_TEST, read_variables

_MOST_PROBES = 6


def build(inputs: Inputs) -> Output:
    probes = inputs.table("cluster_probes").head(_MOST_PROBES)
    if probes.empty:
        return Output({name: notice(f"In these data {NO_CLUSTER}.") for name in ("fig1", "fig2a", "fig2b")})
    labels = [f"{gene} ({probe})" for gene, probe in zip(probes["gene"], probes["probe"], strict=True)]
    figures, panels = {}, {}
    for panel, cohort in (("a", "training"), ("b", "test")):
        patients = read_variables(inputs, f"{cohort}_variables")
        if patients.empty:
            figures[f"fig2{panel}"] = notice(f"In these data {NO_TEST}.")
            continue
        groups = {name: patients[patients["cluster"] == number] for number, name in enumerate(CLUSTERS)}
        panels[f"{panel}. {cohort.capitalize()} cohort"] = groups
        values = patients[probes["probe"]].set_axis(labels, axis=1)
        figures[f"fig2{panel}"] = scatter_matrix(values, patients["cluster"] == 1, CLUSTERS)
    return Output(figures | {"fig1": survival_curves(panels, "years")})
