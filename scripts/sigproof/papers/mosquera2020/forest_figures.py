"""Figs 3 and S1: the final forest's survival curves, and their error."""

from sigproof.figures.notice import notice
from sigproof.figures.predicted_survival import crps_curves, individual_curves
from sigproof.papers.item import Inputs, Output
from sigproof.papers.mosquera2020.variables import read_variables


def build(inputs: Inputs) -> Output:
    panels, outcomes = {}, {}
    for title, cohort in (("a. Training cohort, out of bag", "training"), ("b. Test cohort", "test")):
        curves = read_variables(inputs, f"{cohort}_curves").rename(columns=float)
        if len(curves):
            panels[title], outcomes[title] = (
                curves,
                read_variables(inputs, f"{cohort}_variables").loc[curves.index],
            )
    return Output(
        {
            "fig3": individual_curves(panels, outcomes, "years")
            if panels
            else notice("The final forest is empty."),
            "figS1": crps_curves(inputs.table("crps"), "years"),
        }
    )
