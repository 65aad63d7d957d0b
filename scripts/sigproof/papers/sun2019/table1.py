"""Table 1: the available cohorts side by side."""

import pandas as pd

from sigproof.papers.item import Inputs, Output


def build(inputs: Inputs) -> Output:
    columns = [inputs.table(name, index_col="characteristic") for name in inputs.table_files]
    return Output(tables={"table1": pd.concat(columns, axis=1).reset_index()})
