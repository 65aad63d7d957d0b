"""Figs 5 and 6: AUC, sensitivity and specificity against the balance factor."""

import pandas as pd

from sigproof.figures.response import rates_by_balance
from sigproof.figures.style import Plot
from sigproof.papers.borisov2021.cohorts import AS_PUBLISHED, LEARNERS, NESTED, WITH, WITHOUT
from sigproof.papers.item import Inputs, Output

_LINES = {(AS_PUBLISHED, WITH): WITH, (AS_PUBLISHED, WITHOUT): WITHOUT, (NESTED, WITH): f"{WITH}, {NESTED}"}


def build(inputs: Inputs) -> Output:
    rows = inputs.all_rows()
    rows = rows[rows["seed"] == rows["seed"].min()].set_index(["protocol", "variant"])
    rows = rows.assign(model=rows["learner"].map(LEARNERS), line=rows.index.map(_LINES)).dropna(subset="line")
    rows = rows.sort_values("line", key=lambda line: line.map(list(_LINES.values()).index), kind="stable")
    columns = ["model", "line", "balance", "auc", "sensitivity", "specificity"]
    table = rows[columns].reset_index(drop=True).rename(columns={"line": "variant"})
    # A row of panels for each learner: in one panel, the variants' nine lines cover each other.
    by_learner = pd.concat(own for _, own in table.groupby("model", sort=False))
    panels = by_learner.assign(model=by_learner["model"] + ": " + by_learner["variant"]).drop(
        columns="variant"
    )
    return Output(figures={inputs.settings["figure"]: Plot(rates_by_balance(panels).figure, table)})
