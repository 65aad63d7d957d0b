"""Fig 3: each patient's survival curve from the final forest."""

from sigproof.figures.notice import notice
from sigproof.papers.item import Inputs, Output
from sigproof.papers.mosquera2020.predicted_survival import individual_curves
from sigproof.papers.mosquera2020.variables import read_variables


def build(inputs: Inputs) -> Output:
    panels, outcomes = {}, {}
    for title, cohort in (("a. Training cohort, out of bag", "training"), ("b. Test cohort", "test")):
        curves = read_variables(inputs, f"{cohort}_curves").rename(columns=float)
        if len(curves):
            panels[title] = curves
            outcomes[title] = read_variables(inputs, f"{cohort}_variables").loc[curves.index]
    plot = (
        individual_curves(panels, outcomes, "years")
        if panels
        else notice("The final forest gives no curves.")
    )
    return Output({"fig3": plot})
