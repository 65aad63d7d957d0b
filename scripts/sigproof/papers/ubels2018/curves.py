"""Figs 2b, 3a, 3b and S2–S6: one study's arms, for everyone or within its out-of-fold classes."""

from sigproof.papers.item import Inputs, Output
from sigproof.papers.ubels2018.hazards import MODEL
from sigproof.papers.ubels2018.survival_plots import arm_curves


def build(inputs: Inputs) -> Output:
    """The settings give each figure its `title` and, optionally, a `stratum`, a `caveat` or `by_class: false`."""
    (results,) = inputs.studies.values()
    study, cohort, figures = results.study, results.cohort, {}
    for name, figure in inputs.settings.items():
        by_class = figure.get("by_class", True)
        patients = results.predictions(MODEL) if by_class else cohort.samples
        if "stratum" in figure:
            patients = patients[patients["stratum"] == figure["stratum"]]
        figures[name] = arm_curves(
            patients,
            cohort.arms,
            study.time_unit,
            figure["title"],
            by_class,
            figure.get("caveat", study.label()),
        )
    return Output(figures)
