"""Fig 4: every available pair of cohorts."""

import pandas as pd

from sigproof.figures.comparison import transfer_matrices
from sigproof.papers.item import Inputs, Output
from sigproof.papers.sun2019.names import METRICS


def build(inputs: Inputs) -> Output:
    pairs = pd.concat(map(inputs.table, inputs.table_files), ignore_index=True)
    return Output({"fig4": transfer_matrices(pairs, METRICS)})
