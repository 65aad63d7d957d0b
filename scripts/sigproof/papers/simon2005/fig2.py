"""Fig 2: survival by out-of-fold risk class, within levels of the IPI."""

import pandas as pd

from sigproof.data.study import TASKS
from sigproof.figures.curves import survival_curves
from sigproof.papers.item import Inputs, Output


def _ratio(hr: float) -> str:
    return "HR not estimable" if pd.isna(hr) else f"HR {hr:.2f}"


def build(inputs: Inputs) -> Output:
    patients, tests, panels = inputs.table("ipi_classes"), inputs.table("ipi_test").set_index("level"), {}
    for level, members in patients.groupby("level"):
        groups = {name: members[members["class"] == name] for name in TASKS["survival"].classes}
        panels[f"{level}\n{_ratio(tests['hr'][level])}"] = groups
    plot, together = survival_curves(panels, "years"), tests.iloc[-1]
    test = f", permutation p = {together['p']:.2g}" if together["permutations"] else ""
    plot.figure.suptitle(
        f"Out-of-fold classes. Stratified by IPI: {_ratio(together['hr'])}{test}", fontsize=10
    )
    return Output(figures={"fig2": plot})
