"""Table 3, with the spread over seeds and the nested C-index."""

import pandas as pd

from sigproof.papers.item import Inputs, Output
from sigproof.papers.mosquera2020.variables import MODELS


def build(inputs: Inputs) -> Output:
    table = pd.DataFrame(index=pd.Index(MODELS, name="model"))
    for cohort, name in (("training", "forests"), ("test", "test_forests")):
        runs = inputs.table(name)
        first = runs.drop_duplicates("model").set_index("model")
        table[cohort], table[f"{cohort}_sd"] = first["c_index"], runs.groupby("model")["c_index"].std()
        table[f"{cohort}_patients"] = first["patients"]
    folds = inputs.table("nested_folds")
    table.insert(3, "nested", folds.groupby("model")["c_index"].mean())
    table.insert(4, "nested_folds_without_variables", (folds["variables"] == 0).groupby(folds["model"]).sum())
    table["lacks"] = first["lacks"].reindex(MODELS).where(table.index.isin(first.index), table.index)
    return Output(tables={"table3": table.reset_index()})
