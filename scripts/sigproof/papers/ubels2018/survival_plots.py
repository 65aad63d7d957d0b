"""Kaplan–Meier curves of the two arms, with their HRs in the title."""

from textwrap import fill

import pandas as pd

from sigproof.figures.curves import CLASS_AND_ARM_LOOKS, by_arm, by_class_and_arm, survival_curves
from sigproof.figures.style import Plot
from sigproof.papers.ubels2018.hazards import BENEFIT, NO_BENEFIT
from sigproof.stats.hazard_ratio import hazard_ratio

_TITLE_WIDTH = 62


def arm_curves(
    patients: pd.DataFrame,
    arms: tuple[str, str],
    unit: str | None,
    title: str,
    by_class: bool,
    caveat: str = "",
) -> Plot:
    classes = {f"{name}: ": patients[patients["class"] == name] for name in (BENEFIT, NO_BENEFIT) if by_class}
    hazards = [
        f"{name}{hazard_ratio(group, group['arm'])}" for name, group in (classes or {"": patients}).items()
    ]
    heading = "\n".join(fill(line, _TITLE_WIDTH) for line in (title, *hazards, caveat) if line)
    groups = by_class_and_arm(patients, arms) if by_class else by_arm(patients, arms)
    plot = survival_curves({heading: groups}, unit, CLASS_AND_ARM_LOOKS)
    plot.figure.axes[0].set_ylabel("Progression-free survival")
    return plot
